// Read-only access to a model's weights, for scoring. There are three
// representations: the training table itself, a hash table of the nonzero
// weights, and an array of the nonzero weights that is indexed by a bitmap.

#ifndef FTRL_MODEL_WEIGHTS_WEIGHTS_H_
#define FTRL_MODEL_WEIGHTS_WEIGHTS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "io/base/buffer.h"
#include "io/base/team.h"
#include "io/rows/row_batch.h"
#include "model/files/export_file.h"
#include "model/learning/model.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Safe for concurrent use, except as noted at WeightsOfTable.
class Weights {
 public:
  // Receives a range of rows, and the sum of each row's terms from index 0.
  using TakeSums = absl::FunctionRef<void(RowRange, const MarginSum*)>;

  virtual ~Weights() = default;

  // Returns the number of bits that the slots of rows must have, after
  // Renumber.
  virtual uint32_t bits() const = 0;
  // Rewrites the hashes if the table has more than 2^kMaxLocalBits slots.
  virtual void Renumber(FeatureRows& /*features*/) const {}

  // Returns the weight of a feature, from a hash that has not been renumbered.
  virtual float Of(uint64_t hash) const = 0;
  virtual void Prefetch(uint64_t hash) const = 0;
  // Sets found[i] to Of(hashes[i]).
  virtual void OfEach(std::span<const uint64_t> hashes, float* found) const {
    constexpr size_t kAhead = 32;
    for (size_t i = 0; i < hashes.size(); ++i) {
      if (i + kAhead < hashes.size()) Prefetch(hashes[i + kAhead]);
      found[i] = Of(hashes[i]);
    }
  }

  // Sums the terms of every row, and passes the sums to `take` in row order.
  // `features` must be sealed. `take` may also use `scratch`.
  virtual void SumTerms(const SlotRows& features, Buffer<float>& scratch,
                        TakeSums take) const = 0;

  // Calls `take` with the weights in increasing order of slot. It visits every
  // nonzero weight, and may visit some that are zero.
  virtual void ForEach(absl::FunctionRef<void(WeightAt)> take) const = 0;
};

// Stores only the nonzero weights, in the representation that suits their
// density. This serves exports, and models whose table is not needed or does
// not fit. The slots must be increasing and below 2^bits. Fails if `bits` is
// above kMaxLocalBits and there are more than 2^31 weights.
absl::StatusOr<std::shared_ptr<const Weights>> WeightsOfList(
    const std::vector<WeightAt>& list, uint32_t bits);

// Stores the nonzero weights in slot order, with a bitmap of the slots that
// have one. The index takes a quarter of a byte per slot, so it stays in the
// cache where a table would not. The slots must be increasing and below 2^bits,
// and `bits` must be at most 31.
std::shared_ptr<const Weights> RankWeights(const std::vector<WeightAt>& list,
                                           uint32_t bits);

// Computes each weight from the model's slot on demand. `model` must have no
// pending rows, and must not change while the result is in use. If its table is
// one of several `team`, every process must sum the same rows, from one
// thread. `team` must outlive the result.
std::shared_ptr<const Weights> WeightsOfTable(
    std::shared_ptr<const Model> model, Team* team);

}  // namespace ftrl

#endif  // FTRL_MODEL_WEIGHTS_WEIGHTS_H_
