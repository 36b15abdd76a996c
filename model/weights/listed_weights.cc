// Implements WeightsOfList, which is declared in weights.h.

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

// A read-only hash table from slot to nonzero weight. A lookup nearly always
// reads one cache line, and does not branch on whether the slot is present.
class SparseWeights {
 public:
  // The slots must be distinct, and below 2^32.
  explicit SparseWeights(std::span<const WeightAt> weights);

  void Prefetch(uint32_t slot) const {
    __builtin_prefetch(&buckets_[Home(slot)]);
  }

  float operator[](uint32_t slot) const {
    for (size_t at = Home(slot);; ++at) {
      const Bucket& bucket = buckets_[at];
      Words found = (bucket.slots[0] == slot) & bucket.weights[0];
      found |= (bucket.slots[1] == slot) & bucket.weights[1];
      const uint32_t bits = (found[0] | found[1]) | (found[2] | found[3]);
      if (!bucket.full() || bits != 0) [[likely]]
        return std::bit_cast<float>(bits);
    }
  }

  // Returns the weights in increasing order of slot.
  std::vector<WeightAt> Sorted() const;

 private:
  using Words = uint32_t __attribute__((vector_size(16)));
  static constexpr size_t kBucketSize = 8;

  struct alignas(64) Bucket {
    bool full() const { return weights[1][3] != 0; }

    std::array<Words, 2> slots = {};
    std::array<Words, 2> weights = {};  // Float bits; 0 if unused.
  };

  size_t Home(uint32_t slot) const {
    const uint32_t mixed = slot * 0x9E3779B9U;
    return mixed * homes_ >> 32;
  }

  uint64_t homes_;
  // The `homes_` buckets that slots hash to, and then overflow buckets. The
  // last bucket is never full, so every probe ends.
  std::vector<Bucket> buckets_;
};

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

class ListedWeights : public Weights {
 public:
  ListedWeights(const std::vector<WeightAt>& list, uint32_t bits)
      : shift_(64 - bits), weights_(list) {}

  uint32_t bits() const final { return 64 - shift_; }
  float Of(uint64_t hash) const override {
    return weights_[static_cast<uint32_t>(hash >> shift_)];
  }
  void Prefetch(uint64_t hash) const final {
    weights_.Prefetch(static_cast<uint32_t>(hash >> shift_));
  }

  void SumTerms(const SlotRows& features, Buffer<float>& /*scratch*/,
                TakeSums take) const final {
    constexpr size_t kAhead = 32;
    const Buffer<uint32_t>& slots = features.slots;
    for (size_t i = 0; i < std::min(kAhead, slots.size()); ++i)
      weights_.Prefetch(slots[i]);
    for (size_t r = 0; r < features.rows(); ++r) {
      MarginSum sum = 0;
      for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i) {
        if (i + kAhead < slots.size()) weights_.Prefetch(slots[i + kAhead]);
        const float weight = weights_[slots[i]];
        sum += ToTerm(features.values.empty() ? weight
                                              : weight * features.values[i]);
      }
      take({r, r + 1}, &sum);
    }
  }

  void ForEach(absl::FunctionRef<void(WeightAt)> take) const override {
    for (const WeightAt entry : weights_.Sorted()) take(entry);
  }

 private:
  const uint32_t shift_;
  const SparseWeights weights_;
};

// Weights for a table of more than 2^kMaxLocalBits slots. The slots that have a
// weight are renumbered from 0, and all others get numbers from 2^31 up.
class WideWeights final : public ListedWeights {
 public:
  static constexpr uint32_t kMaxWeights = uint32_t{1} << 31;

  WideWeights(const std::vector<WeightAt>& list, uint32_t bits)
      : ListedWeights(Numbered(list), kMaxLocalBits), wide_shift_(64 - bits) {
    for (const WeightAt& entry : list) {
      numbers_[entry.slot] = static_cast<uint32_t>(slots_.size());
      slots_.push_back(entry.slot);
    }
  }

  void Renumber(FeatureRows& features) const override {
    for (uint64_t& hash : features.hashes) hash = Renumbered(hash);
  }

  float Of(uint64_t hash) const override {
    return ListedWeights::Of(Renumbered(hash));
  }

  void ForEach(absl::FunctionRef<void(WeightAt)> take) const override {
    ListedWeights::ForEach(
        [&](WeightAt entry) { take({slots_[entry.slot], entry.weight}); });
  }

 private:
  static std::vector<WeightAt> Numbered(std::vector<WeightAt> list) {
    for (size_t i = 0; i < list.size(); ++i) list[i].slot = i;
    return list;
  }

  uint64_t Renumbered(uint64_t hash) const {
    const uint64_t slot = hash >> wide_shift_;
    const auto found = numbers_.find(slot);
    const uint32_t number = found != numbers_.end()
                                ? found->second
                                : static_cast<uint32_t>(slot) | kMaxWeights;
    return uint64_t{number} << (64 - kMaxLocalBits);
  }

  const uint32_t wide_shift_;
  std::vector<uint64_t> slots_;
  HashMap<uint64_t, uint32_t> numbers_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Weights>> WeightsOfList(
    const std::vector<WeightAt>& list, uint32_t bits) {
  // At this density or above, the ranked form takes at most 68 bytes per
  // weight.
  constexpr size_t kMaxSlotsPerWeight = 256;
  if (bits < kMaxLocalBits &&
      size_t{1} << bits <= kMaxSlotsPerWeight * list.size())
    return RankWeights(list, bits);
  if (bits <= kMaxLocalBits) return std::make_shared<ListedWeights>(list, bits);
  if (list.size() > WideWeights::kMaxWeights) {
    return DataError(
        "it exceeds the limit of 2^31 nonzero weights for prediction. Train "
        "with a larger --l1");
  }
  return std::make_shared<WideWeights>(list, bits);
}

}  // namespace ftrl
