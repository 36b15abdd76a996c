// What the flags that give roles say of each column.

#ifndef FTRL_IO_SCHEMA_ROLE_FLAGS_H_
#define FTRL_IO_SCHEMA_ROLE_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/base/globs.h"
#include "io/input.pb.h"
#include "io/rows/block.h"

namespace ftrl {

// Whether only one column can have it.
constexpr bool IsSingular(Column::Role role) {
  return !IsFeature(role) && role != Column::IGNORED;
}

// One item of one flag.
struct RoleFlag {
  // An exact name beats a glob, and leaving a column out beats using it.
  int Strength() const;

  absl::string_view flag;
  std::string pattern;
  Column::Role role;
};

std::vector<RoleFlag> RoleFlagsOf(const InputOptions& options);

GlobList ColumnGlobs(
    const google::protobuf::RepeatedPtrField<std::string>& items);

// The columns that a flag may name.
class ColumnMatcher {
 public:
  // `names` must outlive this.
  explicit ColumnMatcher(const std::vector<std::string>& names);

  absl::Status CheckMatches(absl::string_view flag,
                            const std::string& pattern) const;

 private:
  const std::vector<std::string>& names_;
  std::vector<std::string> sorted_;
};

// All the items of the flags that give roles.
class RoleFlags {
 public:
  explicit RoleFlags(const InputOptions& options);

  // With `more_may_come`, rows may yet name a feature that is not among
  // `names`.
  absl::Status CheckAllMatch(const std::vector<std::string>& names,
                             bool more_may_come) const;

  // The strongest claim on a column, if any. A glob may leave out a part of a
  // time, but gives it no other role.
  absl::StatusOr<const RoleFlag*> On(const Column& column) const;

  // Whether the role of `column`, which only one can have, goes to another.
  bool Reassigns(const Column& column) const;

 private:
  const std::vector<RoleFlag> all_;
  GlobList patterns_;
};

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_ROLE_FLAGS_H_
