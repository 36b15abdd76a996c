// A SIMD version of HashFeature for many names at once. Names of up to 8 bytes
// are hashed in vectors. Longer ones are grouped by length, so that no branch
// depends on the length of a single name.

#ifndef FTRL_IO_ROWS_NAME_HASHER_H_
#define FTRL_IO_ROWS_NAME_HASHER_H_

#include <cstdint>

#include "io/rows/numbers.h"
#include "io/rows/text_spans.h"

namespace ftrl {

// How the name of a feature is derived from its text.
enum class NameRule : uint8_t {
  // The name is the text itself.
  kVerbatim,
  // The name is CanonicalCategory(text), or empty if the text is empty.
  kToken,
  // Like kToken after trimming, but empty text is no feature and hashes to 0.
  kCell,
  // Like kCell, but the kNullWords are no feature either.
  kNullableCell,
};

// Returns the rule for the cells of a file with this spelling. It does not
// cover the words of CellSpelling::has_missing.
inline NameRule CellRule(const CellSpelling& spelling) {
  return spelling.has_null_words() ? NameRule::kNullableCell : NameRule::kCell;
}

// Writes the hash of each name to `out`, which must point into a Buffer,
// because garbage may be written after the hashes. Unlike other users of
// TextSpans, it needs only 16 bytes to be readable from the start of each name.
void HashNames(const TextSpans& names, uint64_t field_seed, NameRule rule,
               uint64_t* out);
// Like the above, with a separate seed for each name.
void HashNames(const TextSpans& names, const Buffer<uint64_t>& field_seeds,
               NameRule rule, uint64_t* out);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_NAME_HASHER_H_
