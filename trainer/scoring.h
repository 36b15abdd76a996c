// A stream of rows that the lanes have scored.

#ifndef FTRL_TRAINER_SCORING_H_
#define FTRL_TRAINER_SCORING_H_

#include <functional>
#include <memory>
#include <vector>

#include "model/scorer.h"
#include "trainer/row_stream.h"

namespace ftrl {

// Batches come with their margins, set before `options.lane.finish` is called.
// `scorer` gives the schema and bits, and must outlive the stream.
absl::StatusOr<std::unique_ptr<RowStream>> OpenScored(
    const Scorer& scorer, std::vector<InputPath> inputs, StreamOptions options,
    const Environment& environment);

absl::StatusOr<Scorer> LoadScorer(const std::string& path,
                                  const RunOptions& run);

// The attached scorer, or else the request's `model`.
absl::StatusOr<Scorer> ScorerOf(const auto& request,
                                const Environment& environment) {
  if (environment.attached.scorer) return *environment.attached.scorer;
  return LoadScorer(request.model(), request.run());
}

// Notices rows that have nothing in common with the model, as when their
// namespaces are spelt otherwise.
class UnmatchedRows {
 public:
  explicit UnmatchedRows(const Scorer& scorer)
      : bias_(ToTerm(scorer.header().bias())) {}

  void Add(const Piece& piece);
  void WarnIfMost(Observer& observer) const;

 private:
  const MarginSum bias_;
  uint64_t rows_ = 0;
  uint64_t unmatched_ = 0;
};

// Sets the count of nonzero weights and the fingerprint, if the footer has
// them.
void Summarize(const ModelFooter& footer, Summary& summary);

}  // namespace ftrl

#endif  // FTRL_TRAINER_SCORING_H_
