// Scores rows that share a context, with the bits that each whole row would
// get.
//
// The context's weights, and those of the crosses within it, are looked up and
// summed once. Terms are integers, so the sum serves every row, unless the row
// changes what falls on the context's slots, by a feature of its own or by
// cancelling one of the context's; that row is scored whole. Pairs are scaled
// by the whole row's norm, so factors reuse only the hashes.

#ifndef FTRL_MODEL_CANDIDATE_SCORER_H_
#define FTRL_MODEL_CANDIDATE_SCORER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/crosses/crosser.h"
#include "io/rows/row_batch.h"
#include "model/scorer.h"
#include "model/table/factor_finder.h"
#include "model/table/slot_finder.h"

namespace ftrl {

// For messages: "the context" for part 0, and then "row 1 (rows[0])".
std::string PartName(size_t part);

// One thread at a time.
class CandidateScorer {
 public:
  // `fields` must outlive it, and may grow between calls.
  CandidateScorer(Scorer scorer, const FieldTable& fields);
  // Call it after the table of fields is cleared.
  void ForgetFields();

  // Begins a request. `context` has one row, with fields, and must last until
  // the request's last Add. Past `max_features` in all the whole rows, with
  // their crosses, Add gives kResourceExhausted.
  absl::Status Start(const FeatureRows& context,
                     uint64_t max_features = UINT64_MAX);

  // Appends a margin for each of the request's next `candidates`. `rows` is
  // indexed like those, and has the base margins of the whole rows.
  absl::Status Add(const FeatureRows& candidates, const Row* rows,
                   std::vector<Margin>& margins);

 private:
  // Gives the features of the context, if it is wanted, and of row `r` of any
  // `candidates`: with their crosses, and renumbered.
  absl::StatusOr<const FeatureRows*> Expand(bool with_context,
                                            const FeatureRows* candidates,
                                            size_t r);
  // The entry of `context_slots_` that has this hash's slot, or would.
  uint64_t& EntryOf(uint64_t hash);
  // Adds a row to `queued_`, and returns how many features it has as a whole.
  absl::StatusOr<size_t> AddRow(const FeatureRows& candidates, size_t r);
  // Scores and clears `queued_`, whose rows are `rows`.
  absl::Status ScoreQueued(const Row* rows, std::vector<Margin>& margins);

  const Scorer scorer_;
  const uint32_t shift_;
  const bool has_crosses_;
  Crosser crosser_;
  FactorFinder factor_finder_;
  SlotFinder slot_finder_;

  const FeatureRows* context_ = nullptr;
  size_t part_ = 0;  // The one in hand, as PartName numbers them.
  uint64_t features_ = 0;
  uint64_t max_features_ = 0;
  size_t context_features_ = 0;
  uint64_t context_checksum_ = 0;
  MarginSum context_terms_ = 0;
  std::vector<uint64_t> context_slots_;  // Each plus 1, by open addressing.

  FeatureRows joined_;
  FeatureRows crossed_;
  FeatureRows queued_;             // What is still to be looked up.
  Buffer<MarginSum> known_terms_;  // For each row of that.
  RowBatch batch_;
  SlotRows slots_;
  Buffer<float> scratch_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_CANDIDATE_SCORER_H_
