#include "io/base/globs.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace ftrl {

bool IsGlob(absl::string_view pattern) {
  return absl::StrContains(pattern, '*');
}

bool MatchesGlob(absl::string_view pattern, absl::string_view text) {
  size_t star = pattern.find('*');
  if (star == absl::string_view::npos) return pattern == text;
  if (!absl::ConsumePrefix(&text, pattern.substr(0, star))) return false;
  while (true) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == absl::string_view::npos) return absl::EndsWith(text, pattern);
    if (star == 0) continue;
    const size_t found = text.find(pattern.substr(0, star));
    if (found == absl::string_view::npos) return false;
    text.remove_prefix(found + star);
  }
}

void GlobList::Add(absl::string_view pattern) {
  if (!IsGlob(pattern)) return AddName(pattern);
  wildcards_.emplace_back(std::string(pattern), size_++);
}

void GlobList::AddName(absl::string_view name) {
  names_[name].push_back(size_++);
}

bool GlobList::Matches(absl::string_view name) const {
  return names_.contains(name) ||
         std::any_of(
             wildcards_.begin(), wildcards_.end(),
             [&](const auto& one) { return MatchesGlob(one.first, name); });
}

std::vector<uint32_t> GlobList::Matching(absl::string_view name) const {
  std::vector<uint32_t> numbers;
  if (const auto found = names_.find(name); found != names_.end())
    numbers = found->second;
  for (const auto& [pattern, number] : wildcards_) {
    if (MatchesGlob(pattern, name)) numbers.push_back(number);
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

}  // namespace ftrl
