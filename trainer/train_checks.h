// What can be refused before a training run opens anything.

#ifndef FTRL_TRAINER_TRAIN_CHECKS_H_
#define FTRL_TRAINER_TRAIN_CHECKS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "trainer/run.h"

namespace ftrl {

// The inputs of `request`, if it can work with them.
absl::StatusOr<std::vector<InputPath>> CheckedInputs(
    const TrainRequest& request, const Environment& environment);

// Every rank calls it, and fails unless it can read the files that rank 0 does.
absl::Status CheckRanksShare(const std::vector<InputPath>& inputs, Team* team);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_CHECKS_H_
