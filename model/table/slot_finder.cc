#include "model/table/slot_finder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "io/base/limits.h"

namespace ftrl {
namespace {

constexpr size_t kFewRepeats = 8;

bool WithinLimit(const float* values, size_t count, float importance) {
  const float limit = kMaxValue / std::max(importance, 1.0F);
  uint32_t past = 0;
  for (size_t i = 0; i < count; ++i) past |= !(std::abs(values[i]) <= limit);
  return past == 0;
}

size_t DropZeros(uint32_t* slots, float* values, size_t from, size_t count) {
  size_t kept = from;
  for (size_t i = from; i < count; ++i) {
    const float value = values[i];
    slots[kept] = slots[i];
    values[kept] = value;
    kept += value != 0;
  }
  return kept;
}

}  // namespace

void SlotFinder::Add(const FeatureRows& in, RowBatch& batch, SlotRows& out) {
  const size_t rows = in.rows();
  const size_t count = in.hashes.size();
  const auto before = static_cast<uint32_t>(out.slots.size());
  repeat_finder_.Find(in, shift_, out.slots.Room(count));
  out.slots.Keep(count);
  uint32_t* const offsets = out.offsets.Room(rows);
  for (size_t r = 0; r < rows; ++r) offsets[r] = before + in.offsets[r + 1];
  out.offsets.Keep(rows);
  if (in.values.empty() && repeat_finder_.repeats.empty() && out.values.empty())
    return;

  const bool had_values = !in.values.empty() || !out.values.empty();
  out.values.Fill(before, 1);
  out.values.Append(in.values);
  out.values.Fill(before + count, 1);
  float max_weight = 1;
  for (const Row& row : std::span(batch.rows).last(rows))
    max_weight = std::max(max_weight, row.weight);
  // If the values pass with this weight, no sum of repeats can exceed the
  // limit.
  const float sum_of_all = max_weight * static_cast<float>(2 * count);
  const float one = 1;
  const bool check_all =
      in.values.empty() ? !WithinLimit(&one, 1, sum_of_all)
                        : !WithinLimit(in.values.data(), count, sum_of_all);
  if (check_all || !repeat_finder_.repeats.empty())
    MergeRepeats(in, check_all, batch, out);
  if (!had_values && out.slots.size() == before + count) out.values.Clear();
}

void SlotFinder::MergeRepeats(const FeatureRows& in, bool check_all,
                              RowBatch& batch, SlotRows& out) {
  const size_t before = out.slots.size() - in.hashes.size();
  uint32_t* const slots = &out.slots[before];
  float* const values = &out.values[before];
  uint32_t* const ends = out.offsets.end() - in.rows();
  const size_t first_row = batch.rows.size() - in.rows();
  // The features from `unmoved` on have yet to be moved back by `removed`.
  size_t unmoved = 0;
  uint32_t removed = 0;
  const auto move_up_to = [&](size_t end) {
    if (removed == 0) return;
    std::copy(slots + unmoved, slots + end, slots + unmoved - removed);
    std::copy(values + unmoved, values + end, values + unmoved - removed);
  };
  repeat_finder_.repeats.Add(~uint32_t{0});
  const uint32_t* next = repeat_finder_.repeats.data();
  for (size_t r = 0; r < in.rows(); ends[r++] -= removed) {
    const size_t begin = in.offsets[r];
    const size_t end = in.offsets[r + 1];
    if (*next >= end && !check_all) continue;
    const uint32_t* const first = next;
    while (*next < end) ++next;
    const std::span<const uint32_t> repeats(first, next);
    const RowFeatures row = {slots + begin, values + begin, end - begin};
    size_t kept = row.size;
    if (!repeats.empty()) {
      repeats.size() > kFewRepeats || row.size > kMaxSearchedFeatures
          ? SumMany(row)
          : SumFew(row, repeats, begin);
      // A value before the first repeat can be 0 only if a cross underflowed.
      kept = DropZeros(row.slots, row.values,
                       in.values.empty() ? repeats[0] - begin : 0, row.size);
    }
    if (check_all &&
        !WithinLimit(row.values, kept, batch.rows[first_row + r].weight)) {
      batch.bad_rows.try_emplace(
          first_row + r,
          BadRow{
              "",
              "a value exceeds the limit of 1e12 once it is scaled, crossed, "
              "summed with its repeats or weighted. Scale the values down"});
      kept = 0;
    }
    move_up_to(begin + kept);
    unmoved = end;
    removed += row.size - kept;
  }
  move_up_to(in.hashes.size());
  out.slots.Resize(out.slots.size() - removed);
  out.values.Resize(out.slots.size());
}

void SlotFinder::SumFew(RowFeatures row, std::span<const uint32_t> repeats,
                        size_t origin) {
  for (size_t k = 0; k < repeats.size(); ++k) {
    const size_t first = repeats[k] - origin;
    const uint32_t slot = row.slots[first];
    const auto has_slot = [&](uint32_t at) {
      return row.slots[at - origin] == slot;
    };
    if (std::any_of(repeats.begin(), repeats.begin() + k, has_slot)) continue;
    std::array<float, kFewRepeats + 2> terms;
    size_t count = 0;
    for (size_t i = first; i < row.size; ++i) {
      const bool same = row.slots[i] == slot;
      terms[count] = row.values[i];
      row.values[i] = same ? 0 : terms[count];
      count += same;
    }
    for (size_t i = 1; count > 2 && i < count; ++i) {
      auto* const term = terms.begin() + i;
      std::rotate(std::upper_bound(terms.begin(), term, *term), term, term + 1);
    }
    row.values[first] = static_cast<float>(
        std::accumulate(terms.begin(), terms.begin() + count, 0.0));
  }
}

void SlotFinder::SumMany(RowFeatures row) {
  constexpr uint32_t kFree = ~uint32_t{0};
  const auto [slots, values, count] = row;
  const size_t mask = std::bit_ceil(4 * count) - 1;
  first_with_slot_.assign(mask + 1, kFree);
  repeats_.clear();
  for (uint32_t i = 0; i < count; ++i) {
    size_t at = slots[i] & mask;
    while (first_with_slot_[at] != kFree &&
           slots[first_with_slot_[at]] != slots[i]) {
      at = (at + 1) & mask;
    }
    uint32_t& first = first_with_slot_[at];
    if (first == kFree) {
      first = i;
      continue;
    }
    repeats_.emplace_back(first, std::exchange(values[i], 0));
    if (values[first] != 0) {
      repeats_.emplace_back(first, std::exchange(values[first], 0));
    }
  }
  std::sort(repeats_.begin(), repeats_.end(), [](auto a, auto b) {
    return a.first != b.first ? a.first < b.first : a.second < b.second;
  });
  for (auto next = repeats_.begin(); next != repeats_.end();) {
    const uint32_t first = next->first;
    double sum = 0;
    for (; next != repeats_.end() && next->first == first; ++next) {
      sum += next->second;
    }
    values[first] = static_cast<float>(sum);
  }
}

}  // namespace ftrl
