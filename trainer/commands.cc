#include "trainer/commands.h"

#include <utility>
#include <vector>

#include "trainer/core.h"

namespace ftrl {
namespace {

// Returns a GetScorer that loads the request's `model`.
auto ModelOf(const auto& request, const Environment& environment) {
  return [&](ModelNeeds needs) {
    return environment.catalog.LoadScorer(request.model(), request.run(),
                                          needs);
  };
}

absl::StatusOr<Summary> SummaryOf(absl::StatusOr<TrainResult> result) {
  if (!result.ok()) return result.status();
  return std::move(result->summary);
}

}  // namespace

absl::StatusOr<Summary> Train(const TrainRequest& request,
                              const Environment& environment) {
  if (request.following().follow()) return Follow(request, environment);
  FTRL_ASSIGN_OR_RETURN(auto inputs,
                        environment.catalog.FindRows(request.files()));
  return SummaryOf(TrainOn(request, inputs, environment, ReturnModel::kNo));
}

absl::StatusOr<Summary> Tune(const TuneRequest& request,
                             const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(auto inputs,
                        environment.catalog.FindRows(request.files()));
  return SummaryOf(TuneOn(request, inputs, environment, ReturnModel::kNo));
}

absl::StatusOr<Summary> Predict(const PredictRequest& request,
                                const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(auto inputs,
                        environment.catalog.FindRows(request.files()));
  return PredictOn(request, ModelOf(request, environment), std::move(inputs),
                   environment);
}

absl::StatusOr<Summary> Evaluate(const EvalRequest& request,
                                 const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(auto inputs,
                        environment.catalog.FindRows(request.files()));
  return EvaluateOn(request, ModelOf(request, environment), std::move(inputs),
                    environment);
}

absl::StatusOr<Summary> Check(const CheckRequest& request,
                              const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(auto inputs,
                        environment.catalog.FindRows(request.files()));
  return CheckOn(request, ModelOf(request, environment), std::move(inputs),
                 environment);
}

absl::StatusOr<Summary> Inspect(const InspectRequest& request,
                                const Environment& environment) {
  std::vector<InputPath> inputs;
  if (!request.files().empty()) {
    FTRL_ASSIGN_OR_RETURN(inputs,
                          environment.catalog.FindRows(request.files()));
  }
  return InspectOn(request, ModelOf(request, environment), std::move(inputs),
                   environment);
}

absl::StatusOr<Summary> Export(const ExportRequest& request,
                               const Environment& environment) {
  return ExportOn(request, ModelOf(request, environment), environment);
}

absl::StatusOr<Summary> Pack(const PackRequest& request,
                             const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(auto inputs,
                        environment.catalog.FindRows(request.files()));
  return PackOn(request, std::move(inputs), environment);
}

}  // namespace ftrl
