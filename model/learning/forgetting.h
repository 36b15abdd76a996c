// Discounted FTRL, for `--half-life`. docs/algorithm.md has the rule, on which
// stored models depend.

#ifndef FTRL_MODEL_LEARNING_FORGETTING_H_
#define FTRL_MODEL_LEARNING_FORGETTING_H_

#include <cstdint>

#include "model/learning/model.h"

namespace ftrl {

// The rows between two calls of Forget.
inline uint64_t ForgettingPeriod(const LearningSettings& settings) {
  return (settings.half_life() + 7) / 8;
}

// How many more rows the model may learn before Forget is due; the largest
// number if it has no half-life.
inline uint64_t RowsBeforeForgetting(const Model& model) {
  const uint64_t period = ForgettingPeriod(model.settings);
  return period == 0 ? ~uint64_t{0} : period - model.rows_learned % period;
}

// Ages the model by an eighth of its half-life, in one pass over its tables.
void Forget(Model& model);

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_FORGETTING_H_
