#include "trainer/lane.h"

#include <algorithm>
#include <utility>

#include "io/bytes.h"
#include "io/row_keys.h"
#include "io/status_macros.h"
#include "model/kernels.h"

namespace ftrl {
namespace {

constexpr size_t kSliceFeatures = 1024;
constexpr size_t kMostSliceRows = 64;
constexpr size_t kBatchFeatures = size_t{1} << 15;
constexpr size_t kBatchRows = 4096;

ParseOptions ForLane(const Schema& schema, const LaneOptions& options) {
  ParseOptions parse = options.parse;
  parse.fields |= options.bits == 0 || parse.names || !schema.crosses().empty();
  return parse;
}

}  // namespace

Lane::Lane(const SharedSchema& schema, const LaneOptions& options)
    : options_(options),
      parsers_(*schema, ForLane(*schema, options)),
      slotter_(options.bits),
      router_(options.bits, options.ranks),
      by_rank_(options.ranks) {
  if (!schema->crosses().empty()) {
    crosser_ = std::make_unique<Crosser>(schema, parsers_.fields());
  }
}

void Lane::Start(absl::Status read, bool copy_sample) {
  read_ = std::move(read);
  copy_sample_ = copy_sample;
  parser_ = nullptr;
  busy_ = true;
}

void Lane::Fill(Batch& batch) {
  batch.place = block_.place;
  batch.starts_block = parser_ == nullptr;
  batch.sample.reset();
  batch.rows.Clear();
  batch.slots.Clear();
  batch.features.Clear();
  for (SlotRows& part : by_rank_) part.Clear();
  batch.status = read_.ok() ? Parse(batch) : read_;
  batch.ends_block = !batch.status.ok() || parser_->done();
  busy_ = !batch.ends_block;
}

absl::Status Lane::Parse(Batch& batch) {
  if (batch.starts_block) {
    FTRL_ASSIGN_OR_RETURN(parser_, parsers_.Start(block_));
    keeps_features_ = options_.bits == 0 || options_.parse.names ||
                      block_.layout->HasKey(KeySource::Kind::kField);
    if (options_.checksums) checksum_ = Checksum(View(block_.bytes));
    if (copy_sample_) {
      batch.sample = std::make_unique<Block>();
      batch.sample->bytes.Append(View(block_.bytes));
      batch.sample->memory = block_.memory;
      batch.sample->layout = block_.layout;
    }
  }
  const auto features = [&] {
    size_t count = batch.slots.slots.size() + batch.features.hashes.size();
    for (const SlotRows& part : by_rank_) count += part.slots.size();
    return count;
  };
  while (!parser_->done() && batch.rows.rows.size() < kBatchRows &&
         features() < kBatchFeatures) {
    FTRL_RETURN_IF_ERROR(AddSlice(batch));
  }
  batch.layout = block_.layout;
  batch.lines = parser_->lines();
  batch.block_bytes = block_.bytes.size();
  batch.block_checksum = checksum_;
  SplitIntoShards(batch);
  const FieldTable& fields = parsers_.fields();
  FillKeys(*batch.layout, fields, batch.features, batch.rows);
  while (keeps_features_ && batch.field_names.size() < fields.size()) {
    batch.field_names.push_back(fields[batch.field_names.size()].name);
  }
  if (options_.finish) options_.finish(batch);
  return absl::OkStatus();
}

void Lane::SplitIntoShards(Batch& batch) {
  const int shards = options_.shards;
  batch.slots.Seal();
  batch.shards.resize(shards > 1 && by_rank_.empty() ? shards : 0);
  for (int k = 0; k < static_cast<int>(batch.shards.size()); ++k) {
    SelectSlots(batch.slots,
                ShardRange(uint64_t{1} << options_.bits, k, shards),
                batch.shards[k]);
  }
  batch.routed.resize(by_rank_.size() * shards);
  if (shards == 1) return by_rank_.swap(batch.routed);
  for (int rank = 0; rank < options_.ranks; ++rank) {
    by_rank_[rank].Seal();
    const uint64_t size = RankRange(options_.bits, rank, options_.ranks).size();
    for (int k = 0; k < shards; ++k)
      SelectSlots(by_rank_[rank], ShardRange(size, k, shards),
                  batch.routed[rank * shards + k]);
  }
}

absl::Status Lane::AddSlice(Batch& batch) {
  if (options_.bits == 0) {
    parser_->Parse(kMostSliceRows, batch.rows, batch.features);
    return absl::OkStatus();
  }
  slice_.Clear();
  parser_->Parse(slice_rows_, batch.rows, slice_);
  if (keeps_features_) batch.features.AppendNamed(slice_);
  if (crosser_) {
    FTRL_RETURN_IF_ERROR(crosser_->Cross(slice_, batch.rows, crossed_));
  }
  FeatureRows& features = crosser_ ? crossed_ : slice_;
  if (options_.renumber) options_.renumber(features);
  by_rank_.empty() ? slotter_.Add(features, batch.rows, batch.slots)
                   : router_.Add(features, batch.rows, by_rank_);
  slice_rows_ = std::clamp<size_t>(
      kSliceFeatures * features.rows() / (features.hashes.size() + 1) + 1, 1,
      kMostSliceRows);
  return absl::OkStatus();
}

}  // namespace ftrl
