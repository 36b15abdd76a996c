// A thread pool whose helper threads run a background task, such as parsing,
// and join the owning thread in a parallel job when the task has nothing to do.
// This way no core is tied to one stage of a run.

#ifndef FTRL_IO_BASE_THREAD_POOL_H_
#define FTRL_IO_BASE_THREAD_POOL_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "io/base/parallel.h"

namespace ftrl {

// Helpers are numbered from 1. A helper is either running its task or available
// for jobs. Only the thread that owns the pool may call its methods, except for
// those that are marked as called by helpers.
class ThreadPool {
 public:
  // The background work of a helper. It must call MarkAvailable before it
  // returns, and runs again after each Dismiss. A helper whose task throws
  // becomes available, and does not run the task again.
  using Task = std::function<void(int helper)>;

  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { Close(); }

  // Starts the helpers, or as many as the system allows. Call it only once.
  // Without a task, the helpers are always available.
  void Start(int helpers, Task task = nullptr);
  // Waits for the running tasks to return, and joins the helpers.
  void Close();
  int helpers() const { return static_cast<int>(workers_.size()); }
  // Rethrows the first exception that a task threw, if there was one.
  void RethrowFailure() const { failure_.Rethrow(); }

  // Called by a helper to make itself available until it is dismissed.
  void MarkAvailable(int helper);
  // Called by a helper to learn whether the owner is waiting for it to
  // MarkAvailable.
  bool is_requested(int helper) const { return helper <= requested_; }

  bool is_available(int helper) const;
  int count_available() const;
  // Sends a helper back to its task. Does nothing unless it is available.
  void Dismiss(int helper);

  // The helpers that upcoming jobs will need, so that tasks can be scheduled
  // around them.
  struct Demand {
    int helpers = 0;
    bool is_required = false;  // The jobs cannot run with fewer helpers.
  };
  void Expect(Demand demand);
  // Returns whether a job that started now would have to wait for a helper.
  bool lacks_helpers() const {
    return demand_.is_required && count_available() < demand_.helpers;
  }
  bool is_required() const {
    return demand_.is_required && demand_.helpers > 0;
  }

  // Blocks until at least `count` helpers are available.
  void WaitForAvailable(int count);
  // Runs job(0) on this thread and job(1) to job(threads - 1) on helpers, and
  // returns when all have finished. At least threads - 1 helpers must be
  // available. `job` must not throw.
  void Run(int threads, absl::FunctionRef<void(int)> job);

  // Leaves `work` to the first helper whose task calls TakeOffer. Any earlier
  // offer must have been finished or withdrawn.
  void Offer(std::function<void()> work);
  // Called by a helper to run the offered work, if no other thread has.
  void TakeOffer();
  // Returns once the offered work is done, by this thread if by no other.
  // Rethrows any exception from it. It may be called after Close.
  void FinishOffer();
  // Like FinishOffer, but drops the work if it has not begun, and never throws.
  void WithdrawOffer() { Offer(nullptr); }

 private:
  struct HelperState {
    Counter reports;   // How often the helper has become available.
    Counter orders;    // How many jobs and dismissals it has been sent.
    Counter finished;  // The number of the last order that was a job.
    // The owner writes these fields before it raises `orders`.
    uint64_t dismissals = 0;
    const absl::FunctionRef<void(int)>* job = nullptr;  // Null to dismiss.
    int part = 0;
  };

  void Work(int helper);

  Task task_;
  std::deque<HelperState> states_;  // Helper k is at index k - 1.
  Demand demand_;
  bool has_core_per_thread_ = false;
  std::atomic<bool> spin_ = false;
  std::atomic<int> requested_ = 0;
  std::mutex offer_mutex_;  // Held for as long as the offered work runs.
  std::function<void()> offer_;
  FirstFailure failure_;
  Workers workers_;
};

}  // namespace ftrl

#endif  // FTRL_IO_BASE_THREAD_POOL_H_
