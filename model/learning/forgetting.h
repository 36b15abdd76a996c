// Discounted FTRL, for --half-life: the model's state decays at regular
// intervals, so that old rows count for less. docs/algorithm.md specifies the
// rule, and stored models depend on it.

#ifndef FTRL_MODEL_LEARNING_FORGETTING_H_
#define FTRL_MODEL_LEARNING_FORGETTING_H_

#include <cstdint>
#include <span>

#include "io/rows/timestamp.h"
#include "model/learning/model.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Returns the number of rows between calls of Forget, or 0 with no half-life.
inline uint64_t ForgettingPeriod(const LearningSettings& settings) {
  return (settings.half_life() + 7) / 8;
}

// Returns how many more rows the model may learn before Forget is due, or the
// maximum uint64_t if it has no half-life.
inline uint64_t RowsBeforeForgetting(const Model& model) {
  const uint64_t period = ForgettingPeriod(model.settings);
  return period == 0 ? ~uint64_t{0} : period - model.rows_learned % period;
}

// Says where the times of some rows next call for forgetting.
struct TimedForgetting {
  size_t end;           // The model is to learn the rows before this one,
  int periods = 0;      // and then to forget this many times.
  bool is_due = false;  // Whether it ended because the clock moved.
};

// Moves `clock` over the rows of `range` until forgetting is due under a
// half-life in seconds. Rows past the end of `times` have none. A few wrong
// times move nothing: 100 rows in a row must lie in later periods.
TimedForgetting FollowTimes(const LearningSettings& settings,
                            std::span<const Timestamp> times, RowRange range,
                            ForgettingClock& clock);

// Ages the model by an eighth of its half-life, in one pass over its tables.
void Forget(Model& model);

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_FORGETTING_H_
