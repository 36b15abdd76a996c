// Implements RankWeights, which is declared in weights.h.

#include <algorithm>
#include <array>
#include <bit>

#include "model/weights/weight_ranks.h"
#include "model/weights/weights.h"

// This code needs the vector width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/weights/ranked_weights.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "model/learning/row_terms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

template <bool kValued>
void SumEach(const SlotRows& features, RowRange range, const float* weights,
             MarginSum* sums) {
  for (size_t r = range.begin; r < range.end; ++r) {
    const RowView<kValued> row(features, r);
    TermSum sum;
    for (size_t i = 0; i < row.size; i += kLanes)
      sum.Add(row.Times(hn::LoadU(kFloats, weights + i), i));
    *sums++ = sum.Total(row, weights);
    weights += row.size;
  }
}

// Sets found[i] to the weight of slot_at(i). For prefetching, `slot_at` is also
// called with indices up to kAhead past the end.
template <typename SlotAt>
HWY_INLINE void LookUp(const SlotGroup* groups, const float* weights,
                       size_t count, SlotAt slot_at, float* found) {
  constexpr size_t kAhead = 64;  // This fits in a Buffer's slack.
  // With two loops, each has only one load that can miss the cache, so many
  // misses overlap.
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    uint32_t rank = RankOf(groups, slot_at(i));
    asm("" : "+r"(rank));  // Prevents vectorization.
    __builtin_prefetch(groups + slot_at(i + kAhead) / SlotGroup::kSlots);
    found[i] = std::bit_cast<float>(rank);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i)
    found[i] = weights[std::bit_cast<uint32_t>(found[i])];
}

void FindRanked(const SlotGroup* groups, const float* weights,
                std::span<const uint64_t> hashes, uint32_t shift,
                float* found) {
  LookUp(
      groups, weights, hashes.size(),
      [&](size_t i) {
        return static_cast<uint32_t>(hashes[std::min(i, hashes.size() - 1)] >>
                                     shift);
      },
      found);
}

void SumRanked(const SlotGroup* groups, const float* weights,
               const SlotRows& features, RowRange range, MarginSum* sums,
               Buffer<float>& scratch) {
  const uint32_t* const slots = &features.slots[features.offsets[range.begin]];
  const size_t count =
      features.offsets[range.end] - features.offsets[range.begin];
  scratch.Clear();
  float* const found = scratch.Room(count);
  LookUp(groups, weights, count, [slots](size_t i) { return slots[i]; }, found);
  (features.values.empty() ? SumEach<false> : SumEach<true>)(features, range,
                                                             found, sums);
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(FindRanked);
HWY_EXPORT(SumRanked);

namespace {

class RankedWeights final : public Weights {
 public:
  RankedWeights(const std::vector<WeightAt>& list, uint32_t bits)
      : shift_(64 - bits),
        groups_(((size_t{1} << bits) - 1) / SlotGroup::kSlots + 1) {
    weights_.reserve(list.size() + 1);
    weights_.push_back(0);
    for (const auto [slot, weight] : list) {
      SlotGroup& group = groups_[slot / SlotGroup::kSlots];
      if (group.used == 0) group.first = static_cast<uint32_t>(weights_.size());
      group.used |= 1U << slot % SlotGroup::kSlots;
      weights_.push_back(weight);
    }
  }

  uint32_t bits() const override { return 64 - shift_; }
  float Of(uint64_t hash) const override {
    return weights_[RankOf(groups_.data(),
                           static_cast<uint32_t>(hash >> shift_))];
  }
  void Prefetch(uint64_t hash) const override {
    __builtin_prefetch(&groups_[(hash >> shift_) / SlotGroup::kSlots]);
  }

  void OfEach(std::span<const uint64_t> hashes, float* found) const override {
    HWY_DYNAMIC_DISPATCH(FindRanked)(groups_.data(), weights_.data(), hashes,
                                     shift_, found);
  }

  void SumTerms(const SlotRows& features, Buffer<float>& scratch,
                TakeSums take) const override {
    std::array<MarginSum, 32> sums;
    for (size_t begin = 0; begin < features.rows(); begin += sums.size()) {
      const RowRange range = {begin,
                              std::min(begin + sums.size(), features.rows())};
      HWY_DYNAMIC_DISPATCH(SumRanked)(groups_.data(), weights_.data(), features,
                                      range, sums.data(), scratch);
      take(range, sums.data());
    }
  }

  void ForEach(absl::FunctionRef<void(WeightAt)> take) const override {
    size_t rank = 0;
    for (size_t g = 0; g < groups_.size(); ++g) {
      for (uint32_t left = groups_[g].used; left != 0; left &= left - 1)
        take(
            {g * SlotGroup::kSlots + std::countr_zero(left), weights_[++rank]});
    }
  }

 private:
  const uint32_t shift_;
  std::vector<SlotGroup> groups_;
  std::vector<float> weights_;  // Indexed by rank; element 0 is zero.
};

}  // namespace

std::shared_ptr<const Weights> RankWeights(const std::vector<WeightAt>& list,
                                           uint32_t bits) {
  return std::make_shared<RankedWeights>(list, bits);
}

}  // namespace ftrl
#endif
