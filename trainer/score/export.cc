// The `export` command, which writes a model's weights for serving, and can
// calibrate it first.

#include <algorithm>
#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/compress.h"
#include "io/formats/copies.h"
#include "trainer/core.h"
#include "trainer/metrics/calibration_fit.h"
#include "trainer/metrics/metrics.h"
#include "trainer/profile/fit_monitor.h"
#include "trainer/stream/minute_counter.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

// Scores the rows of --calibrate, and returns their summary with the fitted
// `calibration_map`.
absl::StatusOr<Summary> Calibrate(const ExportRequest& request,
                                  const Scorer& scorer,
                                  const Environment& environment) {
  constexpr uint64_t kFewRowsOfClass = 100;
  Observer& observer = environment.observer;
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs,
                        environment.catalog.FindRows(request.calibrate()));
  FTRL_RETURN_IF_ERROR(CheckNoCopies(inputs));
  FTRL_RETURN_IF_ERROR(CheckOutputsApart(OutputsOf(request), inputs));
  StreamOptions options = StreamOptionsOf(request);
  options.worker.parse.times = scorer.header().has_minutes();
  const std::shared_ptr<FitMonitor> monitor = MonitorOf(scorer);
  options.listener = monitor;
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      OpenScored(scorer, std::move(inputs), std::move(options), observer,
                 environment.stop));
  Metrics metrics(1 / request.input().presampled_negatives());
  MinuteCounter minutes(scorer.header().minutes(), "the model",
                        stream->reader().inputs());
  const auto take = [&](const StreamItem& item) {
    stream->ShowProgress(QualityOf(metrics.sums()).log_loss);
    if (item.kind != StreamItem::Kind::kRows) return absl::OkStatus();
    metrics.Add(item.batch->rows.rows.data(), item.batch->scores.margins.data(),
                item.range);
    return minutes.Add(*item.batch, item.range);
  };
  FTRL_ASSIGN_OR_RETURN(Summary summary,
                        DrainScored(*stream, scorer, observer, take));
  if (summary.rows == 0) return stream->NoRowsTo("calibrate on");
  FTRL_RETURN_IF_ERROR(ActOnMisfits(monitor->Finish(),
                                    stream->reader().inputs(), request.run(),
                                    environment));
  metrics.Summarize(stream->reader().schema(), summary);
  summary.uncalibrated = std::exchange(summary.quality, std::nullopt);
  if (!summary.uncalibrated->normalized_entropy)
    return DataError("--calibrate needs both positive and negative rows");
  minutes.EndFile();
  if (!minutes.overlap().empty())
    observer.Warn(minutes.overlap() +
                  ", so a calibration fitted there may not hold for new rows");
  const uint64_t rarer =
      std::min(*summary.positives,
               summary.impressions.value_or(summary.rows) - *summary.positives);
  if (rarer < kFewRowsOfClass)
    observer.Warn(
        absl::StrCat("--calibrate has only ", Counted(rarer, "row"),
                     " of one class, so the calibration may be off by more "
                     "than 10% by chance. Give it more rows"));
  summary.calibration_map = FitCalibration(metrics);
  summary.limited_by.clear();
  return summary;
}

}  // namespace

absl::StatusOr<Summary> ExportOn(const ExportRequest& request,
                                 GetScorer get_scorer,
                                 const Environment& environment) {
  const Stopwatch watch;
  FTRL_RETURN_IF_ERROR(
      CheckOutputs(request, {}, {{"the model", request.model()}}));
  FTRL_ASSIGN_OR_RETURN(const auto output,
                        OutputFile::Create(environment.disk, request.output()));
  FTRL_ASSIGN_OR_RETURN(Scorer scorer, get_scorer(ModelNeeds::kWeights));
  Summary summary;
  summary.reads_rows = false;
  if (request.calibrate().empty()) {
    WarnOfUnusedInputFlags(request.input(), "--calibrate",
                           environment.observer);
  } else {
    if (scorer.header().has_calibration())
      environment.observer.Note(
          "the new calibration replaces the old one, and the figures before "
          "calibration are for the model without either");
    FTRL_ASSIGN_OR_RETURN(
        summary, Calibrate(request, scorer.WithCalibration({}), environment));
    scorer = scorer.WithCalibration(*summary.calibration_map);
  }
  CompressingSink sink(request.output(), *output);
  FTRL_ASSIGN_OR_RETURN(const ModelFooter footer,
                        scorer.Export({request.half(), request.text()}, sink));
  if (environment.stop) return absl::CancelledError("stopped");
  FTRL_RETURN_IF_ERROR(output->Commit());
  Summarize(footer, summary);
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
