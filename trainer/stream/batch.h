// What a lane makes of consecutive rows of one block. Stages after the lanes
// only read it.

#ifndef FTRL_TRAINER_STREAM_BATCH_H_
#define FTRL_TRAINER_STREAM_BATCH_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/rows/block.h"
#include "io/rows/row_batch.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Where the rows lie in the input.
struct BlockPart {
  BlockPlace place;
  std::shared_ptr<const FileLayout> layout;
  bool starts_block = false;
  bool ends_block = false;
  uint32_t lines = 0;  // Of the block, up to the end of these rows.
  uint64_t block_bytes = 0;
  uint64_t block_checksum = 0;
};

// The rows' features, crosses too, as slots of a table.
struct BatchSlots {
  size_t size() const {
    size_t count = whole.slots.size();
    for (const SlotRows& part : routed) count += part.slots.size();
    return count;
  }

  SlotRows whole;
  // In its place with SlotOptions::ranks: the part of each rank.
  std::vector<SlotRows> routed;
};

// The rows' features as they were parsed, with no crosses.
struct BatchFeatures {
  FeatureRows rows;
  std::vector<std::string> field_names;
};

// What a WorkerOptions::Finish makes of the rows.
struct BatchScores {
  Buffer<Margin> margins;
  Buffer<float> scratch;
  std::string text;
  absl::Status status;
};

struct Batch {
  // If not OK, the input ends here, and only `part.place` is valid.
  absl::Status status;
  BlockPart part;
  RowBatch rows;
  BatchSlots slots;        // With WorkerOptions::slots.
  BatchFeatures features;  // Without that, or if names or they are wanted.
  BatchScores scores;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_BATCH_H_
