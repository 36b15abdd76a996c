// Converts a tile of single columns into rows of slots. Working by column, it
// compares each pair of fields for many rows at once, which is several times as
// fast as searching each row for features that share a slot.

#ifndef FTRL_MODEL_TABLE_COLUMN_MAPPER_H_
#define FTRL_MODEL_TABLE_COLUMN_MAPPER_H_

#include <cstdint>

#include "io/base/buffer.h"
#include "io/rows/feature_columns.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Not thread-safe.
class ColumnMapper {
 public:
  // The comparisons grow with the square of the fields.
  static constexpr size_t kMaxFields = 128;

  explicit ColumnMapper(uint32_t bits) : bits_(bits) {}

  // Appends the slots of `rows`, which must not be empty, to `out`. Returns
  // false and appends nothing if a SlotFinder must take the rows: if one of
  // them repeats a slot, if they have lists, numeric columns or more than
  // kMaxFields fields, or if a slot needs all 32 bits.
  bool Add(const ColumnRows& rows, SlotRows& out);

 private:
  const uint32_t bits_;
  // Scratch space.
  Buffer<uint32_t> entries_;
  Buffer<uint16_t> keys_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_COLUMN_MAPPER_H_
