// Turns hashed features into those that factors take.

#ifndef FTRL_MODEL_TABLE_FACTOR_FINDER_H_
#define FTRL_MODEL_TABLE_FACTOR_FINDER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "io/rows/feature_hash.h"
#include "io/rows/row_batch.h"
#include "model/table/field_registry.h"
#include "model/table/slot_rows.h"

namespace ftrl {

struct FactorOptions {
  uint32_t bits = 0;  // Of the table of vectors.
  std::shared_ptr<FieldRegistry> registry = nullptr;  // Null without factors.
};

// One thread at a time.
class FactorFinder {
 public:
  // `fields` must outlive the finder, and may grow between calls.
  FactorFinder(FactorOptions options, const FieldTable& fields)
      : registry_(std::move(options.registry)),
        shift_(64 - options.bits),
        fields_(fields) {}

  // Call it after the table of fields is cleared.
  void ForgetFields() {
    numbers_.clear();
    seen_fields_ = 0;
  }

  // Appends the rows of `in`, which has fields and no crosses, to `out`.
  absl::Status Add(const FeatureRows& in, FactorRows& out);

 private:
  static constexpr uint32_t kUnseen = FieldRegistry::kNoPart - 1;

  struct HashedFeature {
    uint64_t hash;
    uint32_t field;
    float value;
  };

  // Writes the features of row `r` that are alone in their fields, and returns
  // the end of them. The others go to `unsorted_`.
  FactorFeature* CopySingles(const FeatureRows& in, size_t r,
                             FactorFeature* out);
  // All that take part go to `unsorted_`.
  void CollectAll(const FeatureRows& in, size_t r);
  // Writes `unsorted_`, in order and with repeats summed.
  FactorFeature* CopySorted(FactorFeature* out);
  bool MayShareSlots(const FactorFeature* begin, const FactorFeature* end);
  // From `unsorted_` into `sorted_`.
  void SortByHash();

  const std::shared_ptr<FieldRegistry> registry_;
  const uint32_t shift_;
  const FieldTable& fields_;
  std::vector<uint32_t> numbers_;  // By field.
  size_t seen_fields_ = 0;
  bool all_take_part_ = true;
  RepeatFilter filter_;
  Buffer<uint32_t> field_counts_;  // By field; 0 between rows.
  Buffer<HashedFeature> unsorted_;
  Buffer<HashedFeature> sorted_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_FACTOR_FINDER_H_
