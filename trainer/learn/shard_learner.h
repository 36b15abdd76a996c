// Trains one shard of the table with delayed updates.
//
// Rows are numbered from 0 over the model's whole life. Row t belongs to a
// group of G = GroupSize(t, delay) rows that starts at a multiple of G. It is
// scored with the updates of all rows before the previous group, and no later
// ones. This gives the shards the time of a whole group to exchange their parts
// of the margins.

#ifndef FTRL_TRAINER_LEARN_SHARD_LEARNER_H_
#define FTRL_TRAINER_LEARN_SHARD_LEARNER_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "io/rows/row_batch.h"
#include "model/learning/model.h"
#include "model/table/slot_rows.h"
#include "trainer/learn/margin_exchange.h"

namespace ftrl {

// Earlier rows are learned exactly, since a delay hurts accuracy most at the
// start.
inline constexpr uint64_t kFirstDelayedRow = 1024;

// Returns the largest power of two G with 2 G - 1 <= delay and 1024 G^2 <= row.
// Requires delay > 0 and row >= kFirstDelayedRow.
uint64_t GroupSize(uint64_t row, uint32_t delay);

// Accesses only the slots of its own shard, so shards can run concurrently.
// Shard 0 of rank 0 also owns the bias.
class alignas(128) ShardLearner {
 public:
  // Restores this shard's part of the model's pending rows. `model` and
  // `exchange` must outlive the learner.
  ShardLearner(Model& model, int shard, int shards, MarginExchange& exchange);

  // Scores `range`, whose first row is number `model.rows_learned`, and applies
  // the updates that are due. All shards must call it with the same rows, each
  // with its own part of the features. Sets `margins` unless it is null.
  void Learn(const Row* rows, const SlotRows& features, RowRange range,
             Margin* margins);

  // Adds this shard's part of the rows that are scored but not yet applied.
  // Call it on shard 0 first, which creates the entries.
  void ExportPending(std::vector<PendingRow>& pending) const;

 private:
  // The rows of one group that came in one call of Learn.
  struct Segment {
    ScoredRows scored;
    RowRange range = {};  // Empty once the residuals are known.
  };

  Segment& AddSegment();
  // Applies the updates of the oldest segment. Meanwhile it prefetches some of
  // the `upcoming` slots, and returns the rest.
  std::span<const uint32_t> ApplyOldest(const Row* rows, Margin* margins,
                                        std::span<const uint32_t> upcoming);
  // Waits for a segment's margins and computes its residuals, unless that is
  // already done.
  void CollectMargins(Segment& segment, const Row* rows, Margin* margins);

  Model& model_;
  const int shard_;
  const bool has_bias_;
  MarginExchange& exchange_;
  std::deque<std::unique_ptr<Segment>> pending_;
  std::vector<std::unique_ptr<Segment>> spare_;
  Buffer<MarginSum> sums_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_LEARN_SHARD_LEARNER_H_
