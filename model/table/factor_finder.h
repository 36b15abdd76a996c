// Converts hashed features into the input of the factor kernel.

#ifndef FTRL_MODEL_TABLE_FACTOR_FINDER_H_
#define FTRL_MODEL_TABLE_FACTOR_FINDER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "io/rows/row_batch.h"
#include "model/table/field_registry.h"
#include "model/table/slot_rows.h"

namespace ftrl {

struct FactorOptions {
  uint32_t bits = 0;  // The table of vectors has 2^bits slots.
  std::shared_ptr<FieldRegistry> registry = nullptr;  // Null without factors.
};

// Selects the features whose fields have factors, sorts them, and sums repeats.
// Not thread-safe.
class FactorFinder {
 public:
  // `fields` must outlive the finder, and may grow between calls.
  FactorFinder(FactorOptions options, const FieldTable& fields)
      : registry_(std::move(options.registry)),
        shift_(64 - options.bits),
        fields_(fields) {}

  // Must be called after the field table is cleared.
  void ForgetFields() {
    numbers_.clear();
    seen_fields_ = 0;
  }

  // Appends the rows of `in`, or those in `range`, to `out`. `in` must have
  // fields and no crosses. Fails if the rows bring too many fields.
  absl::Status Add(const FeatureRows& in, RowRange range, FactorRows& out);
  absl::Status Add(const FeatureRows& in, FactorRows& out) {
    return Add(in, {0, in.rows()}, out);
  }

 private:
  static constexpr uint32_t kUnseen = FieldRegistry::kExcluded - 1;

  struct HashedFeature {
    uint64_t hash;
    uint32_t field;
    float value;
  };

  // The next two take the row of `size` features from `first` on. `ranks_` must
  // hold the ranks of its keys, unless it has more than kMaxRankedKeys.

  // Writes each feature at its rank. Returns false, and leaves garbage, if two
  // features have the same key.
  bool CopyByRank(const FeatureRows& in, size_t first, size_t size,
                  FactorFeature* out) const;
  // Sets `sorted_` to the features in order of hash and then of value. Their
  // fields are those of `in`.
  void Sort(const FeatureRows& in, size_t first, size_t size);
  // Writes `sorted_` with its repeats summed, and returns the end of the
  // output.
  FactorFeature* SumRepeats(FactorFeature* out) const;

  const std::shared_ptr<FieldRegistry> registry_;
  const uint32_t shift_;
  const FieldTable& fields_;
  std::vector<uint32_t> numbers_;  // Registry numbers, by field index.
  size_t seen_fields_ = 0;
  bool excludes_ = false;  // Whether any field so far has no factors.
  Buffer<int32_t> keys_;   // The top bits of the hashes.
  Buffer<int32_t> ranks_;
  Buffer<HashedFeature> sorted_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_FACTOR_FINDER_H_
