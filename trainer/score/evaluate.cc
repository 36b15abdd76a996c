#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "trainer/commands.h"
#include "trainer/metrics/slices.h"
#include "trainer/report/report_page.h"
#include "trainer/score/baseline.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

class Evaluation {
 public:
  Evaluation(const EvalRequest& request, const Scorer& scorer)
      : request_(request),
        negative_weight_(1 / request.input().presampled_negatives()),
        meter_(negative_weight_),
        keys_(request.by().begin(), request.by().end()) {
    for (int k = 0; k < request.by_size(); ++k)
      slicers_.emplace_back(negative_weight_);
    const Dialect& asked = request.input().dialect();
    const Format format =
        (asked.has_format() ? asked : scorer.schema().dialect()).format();
    if (request.has_group() || InfoOf(format).has_groups) {
      keys_.push_back(request.has_group() ? request.group() : "qid");
      groups_.emplace(negative_weight_);
    }
  }

  const std::vector<std::string>& keys() const { return keys_; }
  const Meter& meter() const { return meter_; }

  absl::Status Add(const Batch& batch, RowRange range) {
    const Row* const rows = batch.rows.rows.data();
    const Margin* const margins = batch.scores.margins.data();
    meter_.Add(rows, margins, range);
    for (size_t k = 0; k < slicers_.size(); ++k)
      slicers_[k].Add(rows, margins, batch.rows.keys[k], range);
    return groups_ ? groups_->Add(rows, margins,
                                  batch.rows.keys[slicers_.size()], range)
                   : absl::OkStatus();
  }

  void Finish(Summary& summary, Observer& observer) {
    const auto warn_if_empty = [&](bool empty, const std::string& key) {
      if (empty)
        observer.Warn(absl::StrCat("no row has a value for ", Quoted(key)));
    };
    for (size_t k = 0; k < slicers_.size(); ++k) {
      const Slicing& slicing = summary.slicings.emplace_back(
          slicers_[k].Finish(keys_[k], request_.top()));
      warn_if_empty(slicing.slices[0].value.empty() &&
                        slicing.slices[0].rows == summary.rows,
                    keys_[k]);
    }
    if (!groups_) return;
    const Grouping grouping = groups_->Finish();
    if (grouping.groups > 0 || request_.has_group())
      summary.grouping = grouping;
    warn_if_empty(grouping.groups == 0 && request_.has_group(), keys_.back());
  }

 private:
  const EvalRequest& request_;
  const double negative_weight_;
  Meter meter_;
  std::vector<std::string> keys_;  // Those of the slicers, and then the group.
  std::vector<Slicer> slicers_;
  std::optional<GroupAuc> groups_;
};

}  // namespace

absl::StatusOr<Summary> Evaluate(const EvalRequest& request,
                                 const Environment& environment) {
  const Stopwatch watch;
  FTRL_RETURN_IF_ERROR(CheckGateOptions(request));
  if (request.has_top() && (request.by().empty() || request.top() == 0))
    return UsageError("--top goes with --by, and is above 0");
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs,
                        FindInputs(request.files(), environment));
  FTRL_RETURN_IF_ERROR(CheckOutputsApart(
      OutputsOf(request), inputs,
      {{"the model", request.model()}, {"--baseline", request.baseline()}}));
  FTRL_ASSIGN_OR_RETURN(ReportFile report,
                        ReportFile::Create(environment.disk, request.report()));
  FTRL_ASSIGN_OR_RETURN(const Scorer scorer,
                        ScorerOf(request, environment, ModelNeeds::kWeights));
  std::unique_ptr<Baseline> baseline;
  if (request.has_baseline()) {
    FTRL_ASSIGN_OR_RETURN(baseline,
                          Baseline::Open(request, inputs, environment));
  }

  Evaluation evaluation(request, scorer);
  StreamOptions options = StreamOptionsOf(request, Purpose::kEval);
  options.input.keys = evaluation.keys();
  options.is_known = KnownTo(scorer, request.model());
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      OpenScored(scorer, std::move(inputs), std::move(options),
                 environment.observer, environment.stop));
  const auto take = [&](const Piece& piece) {
    stream->ShowProgress(QualityOf(evaluation.meter().sums()).log_loss);
    if (piece.kind == Piece::Kind::kRows)
      FTRL_RETURN_IF_ERROR(evaluation.Add(*piece.batch, piece.range));
    return baseline ? baseline->Add(piece) : absl::OkStatus();
  };
  FTRL_ASSIGN_OR_RETURN(
      Summary summary,
      DrainScored(*stream, scorer, environment.observer, take,
                  {"metrics", "--by, --group and --baseline add to them"}));
  if (summary.rows == 0) return stream->NoRowsTo("evaluate");

  evaluation.meter().Summarize(stream->reader().schema(), summary);
  Summarize(scorer.header().footer(), summary);
  evaluation.Finish(summary, environment.observer);
  if (baseline) {
    FTRL_ASSIGN_OR_RETURN(summary.comparison, baseline->Finish());
  }
  ApplyGates(request, summary);
  summary.seconds = watch.Seconds();
  FTRL_RETURN_IF_ERROR(report.Write("Evaluation", stream->reader(), summary,
                                    evaluation.meter()));
  return summary;
}

}  // namespace ftrl
