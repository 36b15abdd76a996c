// Collects features that are computed one column at a time, and transposes them
// into rows.

#ifndef FTRL_IO_ROWS_FEATURE_COLUMNS_H_
#define FTRL_IO_ROWS_FEATURE_COLUMNS_H_

#include <cstdint>

#include "io/base/buffer.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// A tile of up to kMaxRows rows. In all members, a hash or a value of 0 means
// that there is no feature.
struct FeatureColumns {
  static constexpr size_t kMaxRows = 64;
  static constexpr size_t kTransposedRows = 8;

  // Begins a tile: sizes the arrays for `count` rows of the current fields, and
  // clears `items`.
  void Resize(size_t count);
  // Returns the hashes of single column `k`. The columns must be written in
  // order, before any rows are appended. kMaxRows items may be read or written,
  // of which those past `rows` can belong to later columns.
  uint64_t* Singles(size_t k) {
    return CacheAligned(singles.data()) + k * stride();
  }
  const uint64_t* Singles(size_t k) const {
    return CacheAligned(singles.data()) + k * stride();
  }
  size_t stride() const {
    return (rows + kTransposedRows - 1) / kTransposedRows * kTransposedRows;
  }

  // Appends rows [begin, end) to `out`. The last row is left open, so the
  // caller must call EndRow.
  void AppendRows(size_t begin, size_t end, bool with_fields, FeatureRows& out);

  size_t rows = 0;

  // Single columns have at most one feature in a row, with value 1.
  Buffer<uint32_t> single_fields;
  Buffer<uint64_t> singles;
  // The kTransposedRows rows of `singles` from `first_transposed` on, in
  // row-major order.
  Buffer<uint64_t> transposed;
  size_t first_transposed = kMaxRows;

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

// Rows [begin, end) of a tile.
struct ColumnRows {
  size_t size() const { return end - begin; }
  // Appends the rows, if there are any, and ends the last.
  void AppendTo(bool with_fields, FeatureRows& out) const {
    if (begin == end) return;
    columns->AppendRows(begin, end, with_fields, out);
    out.EndRow();
  }

  FeatureColumns* columns = nullptr;
  size_t begin = 0;
  size_t end = 0;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_FEATURE_COLUMNS_H_
