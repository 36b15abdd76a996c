// Warnings about a model that has just been trained.

#ifndef FTRL_TRAINER_METRICS_MODEL_CHECKS_H_
#define FTRL_TRAINER_METRICS_MODEL_CHECKS_H_

#include <cstdint>

#include "io/observer.h"
#include "model/learning/model.h"
#include "trainer/checkpoint.pb.h"

namespace ftrl {

// Judges a model by its latest half to three quarters of rows, since it is
// expected to be poor on the first ones.
class RecentLoss {
 public:
  // `sums` are running sums, here and below.
  explicit RecentLoss(const LossSums& sums)
      : first_row_(sums.rows()), older_(sums), newer_(sums) {}

  // Call Update at least after this many more rows.
  uint64_t rows_left(const LossSums& sums) const {
    return first_row_ + next_mark_ - sums.rows();
  }
  void Update(const LossSums& sums);

  void WarnIfWorseThanConstant(const LossSums& sums, Observer& observer) const;

 private:
  uint64_t first_row_;
  uint64_t next_mark_ = 64;
  LossSums older_;
  LossSums newer_;
};

// If no field, or none that `--factor-fields` names, has taken part.
void WarnOfUnusedFactors(const Model& model, Observer& observer);

void WarnIfForgettingIsSlow(const LearningSettings& settings,
                            Observer& observer);

void WarnIfCrowded(const Model& model, const ModelFooter& footer,
                   Observer& observer);

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_MODEL_CHECKS_H_
