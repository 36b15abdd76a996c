#include "trainer/metrics/timeline.h"

#include <algorithm>
#include <utility>

namespace ftrl {

int64_t NextRoundDuration(int64_t seconds) {
  for (const int64_t round : {5, 15, 60, 300, 900, 3600, 10800, 21600, 43200}) {
    if (round > seconds) return round;
  }
  return 2 * seconds;
}

void Timeline::Add(const Row* rows, const Buffer<Timestamp>& times,
                   const Margin* margins, RowRange range) {
  constexpr size_t kMaxWindows = 64;
  const auto window_of = [&](size_t r) {
    return FloorDivide(times[r].micros(), width_ * kMicrosPerSecond);
  };
  rows_ += range.size();
  const size_t end = std::min(range.end, times.size());
  for (size_t r = range.begin; r < end;) {
    const size_t first = r++;
    if (!times[first].known()) continue;
    const int64_t window = window_of(first);
    while (r < end && window_of(r) == window) ++r;
    AddLosses(rows, margins, {first, r}, negative_weight_,
              windows_[window * width_]);
    while (windows_.size() > kMaxWindows) Widen();
  }
}

void Timeline::Widen() {
  width_ = NextRoundDuration(width_);
  for (const auto& [start, sums] : std::exchange(windows_, {}))
    AddSums(sums, 1, windows_[FloorDivide(start, width_) * width_]);
}

}  // namespace ftrl
