// Checks that warn about a poorly trained model or unsuitable settings.

#ifndef FTRL_TRAINER_METRICS_MODEL_CHECKS_H_
#define FTRL_TRAINER_METRICS_MODEL_CHECKS_H_

#include <cstdint>

#include "io/observer.h"
#include "model/learning/model.h"
#include "trainer/checkpoint.pb.h"

namespace ftrl {

// Tracks the loss on the most recent half to three quarters of the rows, since
// a model is expected to be poor on the first ones. Every `sums` argument is
// the running total of the whole run.
class RecentLoss {
 public:
  explicit RecentLoss(const LossSums& sums)
      : first_row_(sums.rows()), older_(sums), newer_(sums) {}

  // Returns the maximum number of rows that may be added before the next call
  // of Update.
  uint64_t RowsUntilUpdate(const LossSums& sums) const {
    return first_row_ + next_mark_ - sums.rows();
  }
  void Update(const LossSums& sums);

  // Warns if the recent loss is over 1% above that of predicting the click rate
  // of the same rows. Fewer than 100 rows give no warning.
  void WarnIfWorseThanConstant(const LossSums& sums, Observer& observer) const;

 private:
  uint64_t first_row_;
  uint64_t next_mark_ = 64;
  LossSums older_;
  LossSums newer_;
};

// Warns of each `--factor-fields` pattern that matched no field or, without
// that flag, if no field has factors.
void WarnOfUnusedFactors(const Model& model, Observer& observer);

// Warns if `--half-life` is so short for the size of the model that decaying it
// will slow training.
void WarnIfForgettingIsSlow(const LearningSettings& settings,
                            Observer& observer);

// Warns if at least half the slots are in use and the table can be larger.
void WarnIfCrowded(const Model& model, const ModelFooter& footer,
                   Observer& observer);

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_MODEL_CHECKS_H_
