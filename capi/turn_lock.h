// A fair reader-writer lock. With std::shared_mutex, readers that keep
// overlapping can starve a writer.

#ifndef FTRL_CAPI_TURN_LOCK_H_
#define FTRL_CAPI_TURN_LOCK_H_

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace ftrl {

// Callers get the lock in the order in which they asked for it. It works with
// std::shared_lock and std::unique_lock.
class TurnLock {
 public:
  void lock() {
    Enter([this] { return holders_ == 0; }, kWriter);
  }
  void unlock() { Leave(kWriter); }

  void lock_shared() {
    Enter([this] { return holders_ < kWriter; }, 1);
  }
  void unlock_shared() { Leave(1); }

 private:
  static constexpr uint64_t kWriter = uint64_t{1} << 32;

  template <typename HasRoom>
  void Enter(const HasRoom& has_room, uint64_t weight) {
    std::unique_lock lock(mutex_);
    const uint64_t ticket = tickets_++;
    changed_.wait(lock, [&] { return turn_ == ticket && has_room(); });
    ++turn_;
    holders_ += weight;
    changed_.notify_all();
  }

  void Leave(uint64_t weight) {
    const std::lock_guard lock(mutex_);
    holders_ -= weight;
    changed_.notify_all();
  }

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  uint64_t tickets_ = 0;
  uint64_t turn_ = 0;
  // The number of readers that hold the lock, or kWriter.
  uint64_t holders_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_CAPI_TURN_LOCK_H_
