#include <algorithm>
#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/output_file.h"
#include "model/rules/settings.h"
#include "trainer/defaults/leak_handling.h"
#include "trainer/profile/traits.h"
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

// Returns whether some column comes in runs, or the label does. If not,
// there is no need for a pass to test their order.
bool MayBeGrouped(const Profile& sample) {
  return sample.AreLabelsGrouped() ||
         std::ranges::any_of(sample.columns, [](const auto& entry) {
           return ComesInRuns(entry.second);
         });
}

// Learns the rows once with the defaults, since trials on grouped rows would
// choose the settings that forget fastest.
absl::StatusOr<bool> AreRowsGrouped(const TuneRequest& request,
                                    const Defaults& defaults,
                                    const std::vector<InputPath>& inputs,
                                    const Environment& environment) {
  TrainConfig config =
      defaults.AppliedTo({request.input(), request.settings()});
  config.settings.set_factors(0);
  config.settings.set_passes(1);
  config.input.set_infer(false);
  TrainRequest trial = RequestToTrain(request, config);
  trial.clear_output();
  trial.clear_report();
  bool are_grouped = false;
  Observer silent;
  absl::Status status =
      RunTraining(
          trial, inputs,
          {.returns = ReturnModel::kNo, .are_rows_grouped = &are_grouped},
          {silent, environment.stop, environment.disk, environment.catalog})
          .status();
  if (absl::IsCancelled(status)) return status;
  return are_grouped;
}

}  // namespace

absl::StatusOr<TrainResult> TuneAutomatically(
    const TuneRequest& request, const BaseModel& base,
    const Defaults& first_defaults, const std::vector<InputPath>& inputs,
    const TrainOptions& options, const Environment& environment) {
  FTRL_RETURN_IF_ERROR(CheckAutoRequest(request, inputs, environment));
  Defaults defaults = first_defaults;
  // The sample is read with the user's roles, so that it has every cell's text.
  TuneRequest given = request;
  given.mutable_settings()->MergeFrom(defaults.chosen.settings);
  *given.mutable_settings()->mutable_factor_fields() =
      request.settings().factor_fields();
  const auto take_sample = [&] {
    TuneRequest own = given;
    InputOptions& input = *own.mutable_input();
    input.mutable_dialect()->MergeFrom(defaults.chosen.input.dialect());
    input.mutable_ignore()->MergeFrom(defaults.chosen.input.ignore());
    if (defaults.chosen.input.has_order())
      input.set_order(defaults.chosen.input.order());
    // Other flags may need the time, or name its parts.
    if (defaults.chosen.input.has_time() &&
        (input.has_since() || input.has_until() || !input.cross().empty() ||
         !input.history().empty())) {
      input.set_time(defaults.chosen.input.time());
      input.add_lenient(input.time());
    }
    return Sample::Take(own, base, defaults, inputs, environment);
  };
  FTRL_ASSIGN_OR_RETURN(Sample sample, take_sample());
  if (!request.has_init() &&
      MayChooseOrder({request.input(), request.settings()}) &&
      !sample.shuffle && MayBeGrouped(sample.profile)) {
    FTRL_ASSIGN_OR_RETURN(
        const bool are_grouped,
        AreRowsGrouped(request, defaults, inputs, environment));
    if (are_grouped) {
      environment.observer.Note(
          "the rows are grouped, as by label or by item, so they are searched "
          "and learned with --order shuffled");
      defaults.chosen.input.set_order(InputOptions::SHUFFLED);
      FTRL_ASSIGN_OR_RETURN(sample, take_sample());
    }
  }
  if (sample.shuffled)
    LeaveOutLeaks(sample.shuffled->leaks, defaults.chosen.input,
                  environment.observer);
  FTRL_RETURN_IF_ERROR(CheckFactorFields(request.settings(), sample.schema));
  Search search;
  FTRL_ASSIGN_OR_RETURN(
      TrainConfig config,
      Searcher(given, defaults, sample, environment).Run(search));
  sample = {};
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
                           ", which is more than --max-nonzero ",
                           request.max_nonzero())
               : absl::OkStatus();
  };
  // The whole input gives more weights than the sample did, so raise --l1 until
  // the model is within --max-nonzero.
  const std::vector<double> penalties = L1Axis(request).values;
  while (true) {
    environment.observer.Note("training the chosen model on all the rows");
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
