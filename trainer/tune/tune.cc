#include "trainer/tune/tune.h"

#include <utility>

#include "io/base/status_macros.h"
#include "io/files/output_file.h"
#include "io/formats/copies.h"

namespace ftrl {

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
  return training;
}

absl::StatusOr<TrainResult> TuneOn(const TuneRequest& request,
                                   const std::vector<InputPath>& inputs,
                                   const Environment& environment,
                                   ReturnModel returns) {
  const TrainOptions options = {returns, "Tuning"};
  WarningLog log(environment);
  if (!request.allow_overlap()) FTRL_RETURN_IF_ERROR(CheckNoCopies(inputs));
  FTRL_RETURN_IF_ERROR(
      CheckOutputs(request, inputs, {{"--init", request.init()}}));
  FTRL_ASSIGN_OR_RETURN(
      const auto config,
      OutputFile::Create(environment.disk, request.has_write_config()
                                               ? request.write_config()
                                               : "/dev/null"));
  FTRL_ASSIGN_OR_RETURN(const BaseModel base, BaseModel::Of(request));

  const auto tune = request.automatic() ? TuneAutomatically : TuneGrid;
  FTRL_ASSIGN_OR_RETURN(TrainResult result,
                        tune(base.WithDefaults(request), base, inputs, options,
                             log.environment()));
  FTRL_RETURN_IF_ERROR(config->Append(ConfigText(result.summary.chosen_flags)));
  FTRL_RETURN_IF_ERROR(config->Commit());
  return result;
}

}  // namespace ftrl
