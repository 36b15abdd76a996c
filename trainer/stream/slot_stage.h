// The second half of a lane's work: crossing parsed rows, and finding their
// slots.

#ifndef FTRL_TRAINER_STREAM_SLOT_STAGE_H_
#define FTRL_TRAINER_STREAM_SLOT_STAGE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "io/crosses/crosser.h"
#include "model/table/factor_finder.h"
#include "model/table/slot_finder.h"
#include "model/table/slot_router.h"
#include "trainer/stream/batch.h"

namespace ftrl {

struct SlotOptions {
  uint32_t bits;  // Of the table.
  // With any, features are routed to that many ranks.
  int ranks = 0;
  // May rewrite the hashes of crossed rows before they become slots.
  std::function<void(FeatureRows&)> renumber = nullptr;
  FactorOptions factors = {};
};

// One thread at a time.
class SlotStage {
 public:
  static constexpr size_t kSliceFeatures = 1024;

  // The last two must outlive it.
  SlotStage(const SharedSchema& schema, const FieldTable& fields,
            const SlotOptions& options);

  void Start(BatchSlots& out) const;
  // `slice` has the features of the last rows of `rows`, and may be changed.
  absl::Status Add(FeatureRows& slice, RowBatch& rows, BatchSlots& out);

  // How many rows make a slice that stays in the first-level cache.
  size_t slice_rows() const { return slice_rows_; }

  // Null without crosses.
  const Crosser* crosser() const { return crosser_ ? &*crosser_ : nullptr; }

 private:
  const SlotOptions& options_;
  std::optional<Crosser> crosser_;
  std::optional<FactorFinder> factor_finder_;
  SlotFinder finder_;
  SlotRouter router_;
  FeatureRows crossed_;
  size_t slice_rows_ = 1;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_SLOT_STAGE_H_
