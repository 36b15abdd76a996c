// How threads that own ranges of slots learn the same rows with no delay: for
// each row they trade their parts of the margin, and wait for one another.
// Parts are integers, so the model has the bytes that one thread gives.

#ifndef FTRL_MODEL_LEARNING_LOCK_STEP_H_
#define FTRL_MODEL_LEARNING_LOCK_STEP_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "io/base/parallel.h"
#include "model/margin.h"

namespace ftrl {

class LockStep {
  struct Message;

 public:
  // One thread's view. For each row it calls Post and then Collect.
  class Part {
   public:
    Part(LockStep& step, int index, int count)
        : step_(step), index_(index), count_(count) {}

    bool leads() const { return index_ == 0; }

    void Post(MarginSum own) {
      Message& message = step_.mailboxes_[index_][++row_ % kRing];
      message.sum = own_ = own;
      message.row.store(row_, std::memory_order_release);
    }

    // The sum of all the parts.
    MarginSum Collect() {
      MarginSum sum = own_;
      for (int k = 0; k < count_; ++k) {
        if (k == index_) continue;
        const Message& message = step_.mailboxes_[k][row_ % kRing];
        if (!SpinUntil([&] { return message.Has(row_); }, kPolls)) [[unlikely]]
          YieldUntilPosted(message);
        sum += message.sum;
      }
      return sum;
    }

    // In place of all its Posts, for a thread that has failed. The others' sums
    // are then worthless.
    void Abandon();

    // Spent waiting for threads that had lost their cores.
    double seconds_stalled() const { return seconds_stalled_; }

   private:
    static constexpr int kPolls = 512;

    void YieldUntilPosted(const Message& message);

    LockStep& step_;
    const int index_;
    const int count_;
    uint64_t row_ = 0;
    MarginSum own_ = 0;
    double seconds_stalled_ = 0;
  };

  // Before each run of rows, while no Part is in use.
  void Reset(int threads);

 private:
  // A thread is at most one row ahead of another.
  static constexpr size_t kRing = 2;

  struct alignas(128) Message {
    bool Has(uint64_t wanted) const {
      return row.load(std::memory_order_acquire) >= wanted;
    }

    std::atomic<uint64_t> row = 0;
    MarginSum sum = 0;
  };

  std::vector<std::array<Message, kRing>> mailboxes_;  // By thread.
};

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_LOCK_STEP_H_
