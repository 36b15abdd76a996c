#include "io/rows/late_columns.h"

#include "absl/strings/str_cat.h"
#include "io/base/limits.h"
#include "io/base/text.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

void LateRoles::AddName(absl::string_view name, Column::Role role) {
  patterns_.AddName(name);
  roles_.push_back(role);
}

void LateRoles::AddGlob(absl::string_view glob, Column::Role role) {
  patterns_.Add(glob);
  roles_.push_back(role);
}

std::optional<Column::Role> LateRoles::Of(absl::string_view name) const {
  const std::vector<uint32_t> matches = patterns_.Matching(name);
  return matches.empty() ? std::nullopt : std::optional(roles_[matches[0]]);
}

std::string WhyNotExpected(absl::string_view name) {
  return absl::StrCat(
      "the column ", Quoted(name),
      " is new. Leave it out with --ignore, or add it by starting a new run on "
      "this file with --init and --add-columns");
}

bool KeyCounter::Admit(absl::string_view name) {
  const std::lock_guard lock(mutex_);
  if (hashes_.size() > kMaxFields) return false;
  if (hashes_.insert(FieldSeed(name)).second &&
      hashes_.size() <= kMaxStoredKeys)
    names_.emplace_back(name);
  return hashes_.size() <= kMaxFields;
}

std::optional<std::vector<std::string>> KeyCounter::Names() const {
  const std::lock_guard lock(mutex_);
  if (hashes_.size() > kMaxStoredKeys) return std::nullopt;
  return names_;
}

void AwaitedNames::Await(absl::string_view flag, const std::string& glob) {
  const std::lock_guard lock(mutex_);
  globs_.Add(glob);
  unmet_.push_back(absl::StrCat(flag, " ", Quoted(glob)));
}

void AwaitedNames::MarkSeen(absl::string_view name) {
  const std::lock_guard lock(mutex_);
  for (const uint32_t number : globs_.Matching(name)) unmet_[number].clear();
}

std::vector<std::string> AwaitedNames::Unseen() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> texts = unmet_;
  std::erase(texts, "");
  return texts;
}

}  // namespace ftrl
