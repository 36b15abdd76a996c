// The work on a block that any thread can do in any order: parsing, hashing,
// crossing and finding slots. Rows are processed in slices that fit the L1
// cache, and are returned in batches of bounded size.

#ifndef FTRL_TRAINER_STREAM_PARSE_WORKER_H_
#define FTRL_TRAINER_STREAM_PARSE_WORKER_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "io/crosses/crosser.h"
#include "io/reader/block_reader.h"
#include "model/table/column_mapper.h"
#include "model/table/factor_finder.h"
#include "model/table/slot_finder.h"
#include "model/table/slot_router.h"
#include "trainer/stream/batch.h"

namespace ftrl {

// Options for turning parsed features into slots.
struct SlotOptions {
  uint32_t bits;  // The table has 2^bits slots.
  // If positive, the features are split among this many ranks.
  int ranks = 0;
  // If set, it may rewrite the hashes after crossing, before slots are found.
  std::function<void(FeatureRows&)> renumber = nullptr;
  FactorOptions factors = {};
};

// Adds crosses to parsed rows and finds their slots. Not thread-safe.
class SlotStage {
 public:
  static constexpr size_t kSliceFeatures = 1024;

  // `fields` and `options` must outlive the stage.
  SlotStage(const SharedSchema& schema, const FieldTable& fields,
            const SlotOptions& options);

  // Clears `out` for a new batch.
  void Start(BatchSlots& out) const;
  // Appends the slots of `slice` to `out`. `slice` holds the features of the
  // last rows of `rows`, and may be modified.
  absl::Status Add(FeatureRows& slice, RowBatch& rows, BatchSlots& out);

  // Returns how many rows the next slice should have to fit the L1 cache.
  size_t slice_rows() const { return slice_rows_; }

  // Returns null if the schema has no crosses.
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
  // If unset, batches hold their features and fields instead of slots.
  std::optional<SlotOptions> slots = std::nullopt;
  bool checksums = false;       // Compute BlockPart::block_checksum.
  bool keeps_features = false;  // Keep the features as well as the slots.
  // Optional extra work on each batch, such as scoring. `make_finish` is called
  // once for each parse worker, so its result may keep state without locking.
  using Finish = std::function<void(Batch&)>;
  std::function<Finish()> make_finish = nullptr;
};

// Turns one block at a time into batches. Not thread-safe.
class ParseWorker {
 public:
  // `options` must outlive the worker.
  ParseWorker(const SharedSchema& schema, const WorkerOptions& options);

  // While the worker is not busy(), read the next block into block(), and then
  // call Start with the status of that read.
  Block& block() { return block_; }
  void Start(absl::Status read);

  // Returns whether the block has more batches to give.
  bool busy() const { return busy_; }

  // Replaces `batch` with the block's next rows. An error is stored in
  // `batch.status`, and ends the block. Requires busy().
  void Fill(Batch& batch);

  // Returns null if the schema has no crosses, or no slots are wanted.
  const Crosser* crosser() const {
    return slots_ ? slots_->crosser() : nullptr;
  }

 private:
  absl::Status Parse(Batch& batch);
  absl::Status AddSlice(Batch& batch);

  const WorkerOptions& options_;
  ParserCache parsers_;
  std::optional<SlotStage> slots_;
  // It is unset if anything but the slots of the parsed features is needed.
  std::optional<ColumnMapper> mapper_;
  WorkerOptions::Finish finish_;

  Block block_;
  absl::Status read_status_;
  bool busy_ = false;
  uint64_t checksum_ = 0;
  Parser* parser_ = nullptr;  // Null until the block is started.
  bool keeps_features_ = false;
  // How many more of the block's tiles `mapper_` has taken than it has refused.
  // Once that is negative, the rest of the block is not offered to it.
  int mapped_lead_ = 0;
  FeatureRows slice_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_PARSE_WORKER_H_
