#include "io/crosses/combinations.h"

#include <algorithm>

#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

Combination With(Combination combination, uint32_t item) {
  uint32_t at = combination.size++;
  for (; at > 0 && combination.places[at - 1] > item; --at)
    combination.places[at] = combination.places[at - 1];
  combination.places[at] = item;
  return combination;
}

}  // namespace

absl::Status AddCombinations(std::span<const std::span<const uint32_t>> lists,
                             std::vector<Combination>& out) {
  if (std::any_of(lists.begin(), lists.end(),
                  [](const auto& list) { return list.empty(); }))
    return absl::OkStatus();

  std::vector<Combination> partial(1);
  std::vector<Combination> longer;
  for (const std::span<const uint32_t> list : lists) {
    // A combination comes about in at most as many ways as it has items.
    if (partial.size() * list.size() > (partial[0].size + 1) * kMaxCrosses)
      return TooManyCrosses();
    longer.clear();
    longer.reserve(partial.size() * list.size());
    for (const Combination& start : partial) {
      for (const uint32_t item : list) longer.push_back(With(start, item));
    }
    FTRL_RETURN_IF_ERROR(KeepDistinct(longer));
    partial.swap(longer);
  }
  out.insert(out.end(), partial.begin(), partial.end());
  return absl::OkStatus();
}

absl::Status KeepDistinct(std::vector<Combination>& combinations) {
  std::sort(combinations.begin(), combinations.end());
  combinations.erase(std::unique(combinations.begin(), combinations.end()),
                     combinations.end());
  return combinations.size() > kMaxCrosses ? TooManyCrosses()
                                           : absl::OkStatus();
}

absl::Status TooManyCrosses() {
  return UsageError("the crosses are past the limit of ",
                    WithCommas(kMaxCrosses));
}

}  // namespace ftrl
