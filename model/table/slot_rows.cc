#include "model/table/slot_rows.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ftrl {

namespace {

// Keeps the items of the `kept` rows, and moves their ends along with them.
// `ends` has one for each row.
template <typename... Items>
void KeepItems(std::span<const size_t> kept, uint32_t* ends,
               Buffer<Items>&... lists) {
  uint32_t size = 0;
  for (size_t k = 0; k < kept.size(); ++k) {
    // Rows that have not moved are the only ones whose ends are rewritten
    // early.
    const uint32_t begin = kept[k] == 0 ? 0 : ends[kept[k] - 1];
    const uint32_t count = ends[kept[k]] - begin;
    const auto move = [&](auto& list) {
      if (!list.empty())
        std::memmove(&list[size], &list[begin], count * sizeof(list[0]));
    };
    (move(lists), ...);
    ends[k] = size += count;
  }
  (lists.Resize(lists.empty() ? 0 : size), ...);
}

}  // namespace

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

void FactorRows::EndRow(bool are_ones) {
  ends.Add(static_cast<uint32_t>(features.size()));
  const std::span<const FactorFeature> row = (*this)[ends.size() - 1];
  const bool has_values =
      !are_ones && std::ranges::any_of(row, [](const FactorFeature& feature) {
        return feature.value != 1;
      });
  double squares = has_values ? 0 : static_cast<double>(row.size());
  for (size_t i = 0; has_values && i < row.size(); ++i)
    squares += double{row[i].value} * row[i].value;
  norms.Add(
      {static_cast<float>(1 / std::sqrt(std::max(squares, 1.0))), has_values});
}

void FactorRows::Append(const FactorRows& from, RowRange range) {
  if (from.ends.empty()) return;
  registry = from.registry;
  skips_unweighted = from.skips_unweighted;
  for (size_t r = range.begin; r < range.end; ++r) {
    features.Append(from[r]);
    norms.Add(from.norms[r]);
    ends.Add(static_cast<uint32_t>(features.size()));
  }
}

void SlotRows::Clear() {
  factors.ends.Clear();
  factors.norms.Clear();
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

void SlotRows::Reserve(double times) {
  const auto reserve = [&](auto& list) {
    list.Room(static_cast<size_t>(static_cast<double>(list.size()) *
                                  std::max(times - 1, 0.0)));
  };
  reserve(slots);
  reserve(values);
  reserve(factors.features);
}

void SlotRows::KeepOnly(std::span<const size_t> kept) {
  KeepItems(kept, &offsets[1], slots, values);
  offsets.Resize(kept.size() + 1);
  if (factors.ends.empty()) return;
  KeepItems(kept, factors.ends.data(), factors.features);
  factors.ends.Resize(kept.size());
  factors.norms.KeepOnly(kept);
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
