// Lets several threads, each of which owns a range of slots, learn the same
// rows with no delay. For each row, they exchange their partial sums of the
// margin and wait for one another. The sums are integers, so the model is
// identical to the one that a single thread would produce.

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
  // One thread's handle. For each row, the thread calls Post and then Collect.
  class Part {
   public:
    // This is thread `index` of `count`. `step` must outlive the Part.
    Part(LockStep& step, int index, int count)
        : step_(step), index_(index), count_(count) {}

    bool leads() const { return index_ == 0; }

    // Publishes this thread's partial sum for the next row.
    void Post(MarginSum own) {
      Message& message = step_.mailboxes_[index_][++row_ % kRing];
      message.sum = own_ = own;
      message.row.store(row_, std::memory_order_release);
    }

    // Waits for the other threads to post, and returns the sum over all
    // threads.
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

    // Called by a thread that has failed, so that the others stop waiting for
    // it. The sums that they collect afterwards are meaningless.
    void Abandon();

    // Returns the time spent waiting for threads that did not post within the
    // spin limit, usually because they had been descheduled.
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

  // Prepares for a new sequence of rows. No Part may be in use.
  void Reset(int threads);

 private:
  // Two messages per thread are enough, since no thread can be more than one
  // row ahead of another.
  static constexpr size_t kRing = 2;

  struct alignas(128) Message {
    bool Has(uint64_t wanted) const {
      return row.load(std::memory_order_acquire) >= wanted;
    }

    std::atomic<uint64_t> row = 0;
    MarginSum sum = 0;
  };

  std::vector<std::array<Message, kRing>> mailboxes_;  // One for each thread.
};

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_LOCK_STEP_H_
