// Takes back a training run that changed a model in place, and then failed.

#ifndef FTRL_MODEL_LEARNING_ROLLBACK_H_
#define FTRL_MODEL_LEARNING_ROLLBACK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/base/buffer.h"
#include "model/learning/model.h"
#include "model/table/slot_rows.h"
#include "model/table/slot_table.h"

namespace ftrl {

// Remembers what the slots of a table held, so that changes can be taken back.

// A few slots cost time in proportion. For many, it takes a copy of the table.
// Every call must be given the same table.
class TableJournal {
 public:
  // Call one of these before a slot changes.
  absl::Status Save(const SlotTable& table, uint32_t slot);
  absl::Status SaveAll(const SlotTable& table);

  // Call it once, at most. It allocates nothing, since memory may have run out.
  void Restore(SlotTable& table);

 private:
  void Replay(SlotTable& table);

  Buffer<uint32_t> slots_;
  Buffer<char> states_;  // What each of `slots_` held.
  std::optional<SlotTable> copy_;
};

// Small runs cost time in proportion to their rows. A long one takes a copy of
// the table.
class Rollback {
 public:
  // `model` has no pending rows, and must outlive this.
  explicit Rollback(Model& model);

  // Call one of these before any slot changes.
  absl::Status Save(const SlotRows& features, RowRange range);
  absl::Status SaveAll();

  // Call it once, at most. It allocates nothing, since memory may have run out.
  void Restore();

 private:
  Model& model_;
  LearningSettings settings_;
  Schema schema_;
  const FtrlSlot bias_;
  const uint64_t rows_learned_;
  const double squared_gradients_;
  const double penalty_clock_;
  LearnedMinutes minutes_;
  TableJournal slots_;
  std::vector<std::string> paired_fields_;
  // For each block of factors.
  std::vector<PairWeights> pairs_;
  std::vector<TableJournal> vectors_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_ROLLBACK_H_
