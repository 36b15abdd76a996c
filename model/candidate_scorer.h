// Scores many candidate rows that share one context, such as the ads for one
// page view. Each margin is bit for bit what Scorer gives for the context and
// the candidate joined into one row.
//
// The weights of the context, those of the crosses within it, and its factors
// are looked up and summed once. The sums are integers, so every candidate can
// reuse them. The exception is a candidate that changes the values in the
// context's slots, by a collision or by cancelling a feature; it is scored as a
// full row.

#ifndef FTRL_MODEL_CANDIDATE_SCORER_H_
#define FTRL_MODEL_CANDIDATE_SCORER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/crosses/crosser.h"
#include "io/rows/row_batch.h"
#include "model/factors/pair_sums.h"
#include "model/history/history_features.h"
#include "model/scorer.h"
#include "model/table/factor_finder.h"
#include "model/table/slot_finder.h"

namespace ftrl {

// Returns the name of a part of a request for error messages: "the context" for
// part 0, "row 1 (rows[0])" for part 1, and so on.
std::string PartName(size_t part);

// Not thread-safe.
class CandidateScorer {
 public:
  // `fields` must outlive this object, and may grow between calls.
  CandidateScorer(Scorer scorer, FieldTable& fields);
  // Must be called after the field table is cleared.
  void ForgetFields();

  // Begins a request. `context` holds one row, with its fields, and must stay
  // valid until the request's last Add. Add returns kResourceExhausted once the
  // full rows, including crosses, have more than `max_features` in total.
  absl::Status Start(const FeatureRows& context,
                     uint64_t max_features = UINT64_MAX);

  // Appends one margin for each row of `given`. It may be called several times
  // in a request. `rows` is indexed like `given`, and supplies the base
  // margins. After an error, call Start again.
  absl::Status Add(const FeatureRows& given, const Row* rows,
                   std::vector<Margin>& margins);

 private:
  // Sets `joined_` to one row, with the context (if `with_context`) and row `r`
  // of `candidates` (if not null).
  void Join(bool with_context, const FeatureRows* candidates, size_t r);
  // Joins those features, adds their crosses and renumbers them. The result is
  // valid until the next call of either.
  absl::StatusOr<const FeatureRows*> Expand(bool with_context,
                                            const FeatureRows* candidates,
                                            size_t r);
  // Returns the entry of `context_slots_` that holds this hash's slot, or else
  // the free entry where it would go.
  uint64_t& EntryOf(uint64_t hash);
  // Adds a candidate to `queued_`, and returns the feature count of its full
  // row.
  absl::StatusOr<size_t> AddRow(const FeatureRows& candidates, size_t r);
  // Scores and clears `queued_`. `rows` is indexed like it.
  absl::Status ScoreQueued(const Row* rows, std::vector<Margin>& margins);

  const Scorer scorer_;
  FieldTable& fields_;
  const uint32_t shift_;
  const bool has_crosses_;
  Crosser crosser_;
  FactorFinder factor_finder_;
  SlotFinder slot_finder_;

  const FeatureRows* context_ = nullptr;
  size_t part_ = 0;  // The current part, as PartName numbers them.
  uint64_t features_ = 0;
  uint64_t max_features_ = 0;
  size_t context_features_ = 0;
  uint64_t context_checksum_ = 0;
  MarginSum context_terms_ = 0;
  PairContext context_pairs_;
  // An open-addressing set of the context's slots, each stored as slot + 1.
  std::vector<uint64_t> context_slots_;

  // These three are used if the model has history. The rows are those of the
  // request, with their history fields.
  std::optional<HistoryFeatures> history_;
  FeatureRows own_context_;
  FeatureRows own_candidates_;
  FeatureRows joined_;
  FeatureRows crossed_;
  FeatureRows queued_;           // The features that still need a lookup.
  Buffer<bool> reuses_context_;  // One for each queued row.
  RowBatch batch_;
  SlotRows slots_;
  Buffer<float> scratch_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_CANDIDATE_SCORER_H_
