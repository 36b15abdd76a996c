// The public C++ API, with one function for each command of the program.
//
//   Observer quiet;
//   StopFlag stop;
//   TrainRequest request;
//   request.add_files("clicks.csv.zst");
//   request.set_output("model.ftrl");
//   absl::StatusOr<Summary> summary = Train(request, {quiet, stop});
//
// Any number of calls may run at once. An error of kInvalidArgument means that
// the request is wrong, and kCancelled that the stop flag was set. After any
// error, each output file is either unchanged or completely written. The
// exception is the predictions file of a run with a checkpoint, which grows in
// place.

#ifndef FTRL_TRAINER_COMMANDS_H_
#define FTRL_TRAINER_COMMANDS_H_

#include "trainer/run.h"

namespace ftrl {

// Trains a model. The metrics are progressive: each row of the first pass is
// scored before it is learned.
absl::StatusOr<Summary> Train(const TrainRequest& request,
                              const Environment& environment);

// Compares candidate settings, and saves the model that Train would give with
// the best of them. The summary's metrics and counts are those of that model.
absl::StatusOr<Summary> Tune(const TuneRequest& request,
                             const Environment& environment);

// Writes a prediction for each row.
absl::StatusOr<Summary> Predict(const PredictRequest& request,
                                const Environment& environment);

// Measures a model on labelled rows. A failed release gate is not an error; it
// is reported in Summary::objections.
absl::StatusOr<Summary> Evaluate(const EvalRequest& request,
                                 const Environment& environment);

// Compares rows, which need no labels, with reference rows from days that are
// known to be good. Drift is not an error; it is reported in
// Summary::objections.
absl::StatusOr<Summary> Check(const CheckRequest& request,
                              const Environment& environment);

// Describes a model, and names its largest weights if the request has rows.
absl::StatusOr<Summary> Inspect(const InspectRequest& request,
                                const Environment& environment);

// Writes a model's weights without its learning state.
absl::StatusOr<Summary> Export(const ExportRequest& request,
                               const Environment& environment);

// Converts rows to the packed format, which is faster to read.
absl::StatusOr<Summary> Pack(const PackRequest& request,
                             const Environment& environment);

// Writes a synthetic click log. The metrics are those of the hidden model that
// drew the labels, which no learner can expect to beat.
absl::StatusOr<Summary> Generate(const GenerateRequest& request,
                                 const Environment& environment);

}  // namespace ftrl

#endif  // FTRL_TRAINER_COMMANDS_H_
