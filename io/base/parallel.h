// Threads that may fail to start or run out of memory, and parallel loops.

#ifndef FTRL_IO_BASE_PARALLEL_H_
#define FTRL_IO_BASE_PARALLEL_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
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

// Polls for about as long as a sleep and a wake-up would take, then gives up.
template <typename Done>
bool SpinUntil(const Done& done, int polls = 1024) {
  for (int i = 0; i < polls; ++i) {
    if (done()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  return false;
}

// A count that one thread raises and others wait for.
class alignas(128) Counter {
 public:
  void Raise(uint64_t count) {
    count_ = count;
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    raised_.notify_all();
  }

  uint64_t count() const { return count_; }

  // Ends every wait, now and later, for a thread that has failed.
  void Abandon() { Raise(kAbandoned); }
  bool abandoned() const { return count_ == kAbandoned; }

  // Spinning is waste unless the raising thread has a core of its own.
  void Await(uint64_t count, bool spin) {
    const auto reached = [&] { return count_ >= count; };
    if (SpinUntil(reached, spin ? 4096 : 16)) return;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    raised_.wait(lock, reached);
    --sleepers_;
  }

 private:
  static constexpr uint64_t kAbandoned = ~uint64_t{0};

  std::atomic<uint64_t> count_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable raised_;
};

}  // namespace ftrl

#endif  // FTRL_IO_BASE_PARALLEL_H_
