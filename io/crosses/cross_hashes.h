// A SIMD version of HashCross for many crosses at once.

#ifndef FTRL_IO_CROSSES_CROSS_HASHES_H_
#define FTRL_IO_CROSSES_CROSS_HASHES_H_

#include <cstdint>
#include <span>

namespace ftrl {

// For each of `sums` in turn, writes HashCross(sum + last) for each of `lasts`.
// `lasts` and `out` must point into Buffers, because it reads and writes past
// their ends.
void HashCrosses(std::span<const uint64_t> sums,
                 std::span<const uint64_t> lasts, uint64_t* out);

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_CROSS_HASHES_H_
