// Turns the cells of a tile into features a column at a time, with SIMD. It
// gives what CellReader does, in another order.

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

// One thread at a time.
class ColumnHasher {
 public:
  // Both must outlive the hasher.
  ColumnHasher(const FileLayout& layout, CellReader& reader);

  // Sets features(), whose rows are the tile's places. Returns a bit for each
  // place with a cell that CellReader may refuse; its features are junk.
  uint64_t Hash(const TableTile& tile);

  // These too are of the last tile.
  const FeatureColumns& features() const { return features_; }
  Timestamp timestamp(size_t place) const { return timestamps_[place]; }
  // A bit for each place whose time is sound, and outside the window.
  uint64_t out_of_window() const { return out_of_window_; }

  // Replaces `cells` with those of any column, by place; empty where they are
  // one of `--missing`.
  void ReadColumn(const TableTile& tile, uint32_t column,
                  TextSpans& cells) const;

 private:
  uint64_t ReadTimes(const TableTile& tile, uint32_t column);
  void ClearMissing(TextSpans& cells) const;
  // These work on `cells_`.
  void HashList(size_t k, uint64_t seed);
  // Sets `numbers_`, with NaN for no value. Returns a bit for each cell that is
  // no number that `role` takes.
  uint64_t ReadNumbers(Column::Role role);
  // Returns a bit for each cell with a mark out of place.
  uint64_t Respell();

  const FileLayout& layout_;
  CellReader& reader_;
  // Cells, in the order of the fields of `features_`.
  std::vector<uint32_t> singles_, lists_, numerics_;
  FeatureColumns features_;
  TextSpans cells_;
  TextSpans items_;
  Buffer<char> respelled_;
  std::vector<TextSpans> time_parts_;  // The last columns of the layout.
  std::array<Timestamp, TableTile::kMaxRows> timestamps_ = {};
  uint64_t out_of_window_ = 0;
  Buffer<uint64_t> hashes_;
  Buffer<float> values_;
  alignas(64) std::array<double, kMaxDecimals> numbers_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_COLUMN_HASHER_H_
