// The `train` command, with the options that `tune --auto` and in-place updates
// need.

#ifndef FTRL_TRAINER_TRAIN_TRAIN_H_
#define FTRL_TRAINER_TRAIN_TRAIN_H_

#include <vector>

#include "trainer/core.h"
#include "trainer/train/training_run.h"

namespace ftrl {

// Does what TrainOn does, adapted by `options`. If `are_rows_grouped` is set
// there, any second try is left to the caller.
absl::StatusOr<TrainResult> RunTraining(const TrainRequest& request,
                                        const std::vector<InputPath>& inputs,
                                        const TrainOptions& options,
                                        const Environment& environment);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_TRAIN_H_
