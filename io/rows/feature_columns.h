// The features of some rows as they are made, a column at a time, and their
// turning into rows.

#ifndef FTRL_IO_ROWS_FEATURE_COLUMNS_H_
#define FTRL_IO_ROWS_FEATURE_COLUMNS_H_

#include <cstdint>

#include "io/base/buffer.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// Throughout, a hash or a value of 0 is no feature.
struct FeatureColumns {
  // Makes room for `count` rows of the fields below, and for no items.
  void Resize(size_t count);
  // Sets single column `k` from one hash for each row.
  void SetSingles(size_t k, const uint64_t* hashes);

  // Appends the rows from `begin` up to `end` to `out`. The last stays open.
  void AppendRows(size_t begin, size_t end, bool with_fields,
                  FeatureRows& out) const;

  size_t rows = 0;

  // Columns with at most one feature in a row, of value 1.
  Buffer<uint32_t> single_fields;
  Buffer<uint64_t> singles;  // Row after row.

  // Columns with any number of them. Row r of list k starts at the item
  // `item_starts[k * rows + r]`, and ends where the next starts.
  Buffer<uint32_t> list_fields;
  Buffer<uint32_t> item_starts;
  Buffer<uint64_t> items;

  // Columns with one feature, whose value varies.
  Buffer<uint32_t> numeric_fields;
  Buffer<uint64_t> numeric_hashes;
  Buffer<float> values;  // Row after row.
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_FEATURE_COLUMNS_H_
