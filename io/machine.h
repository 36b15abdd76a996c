// How much of the machine this process may use, control groups included.

#ifndef FTRL_IO_MACHINE_H_
#define FTRL_IO_MACHINE_H_

#include <cstdint>

namespace ftrl {

int UsableCores();

// Bytes that could be taken now without swapping or being killed.
uint64_t UsableMemory();

}  // namespace ftrl

#endif  // FTRL_IO_MACHINE_H_
