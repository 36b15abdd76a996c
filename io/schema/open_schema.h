// Gives roles to the columns that a schema does not list. A JSON row or a map
// may name a new column at any time, so an "open" schema stores globs that give
// the roles of such columns.

#ifndef FTRL_IO_SCHEMA_OPEN_SCHEMA_H_
#define FTRL_IO_SCHEMA_OPEN_SCHEMA_H_

#include <memory>

#include "absl/status/status.h"
#include "io/rows/late_columns.h"
#include "io/schema/roles.h"

namespace ftrl {

// Marks a new `schema` as open, and stores the role flags that do not name one
// of its columns as its role globs. Its columns must already have their roles.
void OpenSchema(const InputOptions& options, Schema& schema);

// Applies the role flags to the globs of a stored, open schema. As with listed
// columns, changing a role is an error, unless the columns become ignored or
// --add-columns names them.
absl::Status ReviseRoleGlobs(const InputOptions& options, Schema& schema);

// Returns the roles that the schema gives to unlisted columns. Anything nested
// in an ignored column is ignored.
LateRoles RolesOfUnlisted(const Schema& schema);

// Returns the roles that the schema gives to all columns, listed or not.
// Columns that are not features, such as the label, count as ignored.
LateRoles RolesOfAll(const Schema& schema);

// Like RolesOfAll, but for a run, whose request may ignore further columns.
LateRoles RolesInRun(const InputRequest& request, const Schema& schema);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_OPEN_SCHEMA_H_
