// The `eval` command, which measures a model on labeled rows.

#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/copies.h"
#include "io/formats/format_table.h"
#include "trainer/core.h"
#include "trainer/metrics/metrics.h"
#include "trainer/metrics/ranking.h"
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

  absl::Status Add(const RowBatch& batch, const Margin* margins,
                   RowRange range) {
    const Row* const rows = batch.rows.data();
    metrics.Add(rows, margins, range);
    if (by_time) timeline.Add(rows, batch.times, margins, range);
    for (size_t k = 0; k < slicers.size(); ++k)
      slicers[k].Add(rows, margins, batch.keys[k], range);
    if (!ranker) return absl::OkStatus();
    groups.Clear();
    AppendGroups(batch.keys[slicers.size()], range, groups);
    return ranker->Add(rows, margins, groups.data(), range);
  }

  ReportedModel ForReport(const std::string& name, const Scorer& scorer) const {
    return ReportedModel::Of(name, scorer, &metrics, &timeline);
  }

  const double negative_weight;
  const bool by_time;
  Metrics metrics;
  Timeline timeline;
  std::vector<Slicer> slicers;
  std::optional<GroupRanker> ranker;
  Buffer<uint64_t> groups;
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
      for (ModelMetrics* model : {&own_, &of_baseline_})
        model->ranker.emplace(own_.negative_weight, request.at());
    }
  }

  const std::vector<std::string>& keys() const { return keys_; }
  const Metrics& metrics() const { return own_.metrics; }

  absl::Status Add(const StreamItem& item) {
    absl::Status status;
    if (baseline_ != nullptr) {
      FTRL_RETURN_IF_ERROR(
          baseline_->Add(item, [&](RowRange range, const Margin* margins) {
            status.Update(of_baseline_.Add(item.batch->rows, margins, range));
          }));
    }
    if (item.kind != StreamItem::Kind::kRows || !status.ok()) return status;
    return own_.Add(item.batch->rows, item.batch->scores.margins.data(),
                    item.range);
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
    if (baseline_ != nullptr) {
      FTRL_ASSIGN_OR_RETURN(summary.comparison,
                            baseline_->Finish(of_baseline_.metrics.quality()));
    }
    if (!own_.ranker || !of_baseline_.ranker) return absl::OkStatus();
    const std::vector<GroupScore> scores = own_.ranker->Finish();
    if (!scores.empty() || request_.has_group())
      summary.grouping = own_.ranker->MeansOf(scores);
    warn_if_empty(scores.empty() && request_.has_group(), keys_.back());
    if (!summary.comparison) return absl::OkStatus();
    const std::vector<GroupScore> others = of_baseline_.ranker->Finish();
    if (summary.grouping)
      summary.comparison->grouping = of_baseline_.ranker->MeansOf(others);
    if (NeedsGroups(request_.metric()))
      summary.comparison->of_metric =
          CompareGroups(request_.metric(), scores, others);
    return absl::OkStatus();
  }

  absl::Status CheckGroupFlags() const {
    if (request_.at() == 0) return UsageError("--at must be above 0");
    if (own_.ranker || !(request_.has_at() || NeedsGroups(request_.metric())))
      return absl::OkStatus();
    return UsageError(
        "--at, and any --metric that is computed by group, need --group COL");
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
    return UsageError("--top needs --by, and must be above 0");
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
  FTRL_RETURN_IF_ERROR(evaluation.CheckGroupFlags());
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
