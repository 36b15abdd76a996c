// The work that any thread can do on a block, out of order: parsing, hashing,
// crossing and finding slots. Rows go through in slices that stay in the
// first-level cache, and come out in batches of bounded size.

#ifndef FTRL_TRAINER_STREAM_PARSE_WORKER_H_
#define FTRL_TRAINER_STREAM_PARSE_WORKER_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "io/crosses/crosser.h"
#include "io/reader/block_reader.h"
#include "model/table/factor_finder.h"
#include "model/table/slot_finder.h"
#include "model/table/slot_router.h"
#include "trainer/stream/batch.h"

namespace ftrl {

// The second half of a lane's work: crossing parsed rows, and finding their
// slots.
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

struct WorkerOptions {
  ParseOptions parse = {};
  // If unset, batches keep their features, with fields.
  std::optional<SlotOptions> slots = std::nullopt;
  bool checksums = false;
  bool keeps_features = false;  // Beside their slots.
  // More work on each batch. Each lane makes its own, which may keep state.
  using Finish = std::function<void(Batch&)>;
  std::function<Finish()> make_finish = nullptr;
};

// One thread at a time.
class ParseWorker {
 public:
  // `options` must outlive the lane.
  ParseWorker(const SharedSchema& schema, const WorkerOptions& options);

  // Read into this while not busy(), then call Start with how that went.
  Block& block() { return block_; }
  void Start(absl::Status read);

  bool busy() const { return busy_; }

  // Replaces `batch` with the next rows. Needs busy().
  void Fill(Batch& batch);

  // Null without crosses.
  const Crosser* crosser() const {
    return slots_ ? slots_->crosser() : nullptr;
  }

 private:
  absl::Status Parse(Batch& batch);
  absl::Status AddSlice(Batch& batch);

  const WorkerOptions& options_;
  ParserCache parsers_;
  std::optional<SlotStage> slots_;
  WorkerOptions::Finish finish_;

  Block block_;
  absl::Status read_status_;
  bool busy_ = false;
  uint64_t checksum_ = 0;
  Parser* parser_ = nullptr;  // Null until the block is started.
  bool keeps_features_ = false;
  FeatureRows slice_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_PARSE_WORKER_H_
