// The work that any thread can do on a block, out of order: parsing, hashing,
// crossing and finding slots. Rows go through in slices that stay in the
// first-level cache, and come out in batches of bounded size.

#ifndef FTRL_TRAINER_LANE_H_
#define FTRL_TRAINER_LANE_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/block_parser.h"
#include "io/crosser.h"
#include "model/margin.h"
#include "model/router.h"
#include "model/slotter.h"

namespace ftrl {

// Consecutive rows of one block.
struct Batch {
  // If not OK, the input ends here, and only `place` is valid.
  absl::Status status;
  BlockPlace place;
  std::shared_ptr<const FileLayout> layout;
  bool starts_block = false;
  bool ends_block = false;
  uint32_t lines = 0;  // Of the block, up to the end of this batch.
  uint64_t block_bytes = 0;
  uint64_t block_checksum = 0;
  std::unique_ptr<Block> sample;  // A copy of the block, if one was asked for.

  RowBatch rows;
  // With LaneOptions::bits.
  SlotRows slots;
  std::vector<SlotRows> shards;  // Empty for one shard.
  // In their place with LaneOptions::ranks: the shards of each rank in turn.
  std::vector<SlotRows> routed;
  // With no LaneOptions::bits, or with ParseOptions::names. No crosses.
  FeatureRows features;
  std::vector<std::string> field_names;
  // For LaneOptions::finish and for the consumer.
  Buffer<Margin> margins;
  Buffer<float> scratch;
  std::string text;
};

struct LaneOptions {
  ParseOptions parse = {};
  // Of the table. With 0, batches keep features, with fields and no crosses.
  uint32_t bits = 0;
  int shards = 1;
  // With any, features are routed to that many ranks, each of `shards` shards.
  int ranks = 0;
  bool checksums = false;
  // May rewrite the hashes of crossed rows before they become slots.
  std::function<void(FeatureRows&)> renumber = nullptr;
  // More work on each batch. Several threads call it at once.
  std::function<void(Batch&)> finish = nullptr;
};

// One thread at a time.
class Lane {
 public:
  // `options` must outlive the lane.
  Lane(const SharedSchema& schema, const LaneOptions& options);

  // Read into this while not busy(), then call Start with how that went.
  Block& block() { return block_; }
  void Start(absl::Status read, bool copy_sample);
  bool busy() const { return busy_; }

  // Replaces `batch` with the next rows. Needs busy().
  void Fill(Batch& batch);

  // Null without crosses.
  const Crosser* crosser() const { return crosser_.get(); }

 private:
  absl::Status Parse(Batch& batch);
  absl::Status AddSlice(Batch& batch);
  void SplitIntoShards(Batch& batch);

  const LaneOptions& options_;
  BlockParser parsers_;
  std::unique_ptr<Crosser> crosser_;
  Slotter slotter_;
  Router router_;
  std::vector<SlotRows> by_rank_;
  Block block_;
  absl::Status read_;
  bool busy_ = false;
  bool copy_sample_ = false;
  uint64_t checksum_ = 0;
  Parser* parser_ = nullptr;  // Null until the block is started.
  bool keeps_features_ = false;
  size_t slice_rows_ = 1;
  FeatureRows slice_;
  FeatureRows crossed_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_LANE_H_
