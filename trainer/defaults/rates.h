// Chooses the learning rate and the penalties from the width of the rows and
// the size of their values. docs/defaults.md gives the formulas.

#ifndef FTRL_TRAINER_DEFAULTS_RATES_H_
#define FTRL_TRAINER_DEFAULTS_RATES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/model.pb.h"
#include "trainer/defaults/head.h"
#include "trainer/defaults/train_config.h"

namespace ftrl {

// Returns the rates and penalties that `given` leaves unset, and with any of
// them the initial bias. It returns none for the other algorithms and rates,
// for which the formulas were not made.
LearningSettings ChooseRates(const Head& head, const TrainConfig& given);

// Returns the hashes of the categories that are alone in their column in every
// row of the head; see model/learning/references.h.
std::vector<uint64_t> ReferenceFeaturesOf(const Head& head);

// Returns a stop if some values are so large that no rate suits both them and
// the other features.
absl::Status CheckMagnitudes(const Head& head);

// If some fields of VW or libffm text hold raw magnitudes, returns the others.
// One such value would swamp all the pairs of its row.
std::vector<std::string> FieldsFitForFactors(const Head& head);

// Rounds to two significant digits, so that a flag can state the number.
double ToTwoDigits(double number);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DEFAULTS_RATES_H_
