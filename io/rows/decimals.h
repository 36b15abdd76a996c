// SIMD versions of ParseNumber and ParseValue, which parse many numbers at
// once.

#ifndef FTRL_IO_ROWS_DECIMALS_H_
#define FTRL_IO_ROWS_DECIMALS_H_

#include <cstdint>

#include "io/rows/text_spans.h"

namespace ftrl {

inline constexpr size_t kMaxDecimals = 64;

// Parses the texts that have at most eight bytes and consist of digits, an
// optional point and an optional leading minus. An empty text gives NaN.
// Returns a mask of the other texts, which the caller must parse. There must be
// at most kMaxDecimals texts, and `out` must have room for kMaxDecimals
// numbers.
uint64_t ParseDecimals(const TextSpans& texts, double* out);

// Writes the result of ParseValue for each text of up to 24 bytes in a common
// notation, and 0 for any other, which the caller must pass to ParseValue.
// `out` must point into a Buffer, because garbage may be written after the
// results.
void ParseValues(const TextSpans& texts, float* out);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_DECIMALS_H_
