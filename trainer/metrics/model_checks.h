// Checks that warn about a poorly trained model or unsuitable settings.

#ifndef FTRL_TRAINER_METRICS_MODEL_CHECKS_H_
#define FTRL_TRAINER_METRICS_MODEL_CHECKS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "io/observer.h"
#include "model/learning/model.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/summary.h"

namespace ftrl {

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

using CalibrationRange = google::protobuf::RepeatedField<double>;

// Returns a usage error unless `range` is empty, or a minimum and a maximum.
absl::Status CheckCalibrationRange(const CalibrationRange& range);
// Returns why `quality` is outside a `range` that is not empty, or else "".
std::string ObjectionToCalibration(const Quality& quality,
                                   const CalibrationRange& range);

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_MODEL_CHECKS_H_
