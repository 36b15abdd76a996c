// Undoes a training run that changed a model in place and then failed.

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

// An undo log for one SlotTable. It records slots one by one until the log is
// an eighth as long as the table, and then copies the table instead. Every call
// must be given the same table.
class TableJournal {
 public:
  // Call one of these before changing a slot. They fail if there is no memory
  // for a copy of the table.
  absl::Status Save(const SlotTable& table, uint32_t slot);
  absl::Status SaveAll(const SlotTable& table);

  // Undoes the changes. Call it at most once. It does not allocate, since the
  // run may have failed for lack of memory.
  void Restore(SlotTable& table);

 private:
  // Writes the logged slots to `table`, and clears the log.
  void Replay(SlotTable& table);

  Buffer<uint32_t> slots_;
  Buffer<char> states_;  // The saved bytes of each of `slots_`.
  std::optional<SlotTable> copy_;
};

// Saves enough of a model to restore it. For a short run, the cost is
// proportional to the number of rows; a long run copies the tables. Not
// thread-safe.
class Rollback {
 public:
  // `model` must have no pending rows, and must outlive this object.
  explicit Rollback(Model& model);

  // Call Save before learning the rows of `range`, and SaveAll before any other
  // change to the slots.
  absl::Status Save(const SlotRows& features, RowRange range);
  absl::Status SaveAll();

  // Undoes the changes. Call it at most once. It does not allocate, since the
  // run may have failed for lack of memory.
  void Restore();

 private:
  // One block of factors.
  struct SavedBlock {
    FieldVectors fields;
    TableJournal vectors = {};
    TableJournal squares = {};
  };

  Model& model_;
  LearningSettings settings_;
  Schema schema_;
  const FtrlSlot bias_;
  const uint64_t rows_learned_;
  const double squared_gradients_;
  const double penalty_clock_;
  LearnedMinutes minutes_;
  const float shift_;
  InputCounts counts_;
  TableJournal slots_;
  std::vector<FtrlSlot> references_;  // The slots of those in `counts_`.
  std::vector<std::string> paired_fields_;
  const FactorShape factor_shape_;
  std::vector<SavedBlock> blocks_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_ROLLBACK_H_
