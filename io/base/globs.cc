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
  const absl::string_view prefix = pattern.substr(0, pattern.find('*'));
  wildcards_[prefix].emplace_back(std::string(pattern), size_++);
  prefix_sizes_.insert(prefix.size());
}

void GlobList::AddName(absl::string_view name) {
  names_[name].push_back(size_++);
}

std::vector<uint32_t> GlobList::Matching(absl::string_view name) const {
  std::vector<uint32_t> numbers;
  if (const auto found = names_.find(name); found != names_.end())
    numbers = found->second;
  for (const size_t size : prefix_sizes_) {
    if (size > name.size()) break;
    const auto found = wildcards_.find(name.substr(0, size));
    if (found == wildcards_.end()) continue;
    for (const auto& [pattern, number] : found->second) {
      if (MatchesGlob(pattern, name)) numbers.push_back(number);
    }
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

std::vector<uint32_t> MatchingNames(absl::string_view pattern,
                                    const std::vector<std::string>& sorted) {
  const std::string prefix(pattern.substr(0, pattern.find('*')));
  std::vector<uint32_t> indices;
  for (auto name = std::lower_bound(sorted.begin(), sorted.end(), prefix);
       name != sorted.end() && name->starts_with(prefix); ++name) {
    if (MatchesGlob(pattern, *name))
      indices.push_back(static_cast<uint32_t>(name - sorted.begin()));
    if (!IsGlob(pattern)) break;
  }
  return indices;
}

}  // namespace ftrl
