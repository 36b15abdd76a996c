// Undoes a training run that changed a model in place and then failed.

#ifndef FTRL_MODEL_LEARNING_ROLLBACK_H_
#define FTRL_MODEL_LEARNING_ROLLBACK_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/learning/model.h"
#include "model/table/slot_rows.h"
#include "model/table/slot_table.h"
#include "model/table/table_journal.h"

namespace ftrl {

// Saves enough of a model to restore it. For a short run, the cost is
// proportional to the number of rows; a long run copies the tables. Not
// thread-safe.
class Rollback {
 public:
  // `model` must have no pending rows, and must outlive this object.
  explicit Rollback(Model& model);

  // Call Save before learning the rows of `range`, and SaveAll before any other
  // change to the slots. The history saves itself.
  absl::Status Save(const SlotRows& features, std::span<const Timestamp> times,
                    RowRange range);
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
  ForgettingClock forgetting_clock_;
  const std::shared_ptr<History> history_;
  std::optional<History::Journal> history_journal_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_ROLLBACK_H_
