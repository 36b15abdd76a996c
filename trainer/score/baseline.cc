#include "trainer/score/baseline.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"
#include "trainer/metrics/model_checks.h"

namespace ftrl {
namespace {

absl::Status MismatchError() {
  return DataError(
      "the model and --baseline read different rows or labels from these "
      "files. Give input options, such as --label, that apply to both");
}

}  // namespace

Baseline::Baseline(const EvalRequest& request, Scorer scorer,
                   const Environment& environment)
    : metric_(request.metric()),
      paired_(metric_, 1 / request.input().presampled_negatives()),
      scorer_(std::move(scorer)),
      observer_(environment.observer),
      stop_(environment.stop) {}

absl::StatusOr<std::unique_ptr<Baseline>> Baseline::Open(
    const EvalRequest& request, std::vector<InputPath> inputs,
    const Environment& environment) {
  FTRL_RETURN_IF_ERROR(CheckRereadable(inputs, "--baseline"));
  FTRL_ASSIGN_OR_RETURN(Scorer scorer, environment.catalog.LoadScorer(
                                           request.baseline(), request.run(),
                                           ModelNeeds::kWeights));
  auto baseline =
      absl::WrapUnique(new Baseline(request, std::move(scorer), environment));
  StreamOptions options = StreamOptionsOf(request);
  options.input.secondary = true;
  const ExportHeader& header = baseline->scorer_.header();
  options.worker.parse.times = header.has_minutes();
  auto stream =
      OpenScored(baseline->scorer_, std::move(inputs), std::move(options),
                 baseline->observer_, environment.stop);
  FTRL_RETURN_IF_ERROR(WithContext("--baseline", stream.status()));
  baseline->stream_ = *std::move(stream);
  baseline->minutes_.emplace(header.minutes(), "the baseline",
                             baseline->stream_->reader().inputs());
  return baseline;
}

absl::StatusOr<StreamItem> Baseline::Next(size_t max_rows) {
  while (!stop_) {
    absl::StatusOr<StreamItem> item = stream_->Next(max_rows);
    FTRL_RETURN_IF_ERROR(WithContext("--baseline", item.status()));
    if (item->kind != StreamItem::Kind::kIdle) return item;
  }
  return absl::CancelledError("stopped");
}

absl::Status Baseline::Add(
    const StreamItem& item,
    absl::FunctionRef<void(RowRange, const Margin*)> take) {
  aligned_.Resize(item.range.end);
  for (size_t r = item.range.begin; r < item.range.end;) {
    FTRL_ASSIGN_OR_RETURN(const StreamItem other, Next(item.range.end - r));
    if (other.kind == StreamItem::Kind::kEnd) return MismatchError();
    // A row that either model skips is left out of the comparison.
    if (item.kind != StreamItem::Kind::kRows ||
        other.kind != StreamItem::Kind::kRows) {
      r += other.range.size();
      continue;
    }
    const Row* const rows = &item.batch->rows.rows[r];
    const Margin* const margins =
        &other.batch->scores.margins[other.range.begin];
    FTRL_RETURN_IF_ERROR(minutes_->Add(*other.batch, other.range));
    std::copy_n(margins, other.range.size(), &aligned_[r]);
    take({r, r + other.range.size()}, aligned_.data());
    for (size_t i = 0; i < other.range.size(); ++i, ++r) {
      if (rows[i].label != other.batch->rows.rows[other.range.begin + i].label)
        return MismatchError();
      paired_.Add(rows[i], item.batch->scores.margins[r], margins[i]);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Comparison> Baseline::Finish(const Quality& quality) {
  FTRL_ASSIGN_OR_RETURN(const StreamItem last, Next(1));
  if (last.kind != StreamItem::Kind::kEnd) return MismatchError();
  minutes_->EndFile();
  const Difference log_loss = paired_.LogLossDifference();
  return Comparison{
      quality, log_loss, std::nullopt, metric_,
      metric_ == Metric::AUC ? paired_.AucDifference() : log_loss};
}

absl::Status CheckGateOptions(const EvalRequest& request) {
  if (request.fail_if_worse() && !request.has_baseline())
    return UsageError("--fail-if-worse needs --baseline MODEL");
  if (request.has_tolerance() &&
      !(request.fail_if_worse() && std::isfinite(request.tolerance()))) {
    return UsageError(
        "--tolerance needs --fail-if-worse, and must be a finite number");
  }
  if (request.has_metric() && !request.has_baseline())
    return UsageError("--metric needs --baseline MODEL");
  return CheckCalibrationRange(request.calibration_range());
}

void ApplyGates(const EvalRequest& request,
                const std::vector<std::string>& overlaps, Observer& observer,
                Summary& summary) {
  const auto& range = request.calibration_range();
  if (request.fail_if_worse() || !range.empty()) summary.objections.emplace();
  for (const std::string& overlap : overlaps) {
    if (overlap.empty()) continue;
    const std::string problem =
        overlap + ", so its metrics on those rows are too optimistic";
    if (request.allow_overlap()) {
      observer.Note(problem);
    } else if (summary.objections) {
      summary.objections->push_back(problem +
                                    " (give --allow-overlap to accept that)");
    } else {
      observer.Warn(problem);
    }
  }
  if (!summary.objections) return;
  std::vector<std::string>& objections = *summary.objections;
  if (request.fail_if_worse()) {
    const Comparison& comparison = *summary.comparison;
    const auto [mean, low, high] = comparison.of_metric;
    if (!low || !high) {
      objections.push_back(
          absl::StrCat("there are too few ",
                       NeedsGroups(comparison.metric) ? "groups" : "rows",
                       " to compare with the baseline"));
    } else {
      const bool is_loss = comparison.metric == Metric::LOG_LOSS;
      const double least = is_loss ? *low : -*high;
      if (least > request.tolerance())
        objections.push_back(
            absl::StrFormat("the %s is worse than the baseline's by %.3g to "
                            "%.3g, which exceeds --tolerance %g",
                            MetricTitle(comparison.metric), least,
                            is_loss ? *high : -*low, request.tolerance()));
    }
  }
  if (std::string objection = ObjectionToCalibration(*summary.quality, range);
      !objection.empty())
    objections.push_back(std::move(objection));
}

}  // namespace ftrl
