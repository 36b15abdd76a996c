// Threads that may fail to start or run out of memory, and parallel loops.

#ifndef FTRL_IO_BASE_PARALLEL_H_
#define FTRL_IO_BASE_PARALLEL_H_

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace ftrl {

// Keeps the first exception of work on any threads, for their owner.
class FirstFailure {
 public:
  // Returns false if `work` threw.
  bool Try(absl::FunctionRef<void()> work) noexcept;

  // Any thread may call it.
  void Rethrow() const {
    if (failed_) std::rethrow_exception(failure_);
  }

 private:
  std::atomic_flag claimed_;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
};

// Helper threads. An exception that leaves one ends the process, so that it can
// never go unnoticed; work that may throw runs under a FirstFailure.
// Destruction joins them.
class Workers {
 public:
  // Returns false if the system has no thread to give.
  template <typename Work>
  bool Start(Work work) noexcept {
    try {
      threads_.emplace_back([work] { Run(work); });
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  size_t size() const { return threads_.size(); }
  void Join() { threads_.clear(); }

 private:
  static void Run(absl::FunctionRef<void()> work) noexcept;

  std::vector<std::jthread> threads_;
};

// In the loops, the calling thread works too, and gets any exception.

// Runs `work` once on each of up to `threads` threads, with its number.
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

#endif  // FTRL_IO_BASE_PARALLEL_H_
