// Rows in the form that the kernels take: lists of table slots, in which a slot
// occurs at most once per row. This header also defines how the table is
// divided among threads and ranks.

#ifndef FTRL_MODEL_TABLE_SLOT_ROWS_H_
#define FTRL_MODEL_TABLE_SLOT_ROWS_H_

#include <cstdint>
#include <span>

#include "io/base/buffer.h"
#include "model/model.pb.h"

namespace ftrl {

// Files store the table in chunks. A chunk is never split between ranks.
inline constexpr int kChunkBits = 16;
inline constexpr uint64_t kChunkSlots = uint64_t{1} << kChunkBits;
// Within one process, a slot index has at most this many bits.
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

// Returns the slots of one of `shards` shards. No two share a cache line.
SlotRange ShardRange(uint64_t table_size, int shard, int shards);

// Returns the part of a table of 2^bits slots that a rank holds. It may be
// empty.
SlotRange RankRange(uint32_t bits, int rank, int ranks);

class FieldRegistry;

struct FactorFeature {
  uint32_t slot;   // The index in the table of vectors.
  uint32_t field;  // The field's number in the field registry.
  float value;
};

// The features of consecutive rows that have factors. A feature occurs at most
// once per row. A row's features are in increasing order of hash, so sums over
// them do not depend on the order of the input's columns, and those that share
// a slot are adjacent.
struct FactorRows {
  struct Norm {
    float scale;      // It brings the row's values to a norm of at most 1.
    bool has_values;  // False if they are all 1.
  };

  std::span<const FactorFeature> operator[](size_t r) const {
    const uint32_t begin = r == 0 ? 0 : ends[r - 1];
    return {features.data() + begin, ends[r] - begin};
  }

  // Ends the row of the features that have been added since the last one.
  // `are_ones` promises that their values are all 1, which saves reading them.
  void EndRow(bool are_ones = false);
  void Append(const FactorRows& from, RowRange range);

  Buffer<uint32_t> ends;  // Row ends; empty without factors.
  Buffer<Norm> norms;     // One for each row.
  Buffer<FactorFeature> features;
  const FieldRegistry* registry = nullptr;
  // If true, the pair terms of rows with a weight of 0 are not computed.
  bool skips_unweighted = false;
};

// The slots and values of consecutive rows.
struct SlotRows {
  SlotRows() { Clear(); }

  size_t rows() const { return offsets.size() - 1; }
  void Clear();
  void Append(const SlotRows& from, RowRange range);
  // Makes room for `times` as many features as there are, so that the arrays
  // need not be copied as they grow.
  void Reserve(double times);
  // Removes all but the rows whose indices are in `kept`, which must increase.
  void KeepOnly(std::span<const size_t> kept);
  // Pads `slots` with copies of the last slot, because the kernels read whole
  // vectors past the end of a row. Call it after adding the last row.
  void Seal();

  Buffer<uint32_t> offsets;  // Row r is [offsets[r], offsets[r + 1]).
  Buffer<uint32_t> slots;
  Buffer<float> values;  // Empty if all are 1.
  FactorRows factors;
};

// Consecutive rows that have been scored, and whose updates are not yet
// applied.
struct ScoredRows {
  // Replaces the features with those of `range` in `from`.
  void CopyFeatures(const SlotRows& from, RowRange range);
  // Replaces the contents with the features of `row` whose local slots are in
  // `owned`. `number` becomes `first_row`. A PendingRow numbers slots in the
  // whole table, where local slot 0 is `first_slot`.
  void Restore(const PendingRow& row, uint64_t number, SlotRange owned,
               uint64_t first_slot);
  // Appends the features of row `index` to `row`, adding `first_slot` to each
  // slot.
  void Export(size_t index, uint64_t first_slot, PendingRow& row) const;

  uint64_t first_row = 0;  // The number of rows learned before these.
  SlotRows features;
  Buffer<float> weights;  // The weight that each feature was scored with.
  float bias_weight = 0;
  Buffer<float> residuals;  // One for each row.
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_SLOT_ROWS_H_
