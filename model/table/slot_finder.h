// Turns hashed features into slots, summing those of a row that share one.

#ifndef FTRL_MODEL_TABLE_SLOT_FINDER_H_
#define FTRL_MODEL_TABLE_SLOT_FINDER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "io/rows/repeat_filter.h"
#include "io/rows/row_batch.h"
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
  // Returns whether a slot may be there twice.
  bool WriteSlots(const uint64_t* hashes, size_t count, uint32_t* slots);
  // Works on the features of `out` from `begin`, which have values.
  void Merge(size_t begin, SlotRows& out);

  uint32_t shift_;
  RepeatFilter filter_;
  std::vector<uint32_t> first_with_slot_;
  std::vector<std::pair<uint32_t, float>> repeats_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_SLOT_FINDER_H_
