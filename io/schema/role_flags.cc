#include "io/schema/role_flags.h"

#include <algorithm>
#include <array>

#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {

int RoleFlag::Strength() const {
  const int rank = IsSingular(role)                              ? 3
                   : role == Column::IGNORED                     ? 2
                   : role == Column::CATEGORY && IsGlob(pattern) ? 1
                                                                 : 0;
  return (IsGlob(pattern) ? 0 : 4) + rank;
}

std::vector<RoleFlag> RoleFlagsOf(const InputOptions& options) {
  std::vector<RoleFlag> role_flags;
  const auto add = [&](absl::string_view flag, const auto& items,
                       Column::Role role) {
    for (const std::string& item : items)
      role_flags.push_back({flag, ColumnName(item), role});
  };
  const auto add_if = [&](bool given, absl::string_view flag,
                          const std::string& item, Column::Role role) {
    if (given) add(flag, std::array{item}, role);
  };
  add_if(options.has_label(), "--label", options.label(), Column::LABEL);
  add_if(options.has_clicks(), "--clicks", options.clicks(), Column::LABEL);
  add_if(options.has_clicks(), "--impressions", options.impressions(),
         Column::IMPRESSIONS);
  add_if(options.has_weight(), "--weight", options.weight(), Column::WEIGHT);
  add_if(options.has_id(), "--id", options.id(), Column::ID);
  add_if(options.has_time(), "--time", options.time(), Column::TIME);
  add_if(options.has_base_margin(), "--base-margin", options.base_margin(),
         Column::BASE_MARGIN);
  add("--category", options.category(), Column::CATEGORY);
  add("--numeric", options.numeric(), Column::NUMERIC);
  add("--bucket", options.bucket(), Column::BUCKET);
  add("--multi", options.multi(), Column::MULTI);
  add("--ignore", options.ignore(), Column::IGNORED);
  return role_flags;
}

GlobList ColumnGlobs(
    const google::protobuf::RepeatedPtrField<std::string>& items) {
  GlobList globs;
  for (const std::string& item : items) globs.Add(ColumnName(item));
  return globs;
}

absl::Status CheckAllMatch(const std::vector<RoleFlag>& role_flags,
                           const std::vector<std::string>& names) {
  if (role_flags.empty()) return absl::OkStatus();
  std::vector<std::string> sorted = names;
  std::ranges::sort(sorted);
  for (const auto& [flag, pattern, role] : role_flags) {
    if (!MatchingNames(pattern, sorted).empty()) continue;
    return UsageError(
        flag, " ", Quoted(pattern), " matches no column",
        DidYouMean(pattern, names), ". The columns are ", ShortList(names),
        ". If those names come from a title line above the header, "
        "give --skip-lines");
  }
  return absl::OkStatus();
}

RoleFlags::RoleFlags(const InputOptions& options) : all_(RoleFlagsOf(options)) {
  for (const RoleFlag& role_flag : all_) patterns_.Add(role_flag.pattern);
}

absl::StatusOr<const RoleFlag*> RoleFlags::On(const Column& column) const {
  const std::string& name = column.name();
  const RoleFlag* best = nullptr;
  const RoleFlag* conflict = nullptr;
  for (const uint32_t number : patterns_.Matching(name)) {
    const RoleFlag& role_flag = all_[number];
    if (name.empty() && IsGlob(role_flag.pattern)) continue;
    if (column.source() == Column::TIME_PART &&
        role_flag.role != Column::IGNORED &&
        role_flag.role != Column::CATEGORY) {
      if (IsGlob(role_flag.pattern)) continue;
      return UsageError(Quoted(name),
                        " is a category that is derived from --time, so it "
                        "cannot be given to ",
                        role_flag.flag);
    }
    if (best == nullptr || role_flag.Strength() > best->Strength()) {
      best = &role_flag;
      conflict = nullptr;
    } else if (role_flag.Strength() == best->Strength() &&
               role_flag.role != best->role) {
      conflict = &role_flag;
    }
  }
  if (conflict == nullptr) return best;
  return UsageError("the column ", Quoted(name), " is named in both ",
                    best->flag, " and ", conflict->flag,
                    ". Give it only one role");
}

bool RoleFlags::Reassigns(const Column& column) const {
  return IsSingular(column.role()) &&
         std::ranges::any_of(all_, [&](const RoleFlag& role_flag) {
           return role_flag.role == column.role() &&
                  role_flag.pattern != column.name();
         });
}

}  // namespace ftrl
