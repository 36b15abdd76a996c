// The checks and warnings that a training run makes before it learns any rows.

#ifndef FTRL_TRAINER_TRAIN_TRAIN_CHECKS_H_
#define FTRL_TRAINER_TRAIN_TRAIN_CHECKS_H_

#include <vector>

#include "io/reader/block_reader.h"
#include "trainer/run.h"

namespace ftrl {

// Refuses settings, inputs and outputs that cannot work, alone or together.
absl::Status CheckTrainRequest(const TrainRequest& request,
                               const std::vector<InputPath>& inputs,
                               Team* team);

// Refuses inputs that are not the same files on every rank of `team`, if that
// is set. Every rank must call it.
absl::Status CheckSameOnAllRanks(const std::vector<InputPath>& inputs,
                                 Team* team);

// Refuses settings under which ranks cannot share a model.
absl::Status CheckSuitsRanks(const LearningSettings& settings);

// Warns of flags that do nothing under the model's `settings`, and notes what
// will take much time or memory.
void AdviseOnTraining(const TrainRequest& request,
                      const LearningSettings& settings,
                      const BlockReader& reader,
                      const Environment& environment);

// Refuses outputs inside an input folder if there is a checkpoint or the run
// follows that folder, because they would later be found among the inputs.
absl::Status CheckOutsideInputFolders(const TrainRequest& request);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_TRAIN_CHECKS_H_
