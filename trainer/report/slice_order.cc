#include "trainer/report/slice_order.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "io/rows/time_format.h"
#include "io/schema/row_keys.h"

namespace ftrl {
namespace {

// Returns the position of `value` in the natural order, or nullopt if it has
// none. The empty value sorts last.
std::optional<double> SortKey(absl::string_view value) {
  if (value.empty()) return HUGE_VAL;
  if (const std::optional<WrittenTime> time = ParseIsoTime(value))
    return static_cast<double>(time->micros);
  const double sign = absl::ConsumePrefix(&value, "-") ? -1 : 1;
  const bool is_power = absl::ConsumePrefix(&value, "2^");
  int number = 0;
  if (!absl::SimpleAtoi(value, &number) || (!is_power && number > 99))
    return std::nullopt;
  // The bucket 2^k holds numbers above 2^k, so 2^0 and 2^1 must sort after the
  // exact values 1 and 2.
  return sign * (is_power ? std::ldexp(1.5, number) : number);
}

std::pair<absl::string_view, absl::string_view> HalvesOf(const Slice& slice) {
  return absl::StrSplit(slice.value, absl::MaxSplits(kPairSeparator, 1));
}

}  // namespace

bool HasNaturalOrder(const Slicing& slicing) {
  const auto first_is_ordered = [](const Slice& slice) {
    return SortKey(HalvesOf(slice).first).has_value();
  };
  const auto second_is_ordered = [](const Slice& slice) {
    return absl::StrContains(slice.value, kPairSeparator) &&
           SortKey(HalvesOf(slice).second).has_value();
  };
  return std::ranges::all_of(slicing.slices, first_is_ordered) ||
         std::ranges::all_of(slicing.slices, second_is_ordered);
}

std::vector<const Slice*> InDisplayOrder(const Slicing& slicing) {
  std::vector<const Slice*> order;
  order.reserve(slicing.slices.size());
  for (const Slice& slice : slicing.slices) order.push_back(&slice);
  if (!HasNaturalOrder(slicing)) return order;
  std::ranges::stable_sort(order, {}, [](const Slice* slice) {
    const auto [first, second] = HalvesOf(*slice);
    return std::tuple(SortKey(first), first, SortKey(second), second);
  });
  return order;
}

}  // namespace ftrl
