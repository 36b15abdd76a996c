#include "io/parallel.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace ftrl {

void RunOnThreads(size_t threads, const std::function<void(int)>& work) {
  std::vector<std::jthread> helpers;
  for (size_t i = 1; i < threads; ++i)
    helpers.emplace_back(work, static_cast<int>(i));
  work(0);
}

absl::Status MakeInOrder(size_t count, int threads, const MakePiece& make,
                         const TakePiece& take) {
  std::atomic<size_t> next_to_make = 0;
  std::mutex mutex;
  std::condition_variable turn_changed;
  size_t next_to_take = 0;  // Guarded by `mutex`.
  absl::Status result;      // Guarded by `mutex`.

  const auto work = [&](int worker) {
    std::string piece;
    for (size_t i = next_to_make++; i < count; i = next_to_make++) {
      piece.clear();
      const absl::Status made = make(i, worker, piece);
      std::unique_lock lock(mutex);
      turn_changed.wait(lock,
                        [&] { return next_to_take == i || !result.ok(); });
      if (!result.ok()) return;
      result = made.ok() ? take(i, piece) : made;
      ++next_to_take;
      turn_changed.notify_all();
    }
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
