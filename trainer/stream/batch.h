// A Batch holds consecutive parsed rows of one block. A parse worker fills it,
// and later stages only read it.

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

// Describes where a batch's rows are in the input.
struct BlockPart {
  BlockPlace place;
  std::shared_ptr<const FileLayout> layout;
  bool starts_block = false;
  bool ends_block = false;
  // The number of lines in the block up to the end of this batch.
  uint32_t lines = 0;
  uint64_t block_bytes = 0;
  uint64_t block_checksum = 0;
};

// Holds the rows' features, including crosses, as slots of the weight table.
struct BatchSlots {
  size_t size() const {
    size_t count = whole.slots.size();
    for (const SlotRows& part : routed) count += part.slots.size();
    return count;
  }

  SlotRows whole;
  // If SlotOptions::ranks is set, this holds each rank's features instead of
  // `whole`.
  std::vector<SlotRows> routed;
};

// Holds the rows' features as they were parsed, without crosses.
struct BatchFeatures {
  FeatureRows rows;
  std::vector<std::string> field_names;
};

// Holds the results of a WorkerOptions::Finish function.
struct BatchScores {
  Buffer<Margin> margins;
  Buffer<float> scratch;
  std::string text;
  absl::Status status;
};

struct Batch {
  // If this is not OK, the input ends here, and of the other fields only
  // `part.place` is valid.
  absl::Status status;
  BlockPart part;
  RowBatch rows;
  BatchSlots slots;  // Filled if WorkerOptions::slots is set.
  // Filled if there are no slots, or if the features, their names or a key from
  // a field are needed too.
  BatchFeatures features;
  BatchScores scores;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_BATCH_H_
