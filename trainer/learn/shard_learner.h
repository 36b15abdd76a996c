// One shard's part in learning with a delay.
//
// Rows are numbered from 0 over the model's whole life. Row t belongs to a
// group of G = GroupSize(t, delay) rows that starts at a multiple of G. It is
// scored with the updates of all rows before the previous group, and no later
// ones. So the shards have a whole group's time to exchange their parts of the
// margins.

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

// Earlier rows are learned exactly, since a delay costs most at the start.
inline constexpr uint64_t kFirstDelayedRow = 1024;

// The largest power of two with 2 G - 1 <= delay and 1024 G^2 <= row. Needs a
// delay above 0, and a row from kFirstDelayedRow on.
uint64_t GroupSize(uint64_t row, uint32_t delay);

// Touches only the slots of its shard; shard 0 of rank 0 has the bias too.
class alignas(128) ShardLearner {
 public:
  // Takes up its part of the model's pending rows.
  ShardLearner(Model& model, int shard, int shards, MarginExchange& exchange);

  // Scores `range`, whose first row is number `model.rows_learned`, and lands
  // the updates that fall due. All shards must call it with the same rows, each
  // with its own part of the features. Sets `margins` if that is not null.
  void Learn(const Row* rows, const SlotRows& features, RowRange range,
             Margin* margins);

  // Adds its part of the rows that are scored but have not landed.
  void ExportPending(std::vector<PendingRow>& pending) const;

 private:
  // Rows of one group and of one call.
  struct Segment {
    ScoredRows scored;
    RowRange range = {};  // Empty once the residuals are known.
  };

  Segment& AddSegment();
  // Prefetches some of `upcoming`, and returns the rest.
  std::span<const uint32_t> ApplyOldest(const Row* rows, Margin* margins,
                                        std::span<const uint32_t> upcoming);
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
