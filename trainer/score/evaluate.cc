// The `eval` command, which measures a model on labeled rows.

#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/copies.h"
#include "io/formats/format_table.h"
#include "trainer/core.h"
#include "trainer/metrics/metrics.h"
#include "trainer/metrics/slices.h"
#include "trainer/profile/fit_monitor.h"
#include "trainer/report/report_page.h"
#include "trainer/score/baseline.h"
#include "trainer/stream/minute_counter.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

// The metrics that are computed for both the model and the baseline.
struct ModelMetrics {
  explicit ModelMetrics(const EvalRequest& request)
      : negative_weight(1 / request.input().presampled_negatives()),
        by_time(request.has_report()),
        metrics(negative_weight),
        timeline(negative_weight) {
    for (int k = 0; k < request.by_size(); ++k)
      slicers.emplace_back(negative_weight);
  }

  void Add(const RowBatch& batch, const Margin* margins, RowRange range) {
    const Row* const rows = batch.rows.data();
    metrics.Add(rows, margins, range);
    if (by_time) timeline.Add(rows, batch.times, margins, range);
    for (size_t k = 0; k < slicers.size(); ++k)
      slicers[k].Add(rows, margins, batch.keys[k], range);
  }

  ReportedModel ForReport(const std::string& name, const Scorer& scorer) const {
    return ReportedModel::Of(name, scorer, &metrics, &timeline);
  }

  const double negative_weight;
  const bool by_time;
  Metrics metrics;
  Timeline timeline;
  std::vector<Slicer> slicers;
};

// Accumulates everything that `eval` reports from the items of a scored stream.
class Evaluation {
 public:
  // `baseline` may be null. All arguments must outlive this object.
  Evaluation(const EvalRequest& request, const Scorer& scorer,
             Baseline* baseline)
      : request_(request),
        scorer_(scorer),
        baseline_(baseline),
        own_(request),
        of_baseline_(request),
        keys_(request.by().begin(), request.by().end()) {
    const Dialect& asked = request.input().dialect();
    const Format format =
        (asked.has_format() ? asked : scorer.schema().dialect()).format();
    if (request.has_group() || InfoOf(format).has_groups) {
      keys_.push_back(request.has_group() ? request.group() : "qid");
      groups_.emplace(own_.negative_weight);
    }
  }

  const std::vector<std::string>& keys() const { return keys_; }
  const Metrics& metrics() const { return own_.metrics; }

  absl::Status Add(const StreamItem& item) {
    if (baseline_ != nullptr) {
      FTRL_RETURN_IF_ERROR(
          baseline_->Add(item, [&](RowRange range, const Margin* margins) {
            of_baseline_.Add(item.batch->rows, margins, range);
          }));
    }
    if (item.kind != StreamItem::Kind::kRows) return absl::OkStatus();
    const RowBatch& batch = item.batch->rows;
    const Margin* const margins = item.batch->scores.margins.data();
    own_.Add(batch, margins, item.range);
    return groups_ ? groups_->Add(batch.rows.data(), margins,
                                  batch.keys[own_.slicers.size()], item.range)
                   : absl::OkStatus();
  }

  absl::Status Finish(Summary& summary, Observer& observer) {
    const auto warn_if_empty = [&](bool empty, const std::string& key) {
      if (empty)
        observer.Warn(absl::StrCat("no row has a value for ", Quoted(key)));
    };
    for (size_t k = 0; k < own_.slicers.size(); ++k) {
      Slicing& slicing = summary.slicings.emplace_back(
          own_.slicers[k].Finish(keys_[k], request_.top()));
      AddBaseline(of_baseline_.slicers[k].Finish(keys_[k], request_.top()),
                  slicing);
      warn_if_empty(slicing.slices[0].value.empty() &&
                        slicing.slices[0].rows == summary.rows,
                    keys_[k]);
    }
    if (groups_) {
      const Grouping grouping = groups_->Finish();
      if (grouping.groups > 0 || request_.has_group())
        summary.grouping = grouping;
      warn_if_empty(grouping.groups == 0 && request_.has_group(), keys_.back());
    }
    if (baseline_ == nullptr) return absl::OkStatus();
    FTRL_ASSIGN_OR_RETURN(summary.comparison,
                          baseline_->Finish(of_baseline_.metrics.quality()));
    return absl::OkStatus();
  }

  std::vector<ReportedModel> Models() const {
    std::vector models = {own_.ForReport(request_.model(), scorer_)};
    if (baseline_ != nullptr)
      models.push_back(
          of_baseline_.ForReport(request_.baseline(), baseline_->scorer()));
    return models;
  }

 private:
  const EvalRequest& request_;
  const Scorer& scorer_;
  Baseline* const baseline_;
  ModelMetrics own_;
  ModelMetrics of_baseline_;
  // The columns of --by, followed by the group column if there is one.
  std::vector<std::string> keys_;
  std::optional<GroupAuc> groups_;
};

}  // namespace

absl::StatusOr<Summary> EvaluateOn(const EvalRequest& request,
                                   GetScorer get_scorer,
                                   std::vector<InputPath> inputs,
                                   const Environment& environment) {
  const Stopwatch watch;
  WarningLog log(environment);
  FTRL_RETURN_IF_ERROR(CheckGateOptions(request));
  if (request.has_top() && (request.by().empty() || request.top() == 0))
    return UsageError("--top goes with --by, and is above 0");
  if (!request.allow_overlap()) FTRL_RETURN_IF_ERROR(CheckNoCopies(inputs));
  FTRL_RETURN_IF_ERROR(CheckOutputs(
      request, inputs,
      {{"the model", request.model()}, {"--baseline", request.baseline()}}));
  FTRL_ASSIGN_OR_RETURN(ReportFile report,
                        ReportFile::Create(environment.disk, request.report()));
  FTRL_ASSIGN_OR_RETURN(const Scorer scorer, get_scorer(ModelNeeds::kWeights));
  std::unique_ptr<Baseline> baseline;
  if (request.has_baseline()) {
    FTRL_ASSIGN_OR_RETURN(baseline,
                          Baseline::Open(request, inputs, log.environment()));
  }

  Evaluation evaluation(request, scorer, baseline.get());
  StreamOptions options = StreamOptionsOf(request);
  options.input.keys = evaluation.keys();
  options.worker.parse.times =
      FindRole(scorer.schema(), Column::TIME) != nullptr;
  const std::shared_ptr<FitMonitor> monitor = MonitorOf(scorer);
  options.listener = monitor;
  FTRL_ASSIGN_OR_RETURN(const auto stream,
                        OpenScored(scorer, std::move(inputs),
                                   std::move(options), log, environment.stop));
  MinuteCounter minutes(scorer.header().minutes(), "the model",
                        stream->reader().inputs());
  WarnIfTimesAreUnread(scorer.header().minutes(), stream->reader().schema(),
                       log);
  const auto take = [&](const StreamItem& item) {
    stream->ShowProgress(QualityOf(evaluation.metrics().sums()).log_loss);
    if (item.kind == StreamItem::Kind::kRows)
      FTRL_RETURN_IF_ERROR(minutes.Add(*item.batch, item.range));
    return evaluation.Add(item);
  };
  FTRL_ASSIGN_OR_RETURN(
      Summary summary,
      DrainScored(*stream, scorer, log, take,
                  {"metrics", "--by, --group and --baseline add to them"}));
  if (summary.rows == 0) return stream->NoRowsTo("evaluate");
  std::vector<Misfit> misfits = monitor->Finish();
  if (std::optional<Misfit> rate = JudgeClickRate(
          scorer.header().counts(), evaluation.metrics().sums(), true))
    misfits.push_back(*std::move(rate));
  FTRL_RETURN_IF_ERROR(ActOnMisfits(misfits, stream->reader().inputs(),
                                    request.run(), log.environment()));

  evaluation.metrics().Summarize(stream->reader().schema(), summary);
  Summarize(scorer.header().footer(), summary);
  FTRL_RETURN_IF_ERROR(evaluation.Finish(summary, log));
  minutes.EndFile();
  ApplyGates(request, {minutes.overlap(), baseline ? baseline->overlap() : ""},
             log, summary);
  summary.seconds = watch.Seconds();
  FTRL_RETURN_IF_ERROR(report.Write({"Evaluation", stream->reader(), summary,
                                     log.warnings(), evaluation.Models()}));
  return summary;
}

}  // namespace ftrl
