// The two forms of `tune`. Both end as `train` does, and give the model that
// `train` would give with the chosen flags.

#ifndef FTRL_TRAINER_TUNE_TUNE_H_
#define FTRL_TRAINER_TUNE_TUNE_H_

#include <vector>

#include "trainer/core.h"
#include "trainer/defaults/train_config.h"
#include "trainer/train/training_run.h"
#include "trainer/tune/base_model.h"

namespace ftrl {

// In both, `defaults` is empty under --init, and `request` does not yet have
// it.

// Trains every combination of the request's lists, on one read of the rows.
absl::StatusOr<TrainResult> TuneGrid(const TuneRequest& request,
                                     const BaseModel& base,
                                     const Defaults& defaults,
                                     const std::vector<InputPath>& inputs,
                                     const TrainOptions& options,
                                     const Environment& environment);

// Searches on the first rows, and then trains on them all.
absl::StatusOr<TrainResult> TuneAutomatically(
    const TuneRequest& request, const BaseModel& base, const Defaults& defaults,
    const std::vector<InputPath>& inputs, const TrainOptions& options,
    const Environment& environment);

// Returns the request that trains `config` with the files and outputs of
// `request`.
TrainRequest RequestToTrain(const TuneRequest& request,
                            const TrainConfig& config);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_TUNE_H_
