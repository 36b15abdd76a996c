// Works the user's options into the columns of a file, or into what a model
// remembers, to give a Schema. Nothing here reads a file.

#ifndef FTRL_IO_SCHEMA_ROLES_H_
#define FTRL_IO_SCHEMA_ROLES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/base/text.h"
#include "io/input.pb.h"
#include "io/schema/input_request.h"

namespace ftrl {

using Names = std::vector<std::string>;

// The columns of one file, before they are bound.
struct FileColumns {
  // In the order of FileLayout::columns. A role is the one that no flag needs
  // to give.
  std::vector<Column> listed;
  bool more_may_come = false;  // Rows may name others.
  Names maps;                  // Those that hold others.
};

// Checks the options by themselves, and rewrites nothing.
absl::Status CheckInputOptions(const InputOptions& options);

// Gives the columns of a first file their roles, with no model.
absl::Status AssignRoles(const InputRequest& request, const FileColumns& file,
                         Schema& schema);

// Applies the options to a stored `schema`, given the columns of the first
// file: columns may be retired or added, but keep their roles.
absl::Status ReviseRoles(const InputRequest& request, const FileColumns& file,
                         Schema& schema);

// The counterpart of those two for formats that have fields and no columns.
absl::Status ApplyFieldOptions(const InputOptions& options, Schema& schema);

// The role in this run of each of the columns of any file.
absl::StatusOr<std::vector<Column>> BindColumns(const InputRequest& request,
                                                const FileColumns& file,
                                                const Schema& schema);

template <typename Columns>
Names NamesOf(const Columns& columns) {
  Names names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name());
  return names;
}
Names ColumnNames(const Schema& schema);
// Of those that a file with no header has, in its order.
Names CellNames(const Schema& schema);
const Column* FindRole(const Schema& schema, Column::Role role);

// "bucket", "label".
absl::string_view RoleName(Column::Role role);

// "label: click; categories: a, b", for the start of a run.
std::string DescribeRoles(const Schema& schema);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_ROLES_H_
