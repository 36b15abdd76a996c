#include <algorithm>
#include <array>
#include <bit>

#include "model/weights/weight_ranks.h"
#include "model/weights/weights.h"

namespace ftrl {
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
    FindRanked(groups_.data(), weights_.data(), hashes, shift_, found);
  }

  void SumTerms(const SlotRows& features, Buffer<float>& scratch,
                TakeSums take) const override {
    std::array<MarginSum, 32> sums;
    for (size_t begin = 0; begin < features.rows(); begin += sums.size()) {
      const RowRange range = {begin,
                              std::min(begin + sums.size(), features.rows())};
      SumRanked(groups_.data(), weights_.data(), features, range, sums.data(),
                scratch);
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
  std::vector<float> weights_;  // By rank.
};

}  // namespace

std::shared_ptr<const Weights> RankWeights(const std::vector<WeightAt>& list,
                                           uint32_t bits) {
  return std::make_shared<RankedWeights>(list, bits);
}

}  // namespace ftrl
