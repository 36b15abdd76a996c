// Adds the history fields to rows, in the order of the input. Parse workers run
// ahead and in any order, so with history they only parse. This stage then does
// the rest of their work, on the thread that reads the stream.

#ifndef FTRL_TRAINER_STREAM_HISTORY_STAGE_H_
#define FTRL_TRAINER_STREAM_HISTORY_STAGE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "model/history/history_features.h"
#include "trainer/stream/parse_worker.h"

namespace ftrl {

// Says which history a stream uses, if its schema has any. If neither pointer
// is set, the stream advances an empty one.
struct HistoryOptions {
  std::shared_ptr<History> advancing = nullptr;
  // With this, every row is taken to be in the step after its last.
  std::shared_ptr<const History> frozen = nullptr;
  bool is_off = false;  // The rows get no history fields.
  // Whether Batch::features has the history fields, which the slots always do.
  bool shows_fields = false;
};

// Not thread-safe.
class HistoryStage {
 public:
  // `worker` says what batches must hold. The weight of a row that is no click
  // is multiplied by `negative_weight`. A pointer of `options` must be set,
  // unless the history is off.
  HistoryStage(const SharedSchema& schema, WorkerOptions worker,
               HistoryOptions options, double negative_weight);

  // Returns the options for the parse workers.
  WorkerOptions ParsingOptions() const;

  // Takes over the rows of `parsed`, and returns a batch with them that has no
  // features yet. It stays valid until the next call. The rows before `first`
  // will get none, since an earlier run has learned them.
  Batch& Start(Batch& parsed, size_t first);
  // Completes the batch up to row `end`. The history then holds exactly those
  // rows, less `bad_rows`, so a checkpoint may be taken at any item.
  absl::Status Extend(size_t end, const std::map<size_t, BadRow>& bad_rows);

  const std::shared_ptr<History>& advancing() const {
    return options_.advancing;
  }
  // Returns how many rows were too late for a frozen history.
  uint64_t stale_rows() const { return stale_rows_; }
  // Returns null if the schema has no crosses, or no slots are wanted.
  const Crosser* crosser() const {
    return slots_ ? slots_->crosser() : nullptr;
  }

 private:
  absl::Status AddSlice(size_t end, const std::map<size_t, BadRow>& bad_rows);
  // Sets `codes_` for row `r`, which has these values.
  void LookUp(size_t r, const uint64_t* values);

  const WorkerOptions worker_;
  const HistoryOptions options_;
  const History* const history_;  // Null if it is off.
  const double negative_weight_;
  FieldTable fields_;
  HistoryFeatures features_;
  std::optional<SlotStage> slots_;

  Batch batch_;
  FeatureRows parsed_;
  size_t first_ = 0;
  size_t done_ = 0;
  bool has_names_ = false;
  bool keeps_features_ = false;
  uint64_t stale_rows_ = 0;
  // Scratch space.
  std::vector<uint32_t> own_fields_;
  Buffer<uint64_t> values_;
  std::vector<HistoryCodes> codes_;
  FeatureRows slice_;
  RowBatch slice_rows_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_HISTORY_STAGE_H_
