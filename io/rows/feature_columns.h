// Collects features that are computed one column at a time, and transposes them
// into rows.

#ifndef FTRL_IO_ROWS_FEATURE_COLUMNS_H_
#define FTRL_IO_ROWS_FEATURE_COLUMNS_H_

#include <cstdint>

#include "io/base/buffer.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// In all members, a hash or a value of 0 means that there is no feature.
struct FeatureColumns {
  // Sizes the arrays for `count` rows of the current fields, and clears
  // `items`.
  void Resize(size_t count);
  // Sets single column `k` from `hashes`, which has one hash for each row.
  void SetSingles(size_t k, const uint64_t* hashes);

  // Appends rows [begin, end) to `out`. The last row is left open, so the
  // caller must call EndRow.
  void AppendRows(size_t begin, size_t end, bool with_fields,
                  FeatureRows& out) const;

  size_t rows = 0;

  // Single columns have at most one feature in a row, with value 1.
  Buffer<uint32_t> single_fields;
  Buffer<uint64_t> singles;  // In row-major order.

  // List columns have any number of such features. Row r of list k starts at
  // item `item_starts[k * rows + r]`, and ends where the next row starts.
  Buffer<uint32_t> list_fields;
  Buffer<uint32_t> item_starts;
  Buffer<uint64_t> items;

  // Numeric columns have one feature, whose value varies from row to row.
  Buffer<uint32_t> numeric_fields;
  Buffer<uint64_t> numeric_hashes;
  Buffer<float> values;  // In row-major order.
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_FEATURE_COLUMNS_H_
