// Takes back a training run that changed a model in place, and then failed.

#ifndef FTRL_MODEL_LEARNING_ROLLBACK_H_
#define FTRL_MODEL_LEARNING_ROLLBACK_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "io/base/buffer.h"
#include "model/learning/model.h"

namespace ftrl {

struct RowRange;
struct SlotRows;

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
  const uint64_t rows_learned_;
  const double squared_gradients_;
  const double penalty_clock_;
  Buffer<uint32_t> slots_;
  Buffer<char> states_;  // What each of `slots_` held.
  std::optional<SlotTable> copy_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_ROLLBACK_H_
