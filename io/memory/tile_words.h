// SIMD steps on one column of a tile of rows. Each reads and writes kTileWords
// words, however many rows the tile has.

#ifndef FTRL_IO_MEMORY_TILE_WORDS_H_
#define FTRL_IO_MEMORY_TILE_WORDS_H_

#include <cstddef>
#include <cstdint>

namespace ftrl {

inline constexpr size_t kTileWords = 64;

// Sets `words[k]` to 0 unless bit k of `present` is set. Nulls are often
// scattered through a column, so a loop over them would be mispredicted.
void ClearNulls(uint64_t present, uint64_t* words);

// Replaces each of `numbers` that is below 10^8 with its decimal digits,
// followed by garbage, and writes how many there are to `sizes`. Returns a mask
// of the other numbers, whose results are garbage.
uint64_t WriteShortNumbers(uint64_t* numbers, uint64_t* sizes);

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_TILE_WORDS_H_
