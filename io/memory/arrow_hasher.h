// Hashes the cells of one Arrow column of categories, a tile at a time. The
// entries of a small dictionary are hashed only once for each record batch.

#ifndef FTRL_IO_MEMORY_ARROW_HASHER_H_
#define FTRL_IO_MEMORY_ARROW_HASHER_H_

#include <array>
#include <cstdint>

#include "io/base/buffer.h"
#include "io/memory/arrow_column.h"
#include "io/rows/name_hasher.h"

namespace ftrl {

// Not thread-safe.
class ArrowHasher {
 public:
  ArrowHasher(uint64_t seed, NameRule rule) : seed_(seed), rule_(rule) {}

  // Returns whether Hash takes values of this type.
  static bool Takes(const ArrowValues& values);

  // Begins a record batch of `rows` rows. `dictionary` is the column's, or
  // null.
  void StartBatch(const ArrowValues* dictionary, int64_t rows);

  // Writes the hash of item k to `out[k]`, or 0 if it is missing. `out` must
  // point into a Buffer, and have room for a whole tile.
  void Hash(const ArrowTile& tile, uint64_t* out);

 private:
  // HashNames reads this many bytes from the start of each name.
  static constexpr size_t kReadBytes = 16;
  static constexpr size_t kMaxDigits = 20;

  void HashValues(const ArrowTile& tile, uint64_t* out);
  // These point `names_` at the text of the tile's items.
  template <typename Offset>
  void LoadStrings(const ArrowTile& tile);
  void LoadViews(const ArrowTile& tile);
  void WriteDigits(const ArrowTile& tile);

  uint64_t seed_;
  NameRule rule_;
  // Once the batch has used it, `entries_` has the hashes of this dictionary.
  const ArrowValues* small_dictionary_ = nullptr;
  Buffer<uint64_t> entries_;
  // Scratch space.
  TextSpans names_;
  Buffer<uint64_t> short_numbers_;
  std::array<char, ArrowTile::kMaxItems * kMaxDigits> text_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_HASHER_H_
