#include "trainer/stream/scored_stream.h"

#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {

absl::StatusOr<std::unique_ptr<RowStream>> OpenScored(
    const Scorer& scorer, std::vector<InputPath> inputs, StreamOptions options,
    Observer& observer, const StopFlag& stop) {
  options.input.stored = scorer.shared_schema();
  options.input.extends_schema = false;
  if (scorer.history() && !options.history.is_off) {
    options.history.shows_fields = true;
    if (options.input.labels == Labels::kRequired) {
      FTRL_ASSIGN_OR_RETURN(History copy, scorer.history()->Copy());
      options.history.advancing = std::make_shared<History>(std::move(copy));
    } else {
      options.history.frozen = scorer.history();
    }
  }
  options.worker.slots = {
      .bits = scorer.bits(),
      .renumber =
          [&scorer](FeatureRows& features) { scorer.Renumber(features); },
      .factors = scorer.factor_options()};
  options.worker.make_finish = [&scorer, make = options.worker.make_finish] {
    return [&scorer, then = make ? make() : nullptr](Batch& batch) {
      scorer.Score(batch.rows.rows.data(), batch.slots.whole,
                   batch.scores.margins, batch.scores.scratch);
      if (then) then(batch);
    };
  };
  return RowStream::Open(std::move(inputs), std::move(options), observer, stop);
}

absl::StatusOr<Summary> DrainScored(RowStream& stream, const Scorer& scorer,
                                    Observer& observer,
                                    const RowStream::Take& take,
                                    Consumer consumer) {
  uint64_t unmatched = 0;
  const auto count_and_take = [&](const StreamItem& item) {
    if (item.kind != StreamItem::Kind::kRows) return take(item);
    const Batch& batch = *item.batch;
    for (size_t r = item.range.begin; r < item.range.end; ++r) {
      unmatched += batch.scores.margins[r] ==
                   scorer.ScoreWithoutFeatures(batch.rows.rows[r]);
    }
    return take(item);
  };
  FTRL_ASSIGN_OR_RETURN(Summary summary,
                        stream.Drain(count_and_take, consumer));
  if (summary.rows >= 20 && 10 * unmatched >= 9 * summary.rows) {
    observer.Warn(absl::StrCat(
        WithCommas(unmatched), " of ", Counted(summary.rows, "row"),
        " have no feature with a weight, so they are predicted from the bias "
        "alone. Check that namespaces and values are spelt as in training, "
        "including upper and lower case"));
  }
  return summary;
}

void Summarize(const ModelFooter& footer, Summary& summary) {
  if (!footer.has_fingerprint()) return;
  summary.nonzero_weights = footer.nonzero_weights();
  summary.fingerprint = footer.fingerprint();
  if (footer.has_factor_vectors())
    summary.factor_vectors = footer.factor_vectors();
}

}  // namespace ftrl
