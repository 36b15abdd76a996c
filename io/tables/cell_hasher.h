// Hashes the usual cells of a table's row with SIMD, eight columns at a time:
// categories of 4 to 8 bytes, and bucketed integers. It takes no branch on a
// cell, since whether one is empty cannot be predicted.

#ifndef FTRL_IO_TABLES_CELL_HASHER_H_
#define FTRL_IO_TABLES_CELL_HASHER_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "io/base/buffer.h"
#include "io/rows/feature_hash.h"
#include "io/rows/row_batch.h"

namespace ftrl {

class CellHasher {
 public:
  static constexpr size_t kGroupCells = 8;
  // 2 to this power is above any integer of eight digits.
  static constexpr uint32_t kKnownPowers = 27;

  struct alignas(64) Group {
    // All ones where the column has that role.
    std::array<uint64_t, kGroupCells> categories = {};
    std::array<uint64_t, kGroupCells> buckets = {};
    // A ShortNameHasher's key, or where a column's bucket hashes start.
    std::array<uint64_t, kGroupCells> keys = {};
    std::array<uint32_t, kGroupCells> fields = {};
    uint32_t first_cell = 0;
    bool has_categories = false;
    bool has_buckets = false;
  };

  // Cells must rise from one call to the next.
  void AddCategory(uint32_t cell, const FieldTable::Field& field);
  void AddBucket(uint32_t cell, const FieldTable::Field& field);

  // Cell i lies in `text` after ends[i] and before ends[i + 1]; both are in
  // Buffers. Adds features to the open row, with fields if `with_fields`, and
  // sets `others` to the filled cells that it could not hash. `tidy` is as in
  // Marks.
  void HashRow(const char* text, const uint32_t* ends, bool tidy,
               bool with_fields, FeatureRows& features,
               Buffer<uint32_t>& others) const;

  // The hash of the bucket of a finite number, in the column `cell`.
  uint64_t HashBucket(uint32_t cell, uint64_t field_seed, double number) const {
    const auto bits = std::bit_cast<uint64_t>(number);
    const uint64_t size = bits << 1;
    const uint64_t power = (size >> 53) - 1023;
    const bool is_power = size << 11 == 0;
    if ((size != 0) & ((power >= kKnownPowers) | ((power == 0) & !is_power)))
        [[unlikely]] {
      return HashFeature(field_seed, BucketName(number));
    }
    const size_t step =
        (power + 2 - ((power < 2) & is_power)) & -uint64_t{size != 0};
    return BucketHashes(cell)[2 * step + (bits >> 63)];
  }
  // Of 0, 1, 2 and then the powers of two from 2^1, each before its negative.
  const uint64_t* BucketHashes(uint32_t cell) const {
    return &bucket_hashes_[first_bucket_hash_[cell]];
  }

 private:
  Group& GroupOf(uint32_t cell, uint32_t field);

  std::vector<Group> groups_;
  std::vector<uint64_t> bucket_hashes_;
  std::vector<size_t> first_bucket_hash_;  // By cell.
};

// Consecutive cells of one column.
struct ColumnTile {
  static constexpr size_t kCells = 64;

  uint64_t present = 0;  // A bit for each cell that is not null.
  // A category's first eight bytes, or the bits of a double.
  std::array<uint64_t, kCells> words = {};
  std::array<uint64_t, kCells> sizes = {};  // Of categories.
};

// These replace each word with its hash, or 0 for no feature, and return a bit
// for each cell that they could not hash.
uint64_t HashCategoryTile(uint64_t field_seed, ColumnTile& tile);
uint64_t HashBucketTile(const uint64_t* bucket_hashes, ColumnTile& tile);

// Adds to the open row those of `count` hashes that are not 0, with their
// `fields` unless that is null. Both are in Buffers.
void AddNonzeroHashes(const uint64_t* hashes, const uint32_t* fields,
                      size_t count, FeatureRows& features);

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_CELL_HASHER_H_
