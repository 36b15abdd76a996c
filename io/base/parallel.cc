#include "io/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "absl/cleanup/cleanup.h"

namespace ftrl {

bool FirstFailure::Try(absl::FunctionRef<void()> work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    if (claimed_.test_and_set()) return false;
    failure_ = std::current_exception();
    failed_ = true;
    return false;
  }
}

void Workers::Run(absl::FunctionRef<void()> work) noexcept {
  // In a dynamically loaded library, a thread's first exception allocates
  // thread-local state, and aborts if that fails. This call allocates it early.
  [[maybe_unused]] volatile const int none = std::uncaught_exceptions();
  work();
}

void RunOnThreads(size_t threads, const std::function<void(int)>& work) {
  FirstFailure failure;
  Workers helpers;
  for (size_t i = 1; i < threads; ++i) {
    if (!helpers.Start(
            [&, i] { failure.Try([&] { work(static_cast<int>(i)); }); }))
      break;
  }
  work(0);
  helpers.Join();
  failure.Rethrow();
}

absl::Status MakeInOrder(size_t count, int threads, const MakePiece& make,
                         const TakePiece& take) {
  std::atomic<size_t> next_to_make = 0;
  std::mutex mutex;
  std::condition_variable turn_changed;
  size_t next_to_take = 0;  // Guarded by `mutex`.
  absl::Status result;      // Guarded by `mutex`.

  const auto work = [&](int worker) {
    // After an exception, the others must not wait for this thread's piece.
    absl::Cleanup on_exception = [&] {
      const std::lock_guard lock(mutex);
      result = absl::CancelledError();
      turn_changed.notify_all();
    };
    std::string piece;
    for (size_t i = next_to_make++; i < count; i = next_to_make++) {
      piece.clear();
      const absl::Status made = make(i, worker, piece);
      std::unique_lock lock(mutex);
      turn_changed.wait(lock,
                        [&] { return next_to_take == i || !result.ok(); });
      if (!result.ok()) break;
      result = made.ok() ? take(i, piece) : made;
      ++next_to_take;
      turn_changed.notify_all();
    }
    std::move(on_exception).Cancel();
  };
  RunOnThreads(std::min<size_t>(threads, count), work);
  return result;
}

void ForEachInParallel(size_t count, int threads,
                       const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  RunOnThreads(std::min<size_t>(threads, count), [&](int) {
    for (size_t i = next++; i < count; i = next++) work(i);
  });
}

}  // namespace ftrl
