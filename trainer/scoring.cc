#include "trainer/scoring.h"

#include <utility>

#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {

absl::StatusOr<std::unique_ptr<RowStream>> OpenScored(
    const Scorer& scorer, std::vector<InputPath> inputs, StreamOptions options,
    const Environment& environment) {
  options.input.stored = scorer.schema();
  options.lane.bits = scorer.bits();
  options.lane.renumber = [&scorer](FeatureRows& features) {
    scorer.Renumber(features);
  };
  options.lane.finish = [&scorer, then = options.lane.finish](Batch& batch) {
    scorer.Score(batch.rows.rows.data(), batch.slots, batch.margins,
                 batch.scratch);
    if (then) then(batch);
  };
  return RowStream::Open(std::move(inputs), std::move(options), environment);
}

absl::StatusOr<Scorer> LoadScorer(const std::string& path,
                                  const RunOptions& run) {
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(run));
  return Scorer::Load(path, threads);
}

void UnmatchedRows::Add(const Piece& piece) {
  if (piece.kind != Piece::Kind::kRows) return;
  const Batch& batch = *piece.batch;
  rows_ += piece.range.size();
  for (size_t r = piece.range.begin; r < piece.range.end; ++r) {
    unmatched_ += batch.margins[r] ==
                  ClampMargin(bias_ + ToTerm(batch.rows.rows[r].base_margin));
  }
}

void UnmatchedRows::WarnIfMost(Observer& observer) const {
  if (rows_ < 20 || 10 * unmatched_ < 9 * rows_) return;
  observer.Warn(absl::StrCat(
      WithCommas(unmatched_), " of ", Counted(rows_, "row"),
      " have no feature with a weight, so they get the bias alone. Check that "
      "namespaces and values are spelt as in training, case too"));
}

void Summarize(const ModelFooter& footer, Summary& summary) {
  if (!footer.has_fingerprint()) return;
  summary.nonzero_weights = footer.nonzero_weights();
  summary.fingerprint = footer.fingerprint();
}

}  // namespace ftrl
