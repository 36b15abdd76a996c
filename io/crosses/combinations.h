// The ways to take one item from each of a few lists.

#ifndef FTRL_IO_CROSSES_COMBINATIONS_H_
#define FTRL_IO_CROSSES_COMBINATIONS_H_

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "io/base/limits.h"

namespace ftrl {

// Rising items, which may repeat. Those that differ only in their last item
// sort side by side.
struct Combination {
  std::span<const uint32_t> items() const { return {places.data(), size}; }
  auto operator<=>(const Combination&) const = default;

  uint32_t size = 0;
  std::array<uint32_t, kMaxCrossFields> places = {};
};

// Appends each distinct one. There are at most kMaxCrossFields `lists`, each of
// distinct items. Refuses quickly past kMaxCrosses.
absl::Status AddCombinations(std::span<const std::span<const uint32_t>> lists,
                             std::vector<Combination>& out);

// Sorts them and drops the repeats. Refuses past kMaxCrosses.
absl::Status KeepDistinct(std::vector<Combination>& combinations);

absl::Status TooManyCrosses();

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_COMBINATIONS_H_
