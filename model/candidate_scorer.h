// Scores rows that share a context, with the bits that each whole row would
// get.
//
// The context's weights, and those of the crosses within it, are looked up and
// summed once. Terms are integers, so the sum serves every row, unless one of
// the row's own features falls on a slot of the context; that row is scored
// whole. Pairs are scaled by the whole row's norm, so factors reuse only the
// hashes.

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

  // `parts` has fields. Its first row is the context, and `margins` gets one
  // for each of the others. `rows` is indexed like `parts`, and has the base
  // margins of whole rows. Past `most_features` in all the whole rows, with
  // their crosses, the error is kResourceExhausted.
  absl::Status Score(const FeatureRows& parts, const Row* rows,
                     std::vector<Margin>& margins,
                     uint64_t most_features = UINT64_MAX);

 private:
  // Gives the features of the context, if it is wanted, and of another part, if
  // that is not 0: with their crosses, and renumbered.
  absl::StatusOr<const FeatureRows*> Expand(const FeatureRows& parts,
                                            bool with_context, size_t part);
  absl::Status SumContext(const FeatureRows& parts);
  // The entry of `context_slots_` that has this hash's slot, or would.
  uint64_t& EntryOf(uint64_t hash);
  // Adds a row to `rest_`, and returns how many features it has as a whole.
  absl::StatusOr<size_t> AddRow(const FeatureRows& parts, size_t part);
  // Scores and clears `rest_`, whose first row is `first`.
  absl::Status ScoreRest(const Row* rows, size_t first,
                         std::vector<Margin>& margins);

  const Scorer scorer_;
  const uint32_t shift_;
  const bool has_crosses_;
  Crosser crosser_;
  FactorFinder factor_finder_;
  SlotFinder slot_finder_;

  size_t context_features_ = 0;
  MarginSum context_terms_ = 0;
  std::vector<uint64_t> context_slots_;  // Each plus 1, by open addressing.

  FeatureRows joined_;
  FeatureRows crossed_;
  FeatureRows rest_;               // What is still to be looked up.
  Buffer<MarginSum> known_terms_;  // For each row of that.
  RowBatch batch_;
  SlotRows slots_;
  Buffer<float> scratch_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_CANDIDATE_SCORER_H_
