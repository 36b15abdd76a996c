// Where a scorer finds its weights.

#ifndef FTRL_MODEL_WEIGHTS_WEIGHTS_H_
#define FTRL_MODEL_WEIGHTS_WEIGHTS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "io/base/buffer.h"
#include "io/rows/row_batch.h"
#include "model/files/export_file.h"
#include "model/files/table_parts.h"
#include "model/learning/model.h"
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

// The nonzero weights alone: those of an export, or of a model whose table is
// not wanted or does not fit.

// The slots rise, and are those of a table of 2^bits.
absl::StatusOr<std::shared_ptr<const Weights>> WeightsOfList(
    const std::vector<WeightAt>& list, uint32_t bits);

// The nonzero weights in the order of their slots, behind one bit for each
// slot. At a quarter of a byte a slot, it stays in the cache where a table does
// not.

// The slots rise, and are those of a table of 2^bits, up to 2^31.
std::shared_ptr<const Weights> RankWeights(const std::vector<WeightAt>& list,
                                           uint32_t bits);

// The weights of a model, worked out from its slots as they are needed.

// `model` has no pending rows, and must not change while they are used. If it
// is one of several `parts`, every process sums the same rows, from one thread.
std::shared_ptr<const Weights> WeightsOfTable(
    std::shared_ptr<const Model> model, TableParts& parts);

}  // namespace ftrl

#endif  // FTRL_MODEL_WEIGHTS_WEIGHTS_H_
