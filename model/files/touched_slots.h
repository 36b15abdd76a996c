// Finds the slots of a table that training has changed.

#ifndef FTRL_MODEL_FILES_TOUCHED_SLOTS_H_
#define FTRL_MODEL_FILES_TOUCHED_SLOTS_H_

#include <cstddef>
#include <cstdint>

namespace ftrl {

// Writes the indices of those of the `size` slots that are not all zero, and
// returns how many there are. A slot is 2^`shift` words of eight bytes. `size`
// must be a power of two, and at most 2^16.
size_t FindTouched(const char* slots, size_t size, int shift, uint16_t* places);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_TOUCHED_SLOTS_H_
