// What can be refused or warned of before a training run reads a row.

#ifndef FTRL_TRAINER_TRAIN_TRAIN_CHECKS_H_
#define FTRL_TRAINER_TRAIN_TRAIN_CHECKS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "trainer/ranks/peers.h"
#include "trainer/run.h"

namespace ftrl {

// The inputs of `request`, if it can work with them.
absl::StatusOr<std::vector<InputPath>> CheckedInputs(
    const TrainRequest& request, const Environment& environment, Peers& peers);

// Of flags that do nothing under the model's `settings`.
void WarnOfIdleFlags(const TrainRequest& request,
                     const LearningSettings& settings, Observer& observer);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_TRAIN_CHECKS_H_
