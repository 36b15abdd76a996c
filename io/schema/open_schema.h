// The roles of columns that a schema does not list, since a row of JSON or a
// map may name a new one at any time.

#ifndef FTRL_IO_SCHEMA_OPEN_SCHEMA_H_
#define FTRL_IO_SCHEMA_OPEN_SCHEMA_H_

#include <memory>

#include "absl/status/status.h"
#include "io/rows/late_columns.h"
#include "io/schema/roles.h"

namespace ftrl {

// Opens a new `schema`, whose columns have their roles, and keeps in it what
// the flags say of any others.
void OpenSchema(const InputOptions& options, Schema& schema);

// For a stored schema that is open. As for listed columns, roles cannot change.
absl::Status ReviseRoleGlobs(const InputOptions& options, Schema& schema);

// By the schema alone. What lies within an ignored column is ignored.
LateRoles RolesOfUnlisted(const Schema& schema);

// Returns the role of any column, listed or not, by the schema alone.
LateRoles RolesOfAll(const Schema& schema);

// Returns the same in a run, whose flags may ignore further columns.
LateRoles RolesInRun(const InputRequest& request, const Schema& schema);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_OPEN_SCHEMA_H_
