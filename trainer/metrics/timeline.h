// Losses by the rows' times, in whatever order the rows come.

#ifndef FTRL_TRAINER_METRICS_TIMELINE_H_
#define FTRL_TRAINER_METRICS_TIMELINE_H_

#include <cstdint>
#include <map>

#include "io/base/buffer.h"
#include "io/rows/timestamp.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {

// The round lengths of time, in seconds, from 1 up. Each divides the next.
int64_t NextRoundDuration(int64_t seconds);

// Windows start a second wide, and widen whenever too many have rows.
class Timeline {
 public:
  explicit Timeline(double negative_weight)
      : negative_weight_(negative_weight) {}

  // As for a Metrics. Rows past the end of `times` have none.
  void Add(const Row* rows, const Buffer<Timestamp>& times,
           const Margin* margins, RowRange range);

  // All that were added, with a time or not.
  uint64_t rows() const { return rows_; }
  // By their first second since 1970.
  const std::map<int64_t, LossSums>& windows() const { return windows_; }
  int64_t window_seconds() const { return width_; }

 private:
  void Widen();

  double negative_weight_;
  uint64_t rows_ = 0;
  int64_t width_ = 1;
  std::map<int64_t, LossSums> windows_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_TIMELINE_H_
