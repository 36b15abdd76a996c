// Converts the cells of a TableTile into features one column at a time, with
// SIMD. It produces the same features as CellReader, in a different order.

#ifndef FTRL_IO_TABLES_COLUMN_HASHER_H_
#define FTRL_IO_TABLES_COLUMN_HASHER_H_

#include <array>
#include <cstdint>
#include <vector>

#include "io/rows/decimals.h"
#include "io/rows/feature_columns.h"
#include "io/tables/cell_reader.h"
#include "io/tables/table_tile.h"

namespace ftrl {

// Splits `cells`, which has one cell of `column` for each row of `out`, and
// hashes the items as list `k`. The lists of a tile must be hashed in order.
// `cells` may be modified, and `items` is scratch space.
void HashList(const FileLayout& layout, const CellReader::FeatureColumn& column,
              TextSpans& cells, TextSpans& items, size_t k,
              FeatureColumns& out);

// Rows are identified by their place in the tile (see TableTile), and bit i of
// a mask stands for place i. This class is not thread-safe.
class ColumnHasher {
 public:
  // `layout` and `reader` must outlive the hasher.
  ColumnHasher(const FileLayout& layout, CellReader& reader);

  // Computes features() for the regular rows of `tile`. Returns a mask of the
  // rows that CellReader might reject. Their features are unspecified, and the
  // caller must read those rows again with CellReader.
  uint64_t Hash(const TableTile& tile);

  // These three describe the tile that was last passed to Hash.
  FeatureColumns& features() { return features_; }
  Timestamp timestamp(size_t place) const { return timestamps_[place]; }
  // Returns a mask of the rows whose time is valid but outside the time window.
  uint64_t out_of_window() const { return out_of_window_; }

  // Replaces `cells` with the cells of `column`, which may be a derived column.
  // Values that are listed in `--missing` become empty, except that the null
  // words may remain.
  void ReadColumn(const TableTile& tile, uint32_t column,
                  TextSpans& cells) const;

 private:
  // Sets `timestamps_`, `time_parts_` and `out_of_window_`. Returns a mask of
  // the rows whose time is invalid.
  uint64_t ReadTimes(const TableTile& tile, uint32_t column);
  // Hashes `cells_` as the bucketed single column `k` of `features_`. Returns a
  // mask of the invalid cells.
  uint64_t HashBuckets(const TableTile& tile, size_t k);
  // Parses `cells_` into `numbers_`, with NaN for a missing value. Returns a
  // mask of the cells that are not valid numbers for `role`.
  uint64_t ReadNumbers(Column::Role role);
  // Converts the decimal and thousands marks in `cells_`. Returns a mask of the
  // cells that have a misplaced mark.
  uint64_t Normalize();

  const FileLayout& layout_;
  CellReader& reader_;
  // Column indices, in the same order as the fields of `features_`.
  std::vector<uint32_t> singles_, lists_, numerics_;
  FeatureColumns features_;
  TextSpans cells_;
  TextSpans items_;
  FeatureRows one_cell_;
  Buffer<char> respelled_;
  std::vector<TextSpans> time_parts_;  // The last columns of the layout.
  std::array<Timestamp, TableTile::kMaxRows> timestamps_ = {};
  uint64_t out_of_window_ = 0;
  Buffer<float> values_;
  alignas(64) std::array<double, kMaxDecimals> numbers_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_COLUMN_HASHER_H_
