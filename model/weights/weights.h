// Where a scorer finds its weights.

#ifndef FTRL_MODEL_WEIGHTS_WEIGHTS_H_
#define FTRL_MODEL_WEIGHTS_WEIGHTS_H_

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "io/base/buffer.h"
#include "io/rows/row_batch.h"
#include "model/files/export_file.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Any number of threads may read at once.
class Weights {
 public:
  // Takes some rows, and the sum of the terms of each.
  using TakeSums = absl::FunctionRef<void(RowRange, const MarginSum*)>;

  virtual ~Weights() = default;

  // Rows need slots of this many bits, after Renumber.
  virtual uint32_t bits() const = 0;
  virtual void Renumber(FeatureRows& /*features*/) const {}

  virtual float Of(uint64_t hash) const = 0;
  virtual void Prefetch(uint64_t hash) const = 0;
  // `Of` for many at once.
  virtual void OfEach(std::span<const uint64_t> hashes, float* found) const {
    constexpr size_t kAhead = 32;
    for (size_t i = 0; i < hashes.size(); ++i) {
      if (i + kAhead < hashes.size()) Prefetch(hashes[i + kAhead]);
      found[i] = Of(hashes[i]);
    }
  }

  // Goes through all the rows in order. They must be sealed. `take` may use
  // `scratch` too.
  virtual void SumTerms(const SlotRows& features, Buffer<float>& scratch,
                        TakeSums take) const = 0;

  // In rising order of slot. Some may be 0.
  virtual void ForEach(absl::FunctionRef<void(WeightAt)> take) const = 0;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_WEIGHTS_WEIGHTS_H_
