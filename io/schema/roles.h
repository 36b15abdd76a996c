// Gives columns their roles, by combining the user's options with the columns
// of a file and with any schema that a model stores. It also has helpers to
// query and describe a Schema. Nothing here reads a file.

#ifndef FTRL_IO_SCHEMA_ROLES_H_
#define FTRL_IO_SCHEMA_ROLES_H_

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/base/globs.h"
#include "io/base/text.h"
#include "io/input.pb.h"
#include "io/schema/input_request.h"

namespace ftrl {

using Names = std::vector<std::string>;

// The names that make a column the label, if no flag names one.
inline constexpr std::array<absl::string_view, 5> kLabelNames = {
    "label", "click", "clicked", "target", "y"};

// The columns of one file, before they are bound.
struct FileColumns {
  // The columns, in the order of FileLayout::columns. Each has the role that it
  // takes if no flag gives another.
  std::vector<Column> listed;
  bool more_may_come = false;  // Whether rows may name other columns.
  Names maps;                  // The columns that contain other columns.
};

// Checks what can be checked about the options without seeing a file.
absl::Status CheckInputOptions(const InputOptions& options);

// Adds the columns of the first file to a new `schema`, and gives them roles.
absl::Status AssignRoles(const InputRequest& request, const FileColumns& file,
                         Schema& schema);

// Applies the options to a stored `schema`, given the columns of the first
// file. Columns may be added or become ignored, but a feature cannot change its
// role.
absl::Status ReviseRoles(const InputRequest& request, const FileColumns& file,
                         Schema& schema);

// Takes the place of AssignRoles and ReviseRoles for formats that have fields
// instead of columns. It applies --ignore, and refuses flags that need a table.
absl::Status ApplyFieldOptions(const InputOptions& options, Schema& schema);

// Returns the columns of a file with the roles that they have in this run.
// Fails if a required column is missing or an unexpected one is present.
absl::StatusOr<std::vector<Column>> BindColumns(const InputRequest& request,
                                                const FileColumns& file,
                                                const Schema& schema);

// Returns the names and globs of the lenient columns of `schema`, listed or
// not.
GlobList LenientColumns(const Schema& schema);

template <typename Columns>
Names NamesOf(const Columns& columns) {
  Names names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name());
  return names;
}
Names ColumnNames(const Schema& schema);
// Returns the names of the features that are read from cells.
Names CellFeatures(const Schema& schema);
// Returns the listed columns that are features, and the history fields, sorted.
Names FeatureFields(const Schema& schema);
// Returns the first column with this role, or null if there is none.
const Column* FindRole(const Schema& schema, Column::Role role);

// Returns a role's name for messages, such as "bucket" or "label".
absl::string_view RoleName(Column::Role role);

// Returns a summary for the start of a run, such as "label: click; category: a,
// b".
std::string DescribeRoles(const Schema& schema);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_ROLES_H_
