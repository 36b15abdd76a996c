// Takes back a training run that changed a model in place, and then failed.

#ifndef FTRL_MODEL_ROLLBACK_H_
#define FTRL_MODEL_ROLLBACK_H_

#include <optional>

#include "model/model.h"
#include "model/slot_rows.h"

namespace ftrl {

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
  void Replay(SlotTable& table);

  Model& model_;
  const size_t slot_bytes_;
  LearningSettings settings_;
  Schema schema_;
  const FtrlSlot bias_;
  const RunningTotals totals_;
  Buffer<uint32_t> slots_;
  Buffer<char> states_;  // What each of `slots_` held.
  std::optional<SlotTable> copy_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_ROLLBACK_H_
