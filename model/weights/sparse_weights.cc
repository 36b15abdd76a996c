#include "model/weights/sparse_weights.h"

#include <algorithm>

namespace ftrl {

SparseWeights::SparseWeights(std::span<const WeightAt> weights)
    : homes_(weights.size() / 3 + 1) {
  buckets_.reserve(homes_ + 16);
  buckets_.resize(homes_);
  for (const auto [slot, weight] : weights) {
    if (weight == 0) continue;
    size_t at = Home(static_cast<uint32_t>(slot));
    while (buckets_[at].full()) ++at;
    Bucket& bucket = buckets_[at];
    size_t i = 0;
    while (bucket.weights[i / 4][i % 4] != 0) ++i;
    bucket.slots[i / 4][i % 4] = static_cast<uint32_t>(slot);
    bucket.weights[i / 4][i % 4] = std::bit_cast<uint32_t>(weight);
    if (buckets_.back().full()) buckets_.emplace_back();
  }
}

std::vector<WeightAt> SparseWeights::Sorted() const {
  std::vector<WeightAt> weights;
  for (const Bucket& bucket : buckets_) {
    for (size_t i = 0; i < kBucketSize; ++i) {
      const uint32_t bits = bucket.weights[i / 4][i % 4];
      if (bits != 0)
        weights.push_back(
            {bucket.slots[i / 4][i % 4], std::bit_cast<float>(bits)});
    }
  }
  std::sort(weights.begin(), weights.end(),
            [](WeightAt a, WeightAt b) { return a.slot < b.slot; });
  return weights;
}

}  // namespace ftrl
