// The commands as functions of rows and models, wherever those come from. The
// functions of commands.h call these on the files that a request names, and the
// C API calls them on its handles. commands.h states what each one does.
//
// Each function reads its rows from `inputs`, and does not open the request's
// `files`. `inputs` must not be empty unless a comment allows it.

#ifndef FTRL_TRAINER_CORE_H_
#define FTRL_TRAINER_CORE_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "model/learning/rollback.h"
#include "trainer/run.h"

namespace ftrl {

struct TrainResult {
  Summary summary;
  std::shared_ptr<Model> model;  // Null under ReturnModel::kNo.
};

// Whether the caller wants the trained model back. With validation, returning
// the best model needs memory for a second model.
enum class ReturnModel : bool { kNo, kYes };

absl::StatusOr<TrainResult> TrainOn(const TrainRequest& request,
                                    const std::vector<InputPath>& inputs,
                                    const Environment& environment,
                                    ReturnModel returns = ReturnModel::kYes);

absl::StatusOr<TrainResult> TuneOn(const TuneRequest& request,
                                   const std::vector<InputPath>& inputs,
                                   const Environment& environment,
                                   ReturnModel returns = ReturnModel::kYes);

// Runs `train --follow` until `environment.stop` is set, which is no error. It
// finds its own files, so `request.files` must name one folder or pipe.
absl::StatusOr<Summary> Follow(const TrainRequest& request,
                               const Environment& environment);

// A model that a run continues in place.
struct ModelInMemory {
  std::shared_ptr<Model> model;
  const SharedSchema& schema;  // The model's own.
  // The run saves slots here before it changes them, so that the caller can
  // undo a failed update.
  Rollback& rollback;
};

// Trains `update.model` in place. After an error the model may be partly
// changed, and the caller must restore it from the rollback. With validation,
// the model to keep is the one in the result. The summary has no fingerprint
// unless the model is saved, since that would take a pass over the whole table.
absl::StatusOr<TrainResult> UpdateOn(const TrainRequest& request,
                                     const ModelInMemory& update,
                                     const std::vector<InputPath>& inputs,
                                     const Environment& environment);

// Gives a command its model. A command calls it once, after it has checked its
// request, since a large model is slow to load.
using GetScorer = absl::FunctionRef<absl::StatusOr<Scorer>(ModelNeeds)>;

// If `scores` is set, this appends each row's score and any contributions to
// it, and writes no text. A bad row gives NaN.
absl::StatusOr<Summary> PredictOn(const PredictRequest& request,
                                  GetScorer get_scorer,
                                  std::vector<InputPath> inputs,
                                  const Environment& environment,
                                  std::vector<double>* scores = nullptr);

absl::StatusOr<Summary> EvaluateOn(const EvalRequest& request,
                                   GetScorer get_scorer,
                                   std::vector<InputPath> inputs,
                                   const Environment& environment);

absl::StatusOr<Summary> CheckOn(const CheckRequest& request,
                                GetScorer get_scorer,
                                std::vector<InputPath> inputs,
                                const Environment& environment);

// `inputs` may be empty.
absl::StatusOr<Summary> InspectOn(const InspectRequest& request,
                                  GetScorer get_scorer,
                                  std::vector<InputPath> inputs,
                                  const Environment& environment);

absl::StatusOr<Summary> ExportOn(const ExportRequest& request,
                                 GetScorer get_scorer,
                                 const Environment& environment);

absl::StatusOr<Summary> PackOn(const PackRequest& request,
                               std::vector<InputPath> inputs,
                               const Environment& environment);

}  // namespace ftrl

#endif  // FTRL_TRAINER_CORE_H_
