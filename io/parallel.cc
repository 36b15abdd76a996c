#include "io/parallel.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace ftrl {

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
  {
    std::vector<std::jthread> helpers;
    for (size_t i = 1; i < std::min<size_t>(threads, count); ++i) {
      helpers.emplace_back(work, static_cast<int>(i));
    }
    work(0);
  }
  return result;
}

}  // namespace ftrl
