// Basic threading tools: threads that cope with a failure to start or to
// allocate, parallel loops, and waits that spin before they sleep.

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

// Catches exceptions on any number of threads, and keeps the first so that
// another thread can rethrow it. Thread-safe.
class FirstFailure {
 public:
  // Runs `work`, and returns false if it threw.
  bool Try(absl::FunctionRef<void()> work) noexcept;

  // Rethrows the first exception that Try caught, if there was one.
  void Rethrow() const {
    if (failed_) std::rethrow_exception(failure_);
  }

 private:
  std::atomic_flag claimed_;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
};

// A set of helper threads, which the destructor joins. An exception that
// escapes from one ends the process, so that it cannot go unnoticed. Run work
// that may throw under a FirstFailure.
class Workers {
 public:
  // Runs `work` on a new thread. Returns false if none could be created.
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

// Runs `work` once on each of up to `threads` threads, passing the thread's
// number. The calling thread is number 0. If `work` throws on any thread, the
// exception reaches the caller.
void RunOnThreads(size_t threads, const std::function<void(int)>& work);

// Runs `make` for each index below `count` on up to `threads` threads, and
// passes the results to `take` in index order, one call at a time. Each thread
// holds one result at a time, and passes its own number as `worker`. Stops at
// the error with the lowest index and returns it. Threads and exceptions are
// handled as in RunOnThreads.
using MakePiece =
    std::function<absl::Status(size_t index, int worker, std::string& piece)>;
using TakePiece =
    std::function<absl::Status(size_t index, const std::string& piece)>;
absl::Status MakeInOrder(size_t count, int threads, const MakePiece& make,
                         const TakePiece& take);

// Runs `work` for each index below `count`, in any order. Threads and
// exceptions are handled as in RunOnThreads.
void ForEachInParallel(size_t count, int threads,
                       const std::function<void(size_t)>& work);

// Busy-waits for a condition that is expected within microseconds. Returns
// false if `done` is still false after `polls` tries, which by default take
// about as long as sleeping and being woken would.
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

// A counter that one thread increases and other threads wait on.
class alignas(128) Counter {
 public:
  // Sets the counter to `count`, and wakes the threads that wait on it.
  void Raise(uint64_t count) {
    count_ = count;
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    raised_.notify_all();
  }

  uint64_t count() const { return count_; }

  // Ends all current and future waits, such as when the raising thread fails.
  void Abandon() { Raise(kAbandoned); }
  bool abandoned() const { return count_ == kAbandoned; }

  // Blocks until the counter reaches `count` or is abandoned. Set `spin` only
  // if the raising thread has its own core; otherwise spinning is wasted.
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
