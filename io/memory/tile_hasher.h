// Hashes the categories, buckets and lists written as text of an Arrow table,
// one column of a tile at a time. It produces the same features as CellReader,
// in a different order.

#ifndef FTRL_IO_MEMORY_TILE_HASHER_H_
#define FTRL_IO_MEMORY_TILE_HASHER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/memory/arrow_column.h"
#include "io/memory/arrow_hasher.h"
#include "io/rows/feature_columns.h"
#include "io/tables/cell_reader.h"

namespace ftrl {

// Bit k of a mask stands for row k of the tile. Not thread-safe.
class TileHasher {
 public:
  // `layout` and `reader` must outlive the hasher.
  TileHasher(const FileLayout& layout, CellReader& reader)
      : layout_(layout), reader_(reader) {}

  // Makes the feature column `cell` part of every tile, or returns false if it
  // must be read row by row. Only the type of `cells` matters. Call it before
  // the first batch.
  bool Take(uint32_t cell, const ArrowColumn& cells);
  // Begins a record batch of `rows` rows, whose `fields` must stay valid while
  // it is hashed.
  void StartBatch(std::span<const ArrowField> fields, int64_t rows);

  // Computes features() for `rows` items of the batch's columns, from `first`
  // on. Returns a mask of the rows that CellReader might reject. Their features
  // are unspecified, and the caller must read those rows with CellReader.
  uint64_t Hash(int64_t first, size_t rows);
  FeatureColumns& features() { return features_; }

 private:
  const ArrowColumn& Cells(uint32_t cell) const {
    return *fields_[cell].values;
  }
  CellValue ValueOf(uint32_t cell, size_t r) {
    return Cells(cell).Value(first_ + static_cast<int64_t>(r), scratch_);
  }

  // These hash single column `k`. HashBuckets returns a mask of the cells that
  // it leaves to CellReader, such as text and infinities.
  void HashCategories(size_t k);
  uint64_t HashBuckets(size_t k);
  // Returns false if a row might have too many features.
  bool HashLists();

  const FileLayout& layout_;
  CellReader& reader_;
  // Column indices, in the same order as the fields of `features_`.
  std::vector<uint32_t> singles_, lists_;
  std::vector<ArrowHasher> hashers_;  // One for each of `singles_`.
  std::span<const ArrowField> fields_;
  int64_t first_ = 0;
  FeatureColumns features_;
  // Scratch space.
  ArrowTile column_;
  TextSpans list_cells_, list_items_;
  Buffer<char> list_text_;
  std::string scratch_;
};

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_TILE_HASHER_H_
