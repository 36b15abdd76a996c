#include "model/table/factor_finder.h"

#include <algorithm>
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
  }
  out.registry = registry_.get();
  out.features.Room(last - first);
  for (size_t r = range.begin; r < range.end; ++r) {
    Sort(in, in.offsets[r], in.offsets[r + 1]);
    out.features.Keep(CopySorted(out.features.end()) - out.features.end());
    out.EndRow();
  }
  return absl::OkStatus();
}

void FactorFinder::Sort(const FeatureRows& in, size_t first, size_t last) {
  const size_t size = last - first;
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
  // A key is the top bits of a hash followed by its index, so only near-ties
  // are left for the insertion sort.
  int32_t* const keys = keys_.Room(size);
  int32_t* const ranks = ranks_.Room(size);
  for (size_t i = 0; i < size; ++i)
    keys[i] = static_cast<int32_t>((hashes[i] >> 42) * kMaxRankedKeys + i);
  RankKeys(keys, size, ranks);
  for (size_t i = 0; i < size; ++i) sorted[ranks[i]] = feature(i);
  for (size_t i = 1; i < size; ++i) {
    if (sorted[i - 1].hash < sorted[i].hash) [[likely]]
      continue;
    for (size_t k = i; k > 0 && before(sorted[k], sorted[k - 1]); --k)
      std::swap(sorted[k], sorted[k - 1]);
  }
}

FactorFeature* FactorFinder::CopySorted(FactorFeature* out) const {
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
    const uint32_t number = numbers[feature.field];
    if (number == FieldRegistry::kExcluded) continue;
    *out++ = {static_cast<uint32_t>(feature.hash >> shift), number,
              feature.value};
  }
  return out;
}

}  // namespace ftrl
