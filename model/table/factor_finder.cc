#include "model/table/factor_finder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include "io/base/portable_math.h"
#include "io/base/status_macros.h"

namespace ftrl {
namespace {

// Scales `row` down to a norm of 1 if its norm is larger. The first `ones`
// features are known to have the value 1.
void Normalize(std::span<FactorFeature> row, size_t ones) {
  const auto is_one = [](const FactorFeature& feature) {
    return feature.value == 1;
  };
  const double squares = std::all_of(row.begin() + ones, row.end(), is_one)
                             ? static_cast<double>(row.size())
                             : OrderFreeSum(0, row.size(), [&](size_t i) {
                                 return double{row[i].value} * row[i].value;
                               });
  if (squares <= 1) return;
  const auto scale = static_cast<float>(1 / std::sqrt(squares));
  for (FactorFeature& feature : row) feature.value *= scale;
}

}  // namespace

absl::Status FactorFinder::Add(const FeatureRows& in, FactorRows& out) {
  // A field is registered only when a feature uses it, because the field table
  // also lists ignored and empty fields, which must not count toward the limit.
  numbers_.resize(fields_.size(), kUnseen);
  field_counts_.Fill(fields_.size(), 0);
  for (size_t i = 0; seen_fields_ < numbers_.size() && i < in.hashes.size();
       ++i) {
    uint32_t& number = numbers_[in.fields[i]];
    if (number != kUnseen) continue;
    FTRL_ASSIGN_OR_RETURN(number,
                          registry_->NumberOf(fields_[in.fields[i]].name));
    all_take_part_ &= number != FieldRegistry::kExcluded;
    ++seen_fields_;
  }
  out.registry = registry_.get();
  out.features.Room(in.hashes.size());
  for (size_t r = 0; r < in.rows(); ++r) {
    FactorFeature* const begin = out.features.end();
    FactorFeature* rest = CopySingles(in, r, begin);
    FactorFeature* end = CopySorted(rest);
    if (MayShareSlots(begin, end)) [[unlikely]] {
      CollectAll(in, r);
      rest = begin;
      end = CopySorted(rest);
    }
    Normalize({begin, end}, in.values.empty() ? rest - begin : 0);
    out.singles.Add(static_cast<uint32_t>(rest - begin));
    out.features.Keep(end - begin);
    out.ends.Add(static_cast<uint32_t>(out.features.size()));
  }
  return absl::OkStatus();
}

FactorFeature* FactorFinder::CopySingles(const FeatureRows& in, size_t r,
                                         FactorFeature* out) {
  const size_t begin = in.offsets[r];
  const size_t size = in.offsets[r + 1] - begin;
  const uint32_t* const fields = &in.fields[begin];
  const uint64_t* const hashes = &in.hashes[begin];
  const uint32_t* const numbers = numbers_.data();
  const uint32_t shift = shift_;
  unsorted_.Clear();
  // Most rows have each field once, in the order of the field table.
  uint32_t irregular = !all_take_part_;
  for (size_t i = 1; i < size; ++i) irregular |= fields[i] <= fields[i - 1];
  if (irregular == 0) {
    for (size_t i = 0; i < size; ++i)
      out[i] = {static_cast<uint32_t>(hashes[i] >> shift), numbers[fields[i]],
                1};
    for (size_t i = 0; !in.values.empty() && i < size; ++i)
      out[i].value = in.values[begin + i];
    return out + size;
  }

  uint32_t* const counts = field_counts_.data();
  for (size_t i = 0; i < size; ++i) ++counts[fields[i]];
  for (size_t i = 0; i < size; ++i) {
    const uint32_t number = numbers[fields[i]];
    // The later features of a repeated field see a count of 0.
    const bool single = std::exchange(counts[fields[i]], 0) == 1;
    if (number == FieldRegistry::kExcluded) continue;
    if (single) {
      *out++ = {static_cast<uint32_t>(hashes[i] >> shift), number,
                in.value(begin + i)};
    } else {
      unsorted_.Add({hashes[i], number, in.value(begin + i)});
    }
  }
  return out;
}

bool FactorFinder::MayShareSlots(const FactorFeature* begin,
                                 const FactorFeature* end) {
  const RepeatFilter::Pass slots = filter_.StartRow();
  bool may_share = false;
  // Loading four slots before the filter's stores keeps the loads from waiting.
  for (; end - begin >= 4; begin += 4) {
    for (const uint32_t slot :
         {begin[0].slot, begin[1].slot, begin[2].slot, begin[3].slot})
      may_share |= slots.MayRepeat(slot);
  }
  for (; begin != end; ++begin) may_share |= slots.MayRepeat(begin->slot);
  return may_share;
}

void FactorFinder::CollectAll(const FeatureRows& in, size_t r) {
  unsorted_.Clear();
  for (size_t i = in.offsets[r]; i < in.offsets[r + 1]; ++i) {
    const uint32_t number = numbers_[in.fields[i]];
    if (number != FieldRegistry::kExcluded)
      unsorted_.Add({in.hashes[i], number, in.value(i)});
  }
}

FactorFeature* FactorFinder::CopySorted(FactorFeature* out) {
  if (unsorted_.empty()) return out;
  SortByHash();
  for (const HashedFeature* next = sorted_.begin(); next != sorted_.end();) {
    const HashedFeature first = *next;
    double sum = 0;
    for (; next != sorted_.end() && next->hash == first.hash; ++next)
      sum += next->value;
    if (sum != 0)
      *out++ = {static_cast<uint32_t>(first.hash >> shift_), first.field,
                static_cast<float>(sum)};
  }
  return out;
}

void FactorFinder::SortByHash() {
  constexpr size_t kMaxRanked = 128;
  const size_t size = unsorted_.size();
  const auto before = [](const HashedFeature& a, const HashedFeature& b) {
    return std::tie(a.hash, a.value) < std::tie(b.hash, b.value);
  };
  sorted_.Resize(size);
  if (size > kMaxRanked) {
    std::copy_n(unsorted_.begin(), size, sorted_.begin());
    std::sort(sorted_.begin(), sorted_.end(), before);
    return;
  }
  // Ranking each key by counting the smaller ones avoids mispredicted branches.
  // A key is the top bits of a hash followed by its index, so only near-ties
  // are left for the insertion sort below.
  constexpr size_t kKeysAtOnce = 8;
  using Keys = int16_t __attribute__((vector_size(2 * kKeysAtOnce)));
  std::array<Keys, kMaxRanked / kKeysAtOnce> keys = {};
  for (size_t i = 0; i < size; ++i) {
    keys[i / kKeysAtOnce][i % kKeysAtOnce] = static_cast<int16_t>(
        ((unsorted_[i].hash >> 55) * kMaxRanked + i) ^ 0x8000);
  }
  for (size_t first = 0; first < size; first += kKeysAtOnce) {
    const Keys own = keys[first / kKeysAtOnce];
    Keys ranks = {};
    for (size_t i = 0; i < size; ++i)
      ranks -= keys[i / kKeysAtOnce][i % kKeysAtOnce] < own;
    for (size_t k = 0; k < std::min(kKeysAtOnce, size - first); ++k)
      sorted_[ranks[k]] = unsorted_[first + k];
  }
  for (size_t i = 1; i < size; ++i) {
    for (size_t k = i; k > 0 && before(sorted_[k], sorted_[k - 1]); --k)
      std::swap(sorted_[k], sorted_[k - 1]);
  }
}

}  // namespace ftrl
