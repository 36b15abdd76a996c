// Threads that do work of their own, and join their leader in a job whenever
// they have none. So a core is never tied to one stage of a run.

#ifndef FTRL_IO_BASE_THREAD_POOL_H_
#define FTRL_IO_BASE_THREAD_POOL_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>

#include "absl/functional/function_ref.h"
#include "io/base/parallel.h"

namespace ftrl {

// Helpers are numbered from 1. The thread that made the crew leads it, and
// makes all calls but those marked for helpers.
class ThreadPool {
 public:
  // A helper's own work. It ends with a call of Report, or with an exception.
  using Task = std::function<void(int helper)>;

  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { Close(); }

  // Once only. It does with fewer helpers if the system has no more threads.
  // Without a chore, they are always on call.
  void Start(int helpers, Task task = nullptr);
  // Waits for the chores in hand to end.
  void Close();
  int helpers() const { return static_cast<int>(workers_.size()); }
  // Throws what the first chore to fail did, if any has.
  void RethrowFailure() const { failure_.Rethrow(); }

  // For helpers: puts one on call, until it is dismissed.
  void Report(int helper);
  // For helpers: whether the leader waits for this one to report.
  bool is_requested(int helper) const { return helper <= requested_; }

  bool is_available(int helper) const;
  int count_available() const;
  // Sends a helper back to its chore, if it is on call.
  void Dismiss(int helper);

  // What the next jobs will ask for, so that chores can be fitted around them.
  struct Demand {
    int helpers = 0;
    bool is_required = false;  // It will wait for them, and not do with fewer.
  };
  void Expect(Demand demand);
  // Whether a job would now have to wait for a helper.
  bool lacks_helpers() const {
    return demand_.is_required && count_available() < demand_.helpers;
  }
  bool is_required() const {
    return demand_.is_required && demand_.helpers > 0;
  }

  // Waits until `count` helpers are on call.
  void WaitForAvailable(int count);
  // Runs job(0) here, and job(1) to job(threads - 1) on helpers, of which that
  // many must be on call. Returns when all have. `job` must not throw.
  void Run(int threads, absl::FunctionRef<void(int)> job);

 private:
  struct HelperState {
    Counter reports;
    Counter orders;
    Counter finished;  // The number of the last order that was a job.
    // The leader writes these, before it raises `orders`.
    uint64_t dismissals = 0;
    const absl::FunctionRef<void(int)>* job = nullptr;  // Null dismisses.
    int part = 0;
  };

  void Work(int helper);

  Task task_;
  std::deque<HelperState> states_;  // That of helper 1 first.
  Demand demand_;
  bool has_core_per_thread_ = false;  // One for each thread.
  std::atomic<bool> spin_ = false;
  std::atomic<int> requested_ = 0;
  FirstFailure failure_;
  Workers workers_;
};

}  // namespace ftrl

#endif  // FTRL_IO_BASE_THREAD_POOL_H_
