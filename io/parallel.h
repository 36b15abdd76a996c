// Parallel loops. The calling thread works too.

#ifndef FTRL_IO_PARALLEL_H_
#define FTRL_IO_PARALLEL_H_

#include <cstddef>
#include <functional>
#include <string>

#include "absl/status/status.h"

namespace ftrl {

// Runs `work` once on each thread, with its number.
void RunOnThreads(size_t threads, const std::function<void(int)>& work);

// Runs `make` for each index below `count` on up to `threads` threads, and
// gives each result to `take` in the order of the indices, one call at a time.
// Each thread holds one result and passes its own number, below `threads`, as
// `worker`. Stops at the error with the lowest index, and returns it.
using MakePiece =
    std::function<absl::Status(size_t index, int worker, std::string& piece)>;
using TakePiece =
    std::function<absl::Status(size_t index, const std::string& piece)>;
absl::Status MakeInOrder(size_t count, int threads, const MakePiece& make,
                         const TakePiece& take);

// Runs `work` for each index below `count`, in any order.
void ForEachInParallel(size_t count, int threads,
                       const std::function<void(size_t)>& work);

}  // namespace ftrl

#endif  // FTRL_IO_PARALLEL_H_
