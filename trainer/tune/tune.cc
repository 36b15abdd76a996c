#include "trainer/tune/tune.h"

#include <algorithm>
#include <utility>

#include "io/base/status_macros.h"
#include "io/files/output_file.h"
#include "io/formats/copies.h"
#include "trainer/metrics/ranking.h"
#include "trainer/tune/grid.h"

namespace ftrl {
namespace {

absl::Status CheckTuneRequest(const TuneRequest& request) {
  if (request.settings().has_half_life_seconds() &&
      !request.half_life().empty())
    return UsageError(
        "--half-life takes either a list of numbers of rows, or a single time "
        "such as 7d");
  if (request.has_group() != NeedsGroups(request.metric()))
    return UsageError(
        "--group COL and --metric group-auc or group-ndcg need each other; "
        "give both or neither");
  if (request.has_at() &&
      (request.at() == 0 || request.metric() != Metric::GROUP_NDCG))
    return UsageError(
        "--at must be above 0, and applies only to --metric group-ndcg");
  if (request.has_group() && request.input().order() == InputOptions::SHUFFLED)
    return UsageError("--group cannot be combined with --order shuffled");
  return ExpandGrid(request).status();
}

}  // namespace

TrainRequest RequestToTrain(const TuneRequest& request,
                            const TrainConfig& config) {
  TrainRequest training;
  *training.mutable_files() = request.files();
  *training.mutable_input() = config.input;
  *training.mutable_run() = request.run();
  *training.mutable_settings() = config.settings;
  if (request.has_output()) training.set_output(request.output());
  if (request.has_report()) training.set_report(request.report());
  if (request.has_init()) training.set_init(request.init());
  training.set_allow_overlap(request.allow_overlap());
  training.set_recenter(request.recenter());
  training.set_allow_worse(request.allow_worse());
  return training;
}

absl::StatusOr<TrainResult> TuneOn(const TuneRequest& given,
                                   const std::vector<InputPath>& inputs,
                                   const Environment& environment,
                                   ReturnModel returns) {
  const TrainOptions options = {returns, "Tuning"};
  WarningLog log(environment);
  FTRL_RETURN_IF_ERROR(CheckTuneRequest(given));
  TuneRequest request = given;
  // A shuffle does not keep the groups.
  if (NeedsGroups(request.metric()))
    request.mutable_input()->set_order(InputOptions::GIVEN);
  if (!request.allow_overlap()) FTRL_RETURN_IF_ERROR(CheckNoCopies(inputs));
  FTRL_RETURN_IF_ERROR(
      CheckOutputs(request, inputs, {{"--init", request.init()}}));
  FTRL_ASSIGN_OR_RETURN(
      const auto config,
      OutputFile::Create(environment.disk, request.has_write_config()
                                               ? request.write_config()
                                               : "/dev/null"));
  FTRL_ASSIGN_OR_RETURN(const BaseModel base, BaseModel::Of(request));

  Defaults defaults;
  std::vector<InputPath> recorded = inputs;
  if (!request.has_init()) {
    if (request.automatic())
      FTRL_RETURN_IF_ERROR(CheckRereadable(inputs, "--auto"));
    TrainConfig given = {request.input(), request.settings()};
    for (const Axis& axis : kAxes) {
      if (!(request.*axis.list)().empty())
        axis.set(given.settings, std::ranges::max((request.*axis.list)()));
    }
    using Purpose = DefaultsRequest::Purpose;
    StartRecording(recorded, false);
    FTRL_ASSIGN_OR_RETURN(
        defaults, ChooseDefaults(
                      {request.automatic() ? Purpose::kSearch : Purpose::kTrain,
                       given,
                       request.run(),
                       {request.files().begin(), request.files().end()}},
                      recorded, log.environment()));
    StopRecording(recorded);
    NoteChoices({defaults.chosen.input, {}}, log);
  }
  const auto tune = request.automatic() ? TuneAutomatically : TuneGrid;
  FTRL_ASSIGN_OR_RETURN(TrainResult result,
                        tune(base.WithDefaults(request), base, defaults,
                             recorded, options, log.environment()));
  FTRL_RETURN_IF_ERROR(config->Append(ConfigText(result.summary.chosen_flags)));
  FTRL_RETURN_IF_ERROR(config->Commit());
  return result;
}

}  // namespace ftrl
