// A config, which is everything but the rows that determines a model, and its
// conversion to the flags of `train`.

#ifndef FTRL_TRAINER_DEFAULTS_TRAIN_CONFIG_H_
#define FTRL_TRAINER_DEFAULTS_TRAIN_CONFIG_H_

#include <algorithm>
#include <string>
#include <vector>

#include "trainer/run.pb.h"

namespace ftrl {

struct TrainConfig {
  InputOptions input;
  LearningSettings settings;
};

// Returns the arguments of `train` for `config`, each `--name=value` or a
// switch. `request` supplies --init, --allow-overlap, --no-recenter and
// --max-bad-rows.
std::vector<std::string> ArgumentsOf(const TrainConfig& config,
                                     const TuneRequest& request = {});

// Returns the arguments of `to` that `from` lacks. For the lists of columns
// that the search adds to, only the new items are given.
std::vector<std::string> NewArguments(const TrainConfig& from,
                                      const TrainConfig& to);

// Formats arguments as a file for --config.
std::string ConfigText(const std::vector<std::string>& arguments);

// Like std::erase_if, which does not take the repeated field of a flag.
template <typename Items, typename Test>
void EraseItemsIf(Items& items, const Test& test) {
  items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
}

// Returns whether a flag can name exactly this column or field.
bool CanBeNamed(const std::string& field);

// Returns whether `settings` give alpha, beta and both penalties.
bool HasRates(const LearningSettings& settings);

// Returns whether a new model's rows may be shuffled if they turn out to be
// grouped. Forgetting and history depend on their order.
bool MayChooseOrder(const TrainConfig& config);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DEFAULTS_TRAIN_CONFIG_H_
