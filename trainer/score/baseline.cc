#include "trainer/score/baseline.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"

namespace ftrl {
namespace {

absl::Status MismatchError() {
  return DataError(
      "the model and --baseline read other rows or labels from these files; "
      "give the flags for input that both need");
}

}  // namespace

Baseline::Baseline(const EvalRequest& request, Scorer scorer,
                   const Environment& environment)
    : negative_weight_(1 / request.input().presampled_negatives()),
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
      AddDifference(rows[i], item.batch->scores.margins[r], margins[i]);
    }
  }
  return absl::OkStatus();
}

void Baseline::AddDifference(const Row& row, Margin own, Margin baseline) {
  for (const float label : {0.0F, 1.0F}) {
    const double count =
        double{row.impressions} * (label == 1 ? row.label : 1 - row.label);
    const double c = row.weight * (label == 1 ? 1 : negative_weight_);
    if (count * c == 0) continue;
    const double d = double{LogLoss(own, label)} - LogLoss(baseline, label);
    count_ += count;
    sum_c_ += count * c;
    sum_cd_ += count * c * d;
    sum_cc_ += count * c * c;
    sum_ccd_ += count * c * c * d;
    sum_ccdd_ += count * c * c * d * d;
  }
}

absl::StatusOr<Comparison> Baseline::Finish(const Quality& quality) {
  FTRL_ASSIGN_OR_RETURN(const StreamItem last, Next(1));
  if (last.kind != StreamItem::Kind::kEnd) return MismatchError();
  minutes_->EndFile();
  Comparison comparison = {quality, {}, {}, {}};
  if (sum_c_ == 0) return comparison;
  const double mean = sum_cd_ / sum_c_;
  comparison.difference = mean;
  if (count_ < 1.5) return comparison;
  // This is the 95% normal interval for a weighted mean of paired differences.
  const double squares = sum_ccdd_ - mean * (2 * sum_ccd_ - mean * sum_cc_);
  const double half_width =
      1.959964 * std::sqrt(std::max(squares, 0.0) * count_ / (count_ - 1)) /
      sum_c_;
  comparison.low = mean - half_width;
  comparison.high = mean + half_width;
  return comparison;
}

absl::Status CheckGateOptions(const EvalRequest& request) {
  if (request.fail_if_worse() && !request.has_baseline())
    return UsageError("--fail-if-worse needs --baseline MODEL");
  if (request.has_tolerance() &&
      !(request.fail_if_worse() && std::isfinite(request.tolerance()))) {
    return UsageError("--tolerance is a finite number, for --fail-if-worse");
  }
  const auto& range = request.calibration_range();
  if (!range.empty() && !(range.size() == 2 && range[0] <= range[1])) {
    return UsageError("--calibration-range is LO,HI, such as 0.9,1.1");
  }
  return absl::OkStatus();
}

void ApplyGates(const EvalRequest& request,
                const std::vector<std::string>& overlaps, Observer& observer,
                Summary& summary) {
  const auto& range = request.calibration_range();
  if (request.fail_if_worse() || !range.empty()) summary.objections.emplace();
  for (const std::string& overlap : overlaps) {
    if (overlap.empty()) continue;
    const std::string problem = overlap + ", so its results there are too good";
    if (request.allow_overlap()) {
      observer.Note(problem);
    } else if (summary.objections) {
      summary.objections->push_back(problem +
                                    " (--allow-overlap lets that pass)");
    } else {
      observer.Warn(problem);
    }
  }
  if (!summary.objections) return;
  std::vector<std::string>& objections = *summary.objections;
  if (request.fail_if_worse()) {
    const Comparison& comparison = *summary.comparison;
    if (!comparison.low) {
      objections.emplace_back(
          "there are too few rows to compare with the baseline");
    } else if (*comparison.low > request.tolerance()) {
      objections.push_back(absl::StrFormat(
          "the log loss is worse than the baseline's by %.3g to %.3g, past "
          "--tolerance %g",
          *comparison.low, *comparison.high, request.tolerance()));
    }
  }
  if (range.empty()) return;
  const std::optional<double> calibration = summary.quality->calibration;
  if (!calibration) {
    objections.emplace_back(
        "calibration is undefined, since no row is a click");
  } else if (*calibration < range[0] || *calibration > range[1]) {
    objections.push_back(absl::StrFormat(
        "calibration is %.5g, outside --calibration-range %g,%g", *calibration,
        range[0], range[1]));
  }
}

}  // namespace ftrl
