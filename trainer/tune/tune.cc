#include "io/base/status_macros.h"
#include "io/files/output_file.h"
#include "io/formats/copies.h"
#include "trainer/commands.h"
#include "trainer/tune/auto_tuning.h"
#include "trainer/tune/grid_tuning.h"
#include "trainer/tune/train_config.h"

namespace ftrl {

absl::StatusOr<Summary> Tune(const TuneRequest& request,
                             const Environment& environment) {
  WarningLog log(environment);
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs,
                        FindInputs(request.files(), log.environment()));
  if (!request.allow_overlap()) FTRL_RETURN_IF_ERROR(CheckNoCopies(inputs));
  FTRL_RETURN_IF_ERROR(
      CheckOutputs(request, inputs, {{"--init", request.init()}}));
  FTRL_ASSIGN_OR_RETURN(
      const auto config,
      OutputFile::Create(environment.disk, request.has_write_config()
                                               ? request.write_config()
                                               : "/dev/null"));
  FTRL_ASSIGN_OR_RETURN(const BaseModel base, BaseModel::Of(request));
  FTRL_ASSIGN_OR_RETURN(
      Summary summary,
      (request.automatic() ? TuneAutomatically : TuneGrid)(
          base.Completed(request), base, std::move(inputs), log));
  FTRL_RETURN_IF_ERROR(config->Append(ConfigText(summary.chosen_flags)));
  FTRL_RETURN_IF_ERROR(config->Commit());
  return summary;
}

}  // namespace ftrl
