#include "io/status_macros.h"
#include "trainer/commands.h"
#include "trainer/scoring.h"

namespace ftrl {

absl::StatusOr<Summary> Export(const ExportRequest& request,
                               const Environment& environment) {
  const Stopwatch watch;
  FTRL_RETURN_IF_ERROR(CheckOutputsApart({{"-o", request.output()}}, {},
                                         {{"the model", request.model()}}));
  FTRL_ASSIGN_OR_RETURN(const auto output,
                        OutputFile::Create(environment.disk, request.output()));
  FTRL_ASSIGN_OR_RETURN(const Scorer scorer, ScorerOf(request, environment));
  FTRL_RETURN_IF_ERROR(
      scorer.Export({request.half(), request.text()}, *output));
  if (environment.stop) return absl::CancelledError("stopped");
  FTRL_RETURN_IF_ERROR(output->Commit());
  Summary summary;
  summary.reads_rows = false;
  Summarize(scorer.header().footer(), summary);
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
