// The library's commands, one for each of the program's.
//
//   Observer quiet;
//   StopFlag stop;
//   TrainRequest request;
//   request.add_files("clicks.csv.zst");
//   request.set_output("model.ftrl");
//   absl::StatusOr<Summary> summary = Train(request, {quiet, stop});
//
// Each may run beside the others. kInvalidArgument means that the request is
// wrong, and kCancelled that the stop flag was set. After any error, each
// output file is as it was before, or whole and new; but beside a checkpoint,
// predictions grow in place.

#ifndef FTRL_TRAINER_COMMANDS_H_
#define FTRL_TRAINER_COMMANDS_H_

#include "trainer/run.h"

namespace ftrl {

// The metrics are progressive: each row of the first pass is scored before it
// is learned.
absl::StatusOr<Summary> Train(const TrainRequest& request,
                              const Environment& environment);

// Trains every candidate on one read of the rows, and saves the model that
// Train gives for the best. The summary's other fields are the winner's.
absl::StatusOr<Summary> Tune(const TuneRequest& request,
                             const Environment& environment);

absl::StatusOr<Summary> Predict(const PredictRequest& request,
                                const Environment& environment);

// A release gate that says no is not an error; see Summary::objections.
absl::StatusOr<Summary> Evaluate(const EvalRequest& request,
                                 const Environment& environment);

// Compares rows, which need no labels, with those of good days. Drift is not an
// error; see Summary::objections.
absl::StatusOr<Summary> Check(const CheckRequest& request,
                              const Environment& environment);

absl::StatusOr<Summary> Inspect(const InspectRequest& request,
                                const Environment& environment);

absl::StatusOr<Summary> Export(const ExportRequest& request,
                               const Environment& environment);

absl::StatusOr<Summary> Pack(const PackRequest& request,
                             const Environment& environment);

// The metrics are those of the hidden model, which no learner can expect to
// beat.
absl::StatusOr<Summary> Generate(const GenerateRequest& request,
                                 const Environment& environment);

}  // namespace ftrl

#endif  // FTRL_TRAINER_COMMANDS_H_
