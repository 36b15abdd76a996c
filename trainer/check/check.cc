// The command `check`.

#include <deque>
#include <utility>
#include <vector>

#include "io/base/status_macros.h"
#include "io/base/stopwatch.h"
#include "trainer/check/drift.h"
#include "trainer/check/reference_days.h"
#include "trainer/commands.h"
#include "trainer/profile/head_profiler.h"
#include "trainer/report/report_page.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

// So many rows show a date, and whether ids come back.
constexpr uint64_t kHeadRows = 16384;

absl::Status AddGoodRows(const Batch& batch, Profiler& profiler) {
  constexpr size_t kMaxColumns = 10000;
  if (batch.features.field_names.size() > kMaxColumns)
    return DataError("the rows are past the limit of ",
                     Counted(kMaxColumns, "column"), " to check");
  size_t begin = 0;
  for (const auto& [bad_row, fault] : batch.rows.bad_rows)
    profiler.Add(batch, {std::exchange(begin, bad_row + 1), bad_row});
  profiler.Add(batch, {begin, batch.rows.rows.size()});
  return absl::OkStatus();
}

// Reads one day's rows into `day`, and leaves their stream, closed, in
// `stream`.
absl::StatusOr<Summary> ReadDay(const Scorer& scorer,
                                std::vector<InputPath> inputs,
                                StreamOptions options, Observer& observer,
                                const StopFlag& stop, DayProfile& day,
                                std::unique_ptr<RowStream>& stream) {
  day.name = inputs[0].Name();
  const auto head = std::make_shared<HeadProfiler>(kHeadRows);
  // The stream shares these, since its threads outlive an error.
  const auto profilers = std::make_shared<std::deque<Profiler>>();
  options.listener = head;
  options.worker.keeps_features = true;
  options.worker.make_finish = [&scorer, profilers]() -> WorkerOptions::Finish {
    return [profilers,
            own = &profilers->emplace_back(&scorer.weights())](Batch& batch) {
      batch.scores.status = AddGoodRows(batch, *own);
    };
  };
  FTRL_ASSIGN_OR_RETURN(stream, OpenScored(scorer, std::move(inputs),
                                           std::move(options), observer, stop));
  const auto take = [&](const StreamItem& item) {
    stream->ShowProgress(std::nullopt);
    return item.batch == nullptr ? absl::OkStatus() : item.batch->scores.status;
  };
  FTRL_ASSIGN_OR_RETURN(Summary summary,
                        DrainScored(*stream, scorer, observer, take));
  Profiler whole(&scorer.weights());
  for (const Profiler& part : *profilers) whole.Merge(part);
  profilers->clear();
  static_cast<Profile&>(day) = whole.Finish();
  day.TakeTraitsFrom(head->profiler().Finish());
  return summary;
}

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
  DayProfile checked;
  std::unique_ptr<RowStream> stream;
  FTRL_ASSIGN_OR_RETURN(Summary summary,
                        ReadDay(scorer, std::move(inputs), options, log,
                                environment.stop, checked, stream));
  if (summary.rows == 0) return stream->NoRowsTo("check");

  options.input.secondary = true;
  options.input.options.clear_since();
  options.input.options.clear_until();
  WarningsOnly warnings(log);
  bool has_copy = false;
  std::vector<DayProfile> good;
  for (std::vector<InputPath>& files : days) {
    DayProfile profile;
    std::unique_ptr<RowStream> own;
    const absl::StatusOr<Summary> read =
        ReadDay(scorer, std::move(files), options, warnings, environment.stop,
                profile, own);
    FTRL_RETURN_IF_ERROR(Located("--reference", read.status()));
    summary.rows_read += read->rows_read;

    if (profile.HasSameRowsAs(checked)) {
      has_copy = true;
      log.Warn(profile.name +
               " has the very rows that are being checked, so it is left out "
               "of the reference; was a day delivered twice?");
    } else if (profile.rows() > 0) {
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
                    stream->reader(),
                    summary,
                    log.warnings(),
                    {ReportedModel::Of(request.model(), scorer)}}));
  return summary;
}

}  // namespace ftrl
