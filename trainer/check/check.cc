// The command `check`.

#include <utility>
#include <vector>

#include "io/base/status_macros.h"
#include "io/base/stopwatch.h"
#include "trainer/check/day_profile.h"
#include "trainer/check/drift.h"
#include "trainer/check/reference_days.h"
#include "trainer/commands.h"
#include "trainer/report/report_page.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

// One day's rows, on their way to a profile.
struct DayReading {
  explicit DayReading(const Scorer& own) : scorer(own), profiler(own) {}

  absl::StatusOr<Summary> Run(std::vector<InputPath> inputs,
                              StreamOptions options, Observer& observer,
                              const StopFlag& stop) {
    profiler.Attach(options.lane);
    FTRL_ASSIGN_OR_RETURN(
        stream, OpenScored(scorer, std::move(inputs), std::move(options),
                           observer, stop));
    return DrainScored(*stream, scorer, observer, [&](const Piece& piece) {
      stream->ShowProgress(std::nullopt);
      return piece.batch == nullptr ? absl::OkStatus()
                                    : piece.batch->scores.status;
    });
  }

  const Scorer& scorer;
  DayProfiler profiler;
  std::unique_ptr<RowStream> stream;
};

}  // namespace

absl::StatusOr<Summary> Check(const CheckRequest& request,
                              const Environment& environment) {
  const Stopwatch watch;
  WarningLog log(environment);
  if (request.reference().empty())
    return UsageError("check needs --reference FILE, the rows of good days");
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs,
                        FindInputs(request.files(), log.environment()));
  FTRL_RETURN_IF_ERROR(
      CheckOutputs(request, inputs, {{"the model", request.model()}}));
  FTRL_ASSIGN_OR_RETURN(auto days,
                        FindReferenceDays(request, inputs, log.environment()));
  FTRL_ASSIGN_OR_RETURN(ReportFile report,
                        ReportFile::Create(environment.disk, request.report()));
  FTRL_ASSIGN_OR_RETURN(const Scorer scorer,
                        ScorerOf(request, environment, ModelNeeds::kWeights));

  StreamOptions options = StreamOptionsOf(request, Purpose::kPredict);
  options.input.only_describes = true;
  DayReading today(scorer);
  FTRL_ASSIGN_OR_RETURN(Summary summary, today.Run(std::move(inputs), options,
                                                   log, environment.stop));
  if (summary.rows == 0) return today.stream->NoRowsTo("check");

  options.input.secondary = true;
  options.input.options.clear_since();
  options.input.options.clear_until();
  WarningsOnly warnings(log);
  const DayProfile checked = today.profiler.Finish();
  bool has_copy = false;
  std::vector<DayProfile> good;
  for (std::vector<InputPath>& files : days) {
    const std::string name = files[0].Name();
    DayReading day(scorer);
    const absl::StatusOr<Summary> read =
        day.Run(std::move(files), options, warnings, environment.stop);
    FTRL_RETURN_IF_ERROR(Located("--reference", read.status()));
    summary.rows_read += read->rows_read;
    DayProfile profile = day.profiler.Finish();
    profile.name = name;
    if (profile.HasSameRowsAs(checked)) {
      has_copy = true;
      log.Warn(name +
               " has the very rows that are being checked, so it is left out "
               "of the reference; was a day delivered twice?");
    } else if (profile.rows > 0) {
      good.push_back(std::move(profile));
    }
  }
  if (good.empty())
    return DataError("--reference has no rows",
                     has_copy ? " but those that are being checked" : "");
  JudgeDrift(checked, good, log, summary);
  Summarize(scorer.header().footer(), summary);
  summary.limited_by.clear();
  summary.seconds = watch.Seconds();
  FTRL_RETURN_IF_ERROR(
      report.Write({"Check",
                    today.stream->reader(),
                    summary,
                    log.warnings(),
                    {ReportedModel::Of(request.model(), scorer)}}));
  return summary;
}

}  // namespace ftrl
