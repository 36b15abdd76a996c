// ParseNumber and ParseValue for many numbers at once.

#ifndef FTRL_IO_ROWS_DECIMALS_H_
#define FTRL_IO_ROWS_DECIMALS_H_

#include <cstdint>

#include "io/rows/text_spans.h"

namespace ftrl {

inline constexpr size_t kMaxDecimals = 64;

// Reads those of up to kMaxDecimals `texts` that have at most eight bytes, and
// only digits, a point and a leading minus. An empty text gives NaN. Returns a
// bit for each of the others. `out` has room for kMaxDecimals.
uint64_t ParseDecimals(const TextSpans& texts, double* out);

// Gives what ParseValue does for the usual spellings of up to 24 bytes, and 0
// for a text that is left to it. `out` is in a Buffer, and junk may follow.
void ParseValues(const TextSpans& texts, float* out);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_DECIMALS_H_
