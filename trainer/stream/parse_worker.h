// The work that any thread can do on a block, out of order: parsing, hashing,
// crossing and finding slots. Rows go through in slices that stay in the
// first-level cache, and come out in batches of bounded size.

#ifndef FTRL_TRAINER_STREAM_PARSE_WORKER_H_
#define FTRL_TRAINER_STREAM_PARSE_WORKER_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "io/reader/parser_cache.h"
#include "trainer/stream/batch.h"
#include "trainer/stream/slot_stage.h"

namespace ftrl {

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
  absl::Status read_;
  bool busy_ = false;
  uint64_t checksum_ = 0;
  Parser* parser_ = nullptr;  // Null until the block is started.
  bool keeps_features_ = false;
  FeatureRows slice_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_PARSE_WORKER_H_
