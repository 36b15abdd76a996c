#include "trainer/stream/slot_stage.h"

#include <algorithm>

#include "io/base/status_macros.h"
#include "model/learning/kernels.h"

namespace ftrl {

SlotStage::SlotStage(const SharedSchema& schema, const FieldTable& fields,
                     const SlotOptions& options)
    : options_(options),
      finder_(options.bits),
      router_(options.bits, options.ranks),
      by_rank_(options.ranks) {
  if (!schema->crosses().empty()) crosser_.emplace(schema, fields);
}

void SlotStage::Start(BatchSlots& out) {
  out.whole.Clear();
  for (SlotRows& part : by_rank_) part.Clear();
}

absl::Status SlotStage::Add(FeatureRows& slice, RowBatch& rows,
                            BatchSlots& out) {
  constexpr size_t kSliceFeatures = 1024;
  constexpr size_t kMostSliceRows = 64;
  if (crosser_) FTRL_RETURN_IF_ERROR(crosser_->Cross(slice, rows, crossed_));
  FeatureRows& features = crosser_ ? crossed_ : slice;
  if (options_.renumber) options_.renumber(features);
  by_rank_.empty() ? finder_.Add(features, rows, out.whole)
                   : router_.Add(features, rows, by_rank_);
  slice_rows_ = std::clamp<size_t>(
      kSliceFeatures * features.rows() / (features.hashes.size() + 1) + 1, 1,
      kMostSliceRows);
  return absl::OkStatus();
}

size_t SlotStage::features(const BatchSlots& out) const {
  size_t count = out.whole.slots.size();
  for (const SlotRows& part : by_rank_) count += part.slots.size();
  return count;
}

void SlotStage::Finish(BatchSlots& out) {
  const int shards = options_.shards;
  out.whole.Seal();
  out.shards.resize(shards > 1 && by_rank_.empty() ? shards : 0);
  for (int k = 0; k < static_cast<int>(out.shards.size()); ++k) {
    SelectSlots(out.whole, ShardRange(uint64_t{1} << options_.bits, k, shards),
                out.shards[k]);
  }

  out.routed.resize(by_rank_.size() * shards);
  if (shards == 1) return by_rank_.swap(out.routed);
  for (int rank = 0; rank < options_.ranks; ++rank) {
    by_rank_[rank].Seal();
    const uint64_t size = RankRange(options_.bits, rank, options_.ranks).size();
    for (int k = 0; k < shards; ++k)
      SelectSlots(by_rank_[rank], ShardRange(size, k, shards),
                  out.routed[rank * shards + k]);
  }
}

}  // namespace ftrl
