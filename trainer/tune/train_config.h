// All that decides a model but its rows, and the flags of `train` that say it.

#ifndef FTRL_TRAINER_TUNE_TRAIN_CONFIG_H_
#define FTRL_TRAINER_TUNE_TRAIN_CONFIG_H_

#include <string>
#include <vector>

#include "trainer/run.pb.h"

namespace ftrl {

struct TrainConfig {
  InputOptions input;
  LearningSettings settings;
};

// Each is `--name=value`, or a switch. `request` gives those that no recipe
// has.
std::vector<std::string> ArgumentsOf(const TrainConfig& config,
                                     const TuneRequest& request = {});

// Those that say how `to` differs from `from`. Of a list, the new items.
std::vector<std::string> NewArguments(const TrainConfig& from,
                                      const TrainConfig& to);

// Arguments as a file for `--config`.
std::string ConfigText(const std::vector<std::string>& arguments);

// Whether a flag can name just this column or field.
bool CanBeNamed(const std::string& field);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_TRAIN_CONFIG_H_
