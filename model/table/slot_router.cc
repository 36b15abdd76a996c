#include "model/table/slot_router.h"

#include <algorithm>

#include "model/table/slot_selection.h"

namespace ftrl {

SlotRouter::SlotRouter(uint32_t bits, int ranks)
    : bits_(bits),
      parts_(ranks),
      next_(ranks),
      slot_finder_(std::min(bits, kMaxLocalBits)) {
  for (int rank = 0; rank < ranks; ++rank)
    first_slots_.push_back(RankRange(bits, rank, ranks).begin);
}

void SlotRouter::Add(const FeatureRows& in, RowBatch& batch,
                     std::span<SlotRows> out) {
  if (bits_ > kMaxLocalBits) return AddByHash(in, batch, out);
  whole_.Clear();
  slot_finder_.Add(in, batch, whole_);
  const auto ranks = static_cast<int>(out.size());
  for (int rank = 0; rank < ranks; ++rank) {
    const SlotRange owned = RankRange(bits_, rank, ranks);
    SelectSlots(whole_, {0, in.rows()}, owned,
                static_cast<uint32_t>(owned.begin), out[rank]);
  }
}

void SlotRouter::AddByHash(const FeatureRows& in, RowBatch& batch,
                           std::span<SlotRows> out) {
  const uint64_t ranks = parts_.size();
  const uint32_t shift = 64 - bits_;
  const uint32_t chunk_count_bits =
      bits_ - std::min<uint32_t>(bits_, kChunkBits);
  const uint64_t* const first_slots = first_slots_.data();
  const uint64_t* const hashes = in.hashes.data();
  uint64_t** const next = next_.data();
  const bool valued = !in.values.empty();
  for (FeatureRows& part : parts_) part.Clear();
  for (size_t r = 0; r < in.rows(); ++r) {
    const size_t begin = in.offsets[r];
    const size_t end = in.offsets[r + 1];
    for (size_t k = 0; k < ranks; ++k)
      next[k] = parts_[k].hashes.Room(end - begin);
    for (size_t i = begin; i < end; ++i) {
      const uint64_t slot = hashes[i] >> shift;
      // This is the inverse of RankRange.
      const uint64_t rank =
          (((slot >> kChunkBits) + 1) * ranks - 1) >> chunk_count_bits;
      *next[rank]++ = (slot - first_slots[rank]) << (64 - kMaxLocalBits);
      if (valued) parts_[rank].values.Add(in.values[i]);
    }
    for (size_t k = 0; k < ranks; ++k) {
      parts_[k].hashes.Keep(next[k] - parts_[k].hashes.end());
      parts_[k].EndRow();
    }
  }
  for (size_t k = 0; k < ranks; ++k) slot_finder_.Add(parts_[k], batch, out[k]);
}

}  // namespace ftrl
