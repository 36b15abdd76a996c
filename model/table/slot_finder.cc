#include "model/table/slot_finder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "io/base/limits.h"

namespace ftrl {
namespace {

// In a longer row, the filter's false alarms cost more than merging does.
constexpr size_t kMostFiltered = 600;

[[gnu::noinline]] bool Contains(const uint32_t* slots, size_t count,
                                uint32_t slot) {
  uint32_t found = 0;
  for (size_t i = 0; i < count; ++i) found |= slots[i] == slot;
  return found != 0;
}

bool WithinLimit(const float* values, size_t count, float importance) {
  const float most = kMaxValue / std::max(importance, 1.0F);
  uint32_t past = 0;
  for (size_t i = 0; i < count; ++i) past |= !(std::abs(values[i]) <= most);
  return past == 0;
}

}  // namespace

bool SlotFinder::WriteSlots(const uint64_t* hashes, size_t count,
                            uint32_t* slots) {
  const RepeatFilter::Pass filter = filter_.StartRow();
  const uint32_t shift = shift_;
  bool repeats = count > kMostFiltered;
  const auto write = [&](size_t i, uint32_t slot) {
    slots[i] = slot;
    if (filter.MayRepeat(slot)) [[unlikely]] {
      repeats = repeats || Contains(slots, i, slot);
    }
  };
  // Several loads go before their stores; see docs/architecture.md.
  constexpr size_t kStep = 6;
  size_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    std::array<uint32_t, kStep> some;
    for (size_t k = 0; k < kStep; ++k)
      some[k] = static_cast<uint32_t>(hashes[i + k] >> shift);
#pragma GCC unroll 6
    for (size_t k = 0; k < kStep; ++k) write(i + k, some[k]);
  }
  for (; i < count; ++i) write(i, static_cast<uint32_t>(hashes[i] >> shift));
  return repeats;
}

void SlotFinder::Add(const FeatureRows& in, RowBatch& batch, SlotRows& out) {
  const size_t first_row = batch.rows.size() - in.rows();
  out.slots.Room(in.hashes.size());
  for (size_t r = 0; r < in.rows(); ++r) {
    const size_t from = in.offsets[r];
    const size_t count = in.offsets[r + 1] - from;
    const size_t begin = out.slots.size();
    const bool repeats =
        WriteSlots(in.hashes.data() + from, count, out.slots.end());
    out.slots.Keep(count);
    if (!in.values.empty() || repeats) {
      const bool had_values = !out.values.empty() || !in.values.empty();
      out.values.Fill(begin, 1);
      if (!in.values.empty()) out.values.Append({&in.values[from], count});
      out.values.Fill(begin + count, 1);
      if (repeats) Merge(begin, out);
      if (!WithinLimit(&out.values[begin], out.values.size() - begin,
                       batch.rows[first_row + r].weight)) {
        batch.bad_rows.try_emplace(
            first_row + r,
            BadRow{"",
                   "a value is past the limit of 1e12 once it is scaled, "
                   "crossed, summed with its repeats or weighted"});
        out.slots.Resize(begin);
        out.values.Resize(begin);
      } else if (!had_values && out.slots.size() == begin + count) {
        out.values.Clear();
      }
    }
    out.offsets.Add(static_cast<uint32_t>(out.slots.size()));
  }
  if (!out.values.empty()) out.values.Fill(out.slots.size(), 1);
}

void SlotFinder::Merge(size_t begin, SlotRows& out) {
  constexpr uint32_t kFree = ~uint32_t{0};
  uint32_t* const slots = &out.slots[begin];
  float* const values = &out.values[begin];
  const size_t count = out.slots.size() - begin;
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
  // Adding in the order of their values makes the row's order irrelevant.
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
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    slots[kept] = slots[i];
    values[kept] = values[i];
    kept += values[kept] != 0;
  }
  out.slots.Resize(begin + kept);
  out.values.Resize(begin + kept);
}

}  // namespace ftrl
