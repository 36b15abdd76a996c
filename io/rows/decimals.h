// ParseNumber for many short numbers at once.

#ifndef FTRL_IO_ROWS_DECIMALS_H_
#define FTRL_IO_ROWS_DECIMALS_H_

#include <cstdint>

#include "io/rows/pieces.h"

namespace ftrl {

inline constexpr size_t kMostDecimals = 64;

// Reads those of up to kMostDecimals `texts` that have at most eight bytes, and
// only digits, a point and a leading minus. An empty text gives NaN. Returns a
// bit for each of the others. `out` has room for kMostDecimals.
uint64_t ParseDecimals(const Pieces& texts, double* out);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_DECIMALS_H_
