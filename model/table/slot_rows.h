// Rows as the kernels take them: slots of the table, each at most once a row.

#ifndef FTRL_MODEL_TABLE_SLOT_ROWS_H_
#define FTRL_MODEL_TABLE_SLOT_ROWS_H_

#include <cstdint>

#include "io/base/buffer.h"
#include "model/model.pb.h"

namespace ftrl {

// Files hold the table in chunks, and no chunk is split between ranks.
inline constexpr int kChunkBits = 16;
inline constexpr uint64_t kChunkSlots = uint64_t{1} << kChunkBits;
// One process numbers its slots with this many bits.
inline constexpr uint32_t kMaxLocalBits = 32;

struct SlotRange {
  uint64_t size() const { return end - begin; }

  uint64_t begin;
  uint64_t end;
};

struct RowRange {
  size_t size() const { return end - begin; }

  size_t begin;
  size_t end;
};

// Shard `shard` of `shards` of a table. No two share a cache line.
SlotRange ShardRange(uint64_t table_size, int shard, int shards);

// The part of a table of 2^bits slots that a rank holds. It may be empty.
SlotRange RankRange(uint32_t bits, int rank, int ranks);

class FieldRegistry;

struct FactorFeature {
  uint32_t slot;   // In the table of vectors.
  uint32_t field;  // As the roster numbers it.
  // Over the row's norm, so that the row's pairs need no scaling.
  float value;
};

// The features of rows that take part in factors. A row has each at most once.
// It starts with singles, which share neither a field nor a slot, in any order.
// The rest are in the order of their hashes.
struct FactorRows {
  std::span<const FactorFeature> operator[](size_t r) const {
    const uint32_t begin = r == 0 ? 0 : ends[r - 1];
    return {features.data() + begin, ends[r] - begin};
  }

  void Append(const FactorRows& from, RowRange range);

  Buffer<uint32_t> ends;     // Of each row; empty without factors.
  Buffer<uint32_t> singles;  // How many each row has.
  Buffer<FactorFeature> features;
  const FieldRegistry* registry = nullptr;
  // Whether nobody wants the margins of rows that have no weight.
  bool skips_unweighted = false;
};

struct SlotRows {
  SlotRows() { Clear(); }

  size_t rows() const { return offsets.size() - 1; }
  void Clear();
  void Append(const SlotRows& from, RowRange range);
  // Kernels read a whole vector at the end of a row. Call this after the last
  // row, so that what they find past it is the last slot again.
  void Seal();

  Buffer<uint32_t> offsets;  // Row r is [offsets[r], offsets[r + 1]).
  Buffer<uint32_t> slots;
  Buffer<float> values;  // Empty if all are 1.
  FactorRows factors;
};

// Consecutive rows between their scoring and their update.
struct ScoredRows {
  // Replaces the features with those of `range` in `from`.
  void CopyFeatures(const SlotRows& from, RowRange range);
  // In these two, `row` numbers slots in the whole table, where the local slot
  // 0 is `first_slot`.
  //
  // Becomes the part of `row` that lies in `owned`.
  void Restore(const PendingRow& row, uint64_t number, SlotRange owned,
               uint64_t first_slot);
  // Adds the features of row `index` to `row`.
  void Export(size_t index, uint64_t first_slot, PendingRow& row) const;

  uint64_t first_row = 0;  // The rows that were learned before these.
  SlotRows features;
  Buffer<float> weights;  // That scored each feature.
  float bias_weight = 0;
  Buffer<float> residuals;  // For each row.
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_SLOT_ROWS_H_
