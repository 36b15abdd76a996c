// Turns hashed features into slots, summing those of a row that share one.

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

// One thread at a time.
class SlotFinder {
 public:
  explicit SlotFinder(uint32_t bits) : shift_(64 - bits) {}

  // Appends the rows of `in` to `out`, unsealed. They are the last rows of
  // `batch`, where one with a value past kMaxValue is marked as bad.
  void Add(const FeatureRows& in, RowBatch& batch, SlotRows& out);

 private:
  // The features of one row.
  struct RowFeatures {
    uint32_t* slots;
    float* values;
    size_t size;
  };

  // Merges the repeats in the rows of `in`, which are the last of `out`.
  void MergeRepeats(const FeatureRows& in, bool check_all, RowBatch& batch,
                    SlotRows& out);
  // These leave each sum with the first feature of its slot, and 0 with the
  // others. Adding in the order of the values makes the row's order irrelevant.
  // `repeats` are places that are `origin` past those in the row.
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
