// Matches the role flags, such as --label, --numeric and --ignore, to columns.

#ifndef FTRL_IO_SCHEMA_ROLE_FLAGS_H_
#define FTRL_IO_SCHEMA_ROLE_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/base/globs.h"
#include "io/input.pb.h"
#include "io/rows/block.h"

namespace ftrl {

// Returns whether at most one column can have this role.
constexpr bool IsSingular(Column::Role role) {
  return !IsFeature(role) && role != Column::IGNORED;
}

// One column name or glob that was given to a role flag.
struct RoleFlag {
  // Returns the precedence among flags that match one column; the highest wins.
  // An exact name beats a glob, and ignoring a column beats using it as a
  // feature.
  int Strength() const;

  absl::string_view flag;
  std::string pattern;
  Column::Role role;
};

std::vector<RoleFlag> RoleFlagsOf(const InputOptions& options);

// Returns the items of a flag as globs, normalized like column names.
GlobList ColumnGlobs(
    const google::protobuf::RepeatedPtrField<std::string>& items);

// Returns a usage error for the first of `role_flags` that matches none of the
// columns `names`.
absl::Status CheckAllMatch(const std::vector<RoleFlag>& role_flags,
                           const std::vector<std::string>& names);

// All the role flags of a run.
class RoleFlags {
 public:
  explicit RoleFlags(const InputOptions& options);

  // Returns the strongest flag that matches `column`, or null if none does.
  // Fails if two equally strong flags give different roles. A column derived
  // from the time can only be a category or ignored: globs for other roles skip
  // it, and naming it exactly is an error.
  absl::StatusOr<const RoleFlag*> On(const Column& column) const;

  // Returns whether `column` has a singular role that a flag gives to another
  // column.
  bool Reassigns(const Column& column) const;

 private:
  const std::vector<RoleFlag> all_;
  GlobList patterns_;
};

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_ROLE_FLAGS_H_
