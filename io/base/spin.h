// Waiting for what is expected within microseconds.

#ifndef FTRL_IO_BASE_SPIN_H_
#define FTRL_IO_BASE_SPIN_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace ftrl {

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

#endif  // FTRL_IO_BASE_SPIN_H_
