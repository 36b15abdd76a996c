#include "model/table/slot_rows.h"

#include <algorithm>

namespace ftrl {

SlotRange ShardRange(uint64_t table_size, int shard, int shards) {
  const auto start = [&](int k) {
    return k == shards ? table_size : (table_size * k / shards) & ~uint64_t{15};
  };
  return {start(shard), start(shard + 1)};
}

SlotRange RankRange(uint32_t bits, int rank, int ranks) {
  const uint64_t slots = uint64_t{1} << bits;
  const uint64_t chunks = (slots + kChunkSlots - 1) / kChunkSlots;
  const auto start = [&](int k) {
    return std::min(slots, chunks * k / ranks * kChunkSlots);
  };
  return {start(rank), start(rank + 1)};
}

void FactorRows::Append(const FactorRows& from, RowRange range) {
  if (from.ends.empty()) return;
  registry = from.registry;
  skips_unweighted = from.skips_unweighted;
  for (size_t r = range.begin; r < range.end; ++r) {
    features.Append(from[r]);
    singles.Add(from.singles[r]);
    ends.Add(static_cast<uint32_t>(features.size()));
  }
}

void SlotRows::Clear() {
  factors.ends.Clear();
  factors.singles.Clear();
  factors.features.Clear();
  offsets.Clear();
  offsets.Add(0);
  slots.Clear();
  values.Clear();
}

void SlotRows::Seal() {
  constexpr size_t kWidestVector = 16;
  if (slots.empty()) return;
  const uint32_t last = slots.back();
  std::fill_n(slots.Room(kWidestVector), kWidestVector, last);
}

void SlotRows::Append(const SlotRows& from, RowRange range) {
  factors.Append(from.factors, range);
  const uint32_t first = from.offsets[range.begin];
  const uint32_t count = from.offsets[range.end] - first;
  const auto before = static_cast<uint32_t>(slots.size());
  for (size_t r = range.begin; r < range.end; ++r)
    offsets.Add(from.offsets[r + 1] - first + before);
  slots.Append({from.slots.data() + first, count});
  if (!from.values.empty()) {
    values.Fill(before, 1);
    values.Append({from.values.data() + first, count});
  }
  if (!values.empty()) values.Fill(slots.size(), 1);
}

void ScoredRows::CopyFeatures(const SlotRows& from, RowRange range) {
  features.Clear();
  features.Append(from, range);
  features.Seal();
}

void ScoredRows::Restore(const PendingRow& row, uint64_t number,
                         SlotRange owned, uint64_t first_slot) {
  first_row = number;
  bias_weight = row.bias_weight();
  residuals.Clear();
  residuals.Add(row.residual());
  features.Clear();
  weights.Clear();
  for (int i = 0; i < row.slots_size(); ++i) {
    const uint64_t slot = row.slots(i) - first_slot;
    if (slot < owned.begin || slot >= owned.end) continue;
    features.slots.Add(static_cast<uint32_t>(slot));
    features.values.Add(row.values(i));
    weights.Add(row.weights(i));
  }
  features.offsets.Add(static_cast<uint32_t>(weights.size()));
  features.Seal();
}

void ScoredRows::Export(size_t index, uint64_t first_slot,
                        PendingRow& row) const {
  for (size_t i = features.offsets[index]; i < features.offsets[index + 1];
       ++i) {
    row.add_slots(first_slot + features.slots[i]);
    row.add_values(features.values.empty() ? 1 : features.values[i]);
    row.add_weights(weights[i]);
  }
}

}  // namespace ftrl
