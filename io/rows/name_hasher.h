// HashFeature for many names at once. Names of up to 8 bytes share vectors,
// and longer ones are taken in groups of like length, so that no branch hangs
// on one name's length.

#ifndef FTRL_IO_ROWS_NAME_HASHER_H_
#define FTRL_IO_ROWS_NAME_HASHER_H_

#include <cstdint>

#include "io/rows/text_spans.h"

namespace ftrl {

// What a piece of text is to its feature's name.
enum class NameRule : uint8_t {
  kVerbatim,
  kToken,  // The name is its CanonicalCategory, or empty.
  kCell,   // The same once trimmed; but if empty it is no feature, and gives 0.
};

// `out` is in a Buffer, and junk may follow the hashes. Both need only 16
// bytes to be readable from the start of each name.
void HashNames(const TextSpans& names, uint64_t field_seed, NameRule rule,
               uint64_t* out);
// With a seed for each name.
void HashNames(const TextSpans& names, const Buffer<uint64_t>& field_seeds,
               NameRule rule, uint64_t* out);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_NAME_HASHER_H_
