#include "model/table/factor_finder.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "io/base/status_macros.h"
#include "model/table/key_ranks.h"

namespace ftrl {

absl::Status FactorFinder::Add(const FeatureRows& in, RowRange range,
                               FactorRows& out) {
  const size_t first = in.offsets[range.begin];
  const size_t last = in.offsets[range.end];
  // A field is registered only when a feature uses it, because the field table
  // also lists ignored and empty fields, which must not count toward the limit.
  numbers_.resize(fields_.size(), kUnseen);
  for (size_t i = first; seen_fields_ < numbers_.size() && i < last; ++i) {
    uint32_t& number = numbers_[in.fields[i]];
    if (number != kUnseen) continue;
    FTRL_ASSIGN_OR_RETURN(number,
                          registry_->NumberOf(fields_[in.fields[i]].name));
    ++seen_fields_;
    excludes_ |= number == FieldRegistry::kExcluded;
  }
  out.registry = registry_.get();
  out.features.Room(last - first);
  keys_.Resize(last - first);
  for (size_t i = 0; i < keys_.size(); ++i)
    keys_[i] = static_cast<int32_t>(in.hashes[first + i] >> 33);
  for (size_t r = range.begin; r < range.end; ++r) {
    const size_t begin = in.offsets[r];
    const size_t size = in.offsets[r + 1] - begin;
    FactorFeature* const row = out.features.end();
    if (size <= kMaxRankedKeys)
      RankKeys(&keys_[begin - first], size, ranks_.Room(size));
    const bool are_distinct =
        size <= kMaxRankedKeys && CopyByRank(in, begin, size, row);
    FactorFeature* end = row + size;
    if (!are_distinct) {
      Sort(in, begin, size);
      end = SumRepeats(row);
    }
    if (excludes_)
      end = std::remove_if(row, end, [](const FactorFeature& feature) {
        return feature.field == FieldRegistry::kExcluded;
      });
    out.features.Keep(end - row);
    out.EndRow(are_distinct && in.values.empty());
  }
  return absl::OkStatus();
}

bool FactorFinder::CopyByRank(const FeatureRows& in, size_t first, size_t size,
                              FactorFeature* __restrict out) const {
  const uint64_t* const hashes = in.hashes.data() + first;
  const uint32_t* const fields = in.fields.data() + first;
  const float* const values =
      in.values.empty() ? nullptr : in.values.data() + first;
  const uint32_t* const numbers = numbers_.data();
  const int32_t* const ranks = ranks_.data();
  const uint32_t shift = shift_;
  size_t total = 0;
  for (size_t i = 0; i < size; ++i) {
    total += ranks[i];
    out[ranks[i]] = {static_cast<uint32_t>(hashes[i] >> shift),
                     numbers[fields[i]], values == nullptr ? 1 : values[i]};
  }
  // Equal keys share the lowest of their ranks.
  return 2 * total + size == size * size;
}

void FactorFinder::Sort(const FeatureRows& in, size_t first, size_t size) {
  const uint64_t* const hashes = in.hashes.data() + first;
  const uint32_t* const fields = in.fields.data() + first;
  const float* const values =
      in.values.empty() ? nullptr : in.values.data() + first;
  const auto feature = [&](size_t i) {
    return HashedFeature{hashes[i], fields[i],
                         values == nullptr ? 1 : values[i]};
  };
  const auto before = [](const HashedFeature& a, const HashedFeature& b) {
    return std::tie(a.hash, a.value) < std::tie(b.hash, b.value);
  };
  sorted_.Resize(size);
  HashedFeature* const sorted = sorted_.data();
  if (size > kMaxRankedKeys) {
    for (size_t i = 0; i < size; ++i) sorted[i] = feature(i);
    std::sort(sorted, sorted + size, before);
    return;
  }
  // Only features with equal keys are left for the insertion sort.
  std::array<uint16_t, kMaxRankedKeys> placed;
  std::fill_n(placed.begin(), size, 0);
  for (size_t i = 0; i < size; ++i)
    sorted[ranks_[i] + placed[ranks_[i]]++] = feature(i);
  for (size_t i = 1; i < size; ++i) {
    if (sorted[i - 1].hash < sorted[i].hash) [[likely]]
      continue;
    for (size_t k = i; k > 0 && before(sorted[k], sorted[k - 1]); --k)
      std::swap(sorted[k], sorted[k - 1]);
  }
}

FactorFeature* FactorFinder::SumRepeats(FactorFeature* out) const {
  const uint32_t* const numbers = numbers_.data();
  const uint32_t shift = shift_;
  for (const HashedFeature *next = sorted_.begin(), *end = sorted_.end();
       next != end;) {
    HashedFeature feature = *next++;
    if (next != end && next->hash == feature.hash) [[unlikely]] {
      double sum = feature.value;
      for (; next != end && next->hash == feature.hash; ++next)
        sum += next->value;
      feature.value = static_cast<float>(sum);
      if (sum == 0) continue;
    }
    *out++ = {static_cast<uint32_t>(feature.hash >> shift),
              numbers[feature.field], feature.value};
  }
  return out;
}

}  // namespace ftrl
