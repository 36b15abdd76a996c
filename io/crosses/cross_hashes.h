// HashCross for many crosses at once.

#ifndef FTRL_IO_CROSSES_CROSS_HASHES_H_
#define FTRL_IO_CROSSES_CROSS_HASHES_H_

#include <cstdint>
#include <span>

namespace ftrl {

// Writes the cross of each of `sums` with each of `lasts`, in that order, and
// junk after them. `lasts` and `out` lie in Buffers.
void HashCrosses(std::span<const uint64_t> sums,
                 std::span<const uint64_t> lasts, uint64_t* out);

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_CROSS_HASHES_H_
