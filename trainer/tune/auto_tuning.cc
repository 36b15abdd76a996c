#include <algorithm>
#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/output_file.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"
#include "trainer/train/train.h"
#include "trainer/tune/grid.h"
#include "trainer/tune/searcher.h"
#include "trainer/tune/tune.h"

namespace ftrl {
namespace {

// Finds the errors that would otherwise show only after the long search.
absl::Status CheckAutoRequest(const TuneRequest& request,
                              const std::vector<InputPath>& inputs,
                              const Environment& environment) {
  FTRL_RETURN_IF_ERROR(ExpandGrid(request).status());
  FTRL_RETURN_IF_ERROR(CheckSettings(request.settings()));
  FTRL_RETURN_IF_ERROR(CheckRereadable(inputs, "--auto"));
  for (const std::string& path : {request.output(), request.report()}) {
    if (!path.empty() && !IsStream(path))
      FTRL_RETURN_IF_ERROR(OutputFile::Create(environment.disk, path).status());
  }
  // The search's tables are smaller than those that the user may ask for.
  return request.settings().has_bits() || request.settings().has_factors()
             ? Model::Create(request.settings()).status()
             : absl::OkStatus();
}

}  // namespace

absl::StatusOr<TrainResult> TuneAutomatically(
    const TuneRequest& request, const BaseModel& base,
    const std::vector<InputPath>& inputs, const TrainOptions& options,
    const Environment& environment) {
  FTRL_RETURN_IF_ERROR(CheckAutoRequest(request, inputs, environment));
  FTRL_ASSIGN_OR_RETURN(const Sample sample,
                        Sample::Take(request, base, inputs, environment));
  FTRL_RETURN_IF_ERROR(CheckFactorFields(request.settings(), sample.schema));
  Search search;
  FTRL_ASSIGN_OR_RETURN(TrainConfig config,
                        Searcher(request, sample, environment).Run(search));
  config.settings = base.WithExplicitResets(config.settings);
  search.seconds = options.watch.Seconds();

  bool is_too_large = false;
  TrainOptions reviewed = options;
  reviewed.review = [&](Summary& summary) {
    summary.search = search;
    summary.chosen_flags = ArgumentsOf(config, request);
    const uint64_t size = summary.nonzero_weights.value_or(0);
    is_too_large = request.has_max_nonzero() && size > request.max_nonzero();
    return is_too_large
               ? DataError("the model has ", Counted(size, "nonzero weight"),
                           ", past --max-nonzero ", request.max_nonzero())
               : absl::OkStatus();
  };
  // The whole input gives more weights than the sample did, so raise --l1 until
  // the model is within --max-nonzero.
  const std::vector<double> penalties = L1Axis(request).values;
  while (true) {
    environment.observer.Note("learning all the rows");
    absl::StatusOr<TrainResult> result = RunTraining(
        RequestToTrain(request, config), inputs, reviewed, environment);
    const auto higher =
        std::ranges::upper_bound(penalties, config.settings.l1());
    if (!std::exchange(is_too_large, false) || higher == penalties.end() ||
        IsStream(request.output()))
      return result;
    environment.observer.Note(
        absl::StrCat(result.status().message(), "; trying --l1 ", *higher));
    config.settings.set_l1(*higher);
  }
}

}  // namespace ftrl
