// The nonzero weights of a model, for scoring in little memory.

#ifndef FTRL_MODEL_WEIGHTS_SPARSE_WEIGHTS_H_
#define FTRL_MODEL_WEIGHTS_SPARSE_WEIGHTS_H_

#include <array>
#include <bit>
#include <span>
#include <vector>

#include "model/files/export_file.h"

namespace ftrl {

// A lookup nearly always reads one cache line, and takes no branch on whether
// the slot is there. Any number of threads may read at once.
class SparseWeights {
 public:
  // Slots are distinct, and below 2^32.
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

  // In rising order of slot.
  std::vector<WeightAt> Sorted() const;

 private:
  using Words = uint32_t __attribute__((vector_size(16)));
  static constexpr size_t kBucketSize = 8;

  struct alignas(64) Bucket {
    bool full() const { return weights[1][3] != 0; }

    std::array<Words, 2> slots = {};
    std::array<Words, 2> weights = {};  // As bits; 0 marks a free place.
  };

  size_t Home(uint32_t slot) const {
    const uint32_t mixed = slot * 0x9E3779B9U;
    return mixed * homes_ >> 32;
  }

  uint64_t homes_;
  std::vector<Bucket> buckets_;  // The homes and more; the last is never full.
};

}  // namespace ftrl

#endif  // FTRL_MODEL_WEIGHTS_SPARSE_WEIGHTS_H_
