// The last rows of a run, and what they show of the finished model: the shift
// that recentres it, and the columns whose values have changed.

#ifndef FTRL_TRAINER_TRAIN_TAIL_H_
#define FTRL_TRAINER_TRAIN_TAIL_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "absl/functional/function_ref.h"
#include "trainer/train/kept_rows.h"

namespace ftrl {

// Where clicks are rare, the last kRows rows hold too few to average out the
// noise of the weights. The tail then keeps evenly spaced stretches of a longer
// span.
//
// What it keeps does not depend on how the rows are split between calls. In a
// team, every rank makes each call. Not thread-safe.
class Tail {
 public:
  static constexpr uint64_t kRows = 16384;

  // `saved` and its rows, `kept`, are those of a checkpoint if the run resumes.
  Tail(Team* team, const TailState& saved, KeptRows kept);

  // If `whole` is set, it is `learned.slots`, all of whose rows are in `range`.
  // The tail may then swap it for spare buffers, which saves a copy.
  void Add(const LearnedRows& learned, RowRange range,
           SlotRows* whole = nullptr);

  uint64_t rows_seen() const { return rows_seen_; }

  // Returns the last kRows rows that were kept, or the later half of fewer,
  // without their features. Very wide rows give fewer still.
  KeptRows Latest() const;

  // In these two, `count` is at most the size of Latest(). The first returns
  // the margins that `model` now gives that many of the last rows. The second
  // sets ColumnCounts::changed from them.
  Buffer<Margin> ScoreLast(size_t count, Model& model,
                           const Sampling& sampling) const;
  void MarkChangedColumns(size_t count, Model& model) const;

  TailState Save(Model& model) const;

 private:
  void Keep(const LearnedRows& learned, RowRange range, SlotRows* whole);
  // Returns how many of the last `rows` rows fit the limit on memory.
  size_t CountLast(uint64_t rows) const;
  // Calls `visit` for the part of each chunk that is in `range`, which numbers
  // the rows of all the chunks.
  void ForEachPart(RowRange range,
                   absl::FunctionRef<void(const KeptRows& chunk, RowRange part)>
                       visit) const;
  void CopyRows(RowRange range, KeptRows& out) const;

  Team* const team_;
  std::deque<KeptRows> chunks_;
  std::vector<KeptRows> spare_;
  uint64_t rows_ = 0;   // The rows in `chunks_`.
  uint64_t words_ = 0;  // The memory of their features; see WordsOf.
  uint64_t rows_seen_;
  uint64_t clicks_seen_;
  uint64_t stride_;
};

// Returns what to add to `scores` for their mean prediction to equal that of
// `progressive`. Both are margins of `rows`. If negatives were sampled, it
// makes the predicted clicks on the true scale equal those that `progressive`
// expects among the rows that were learned.
float ShiftToMatch(const Buffer<Row>& rows, const Buffer<Margin>& scores,
                   const Buffer<Margin>& progressive, const Sampling& sampling);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_TAIL_H_
