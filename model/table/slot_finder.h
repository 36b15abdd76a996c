// Converts hashed features into table slots. Features of one row that share a
// slot are merged by summing their values.

#ifndef FTRL_MODEL_TABLE_SLOT_FINDER_H_
#define FTRL_MODEL_TABLE_SLOT_FINDER_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "io/rows/row_batch.h"
#include "model/table/repeat_finder.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Not thread-safe.
class SlotFinder {
 public:
  explicit SlotFinder(uint32_t bits) : shift_(64 - bits) {}

  // Appends the rows of `in` to `out`, without sealing it. They must be the
  // last rows of `batch`. A row with a value above kMaxValue is left empty, and
  // added to `batch.bad_rows`.
  void Add(const FeatureRows& in, RowBatch& batch, SlotRows& out);

 private:
  // The features of one row.
  struct RowFeatures {
    uint32_t* slots;
    float* values;
    size_t size;
  };

  // Merges the repeats in the rows of `in`, which are the last rows of `out`.
  // With `check_all`, it also checks every row against kMaxValue.
  void MergeRepeats(const FeatureRows& in, bool check_all, RowBatch& batch,
                    SlotRows& out);
  // These two store each slot's sum in its first feature, and zero the others.
  // They add in order of value, so the order of the row does not affect the
  // sum. Subtracting `origin` from `repeats` gives indices in the row.
  static void SumFew(RowFeatures row, std::span<const uint32_t> repeats,
                     size_t origin);
  void SumMany(RowFeatures row);

  uint32_t shift_;
  RepeatFinder repeat_finder_;
  std::vector<uint32_t> first_with_slot_;
  std::vector<std::pair<uint32_t, float>> repeats_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_SLOT_FINDER_H_
