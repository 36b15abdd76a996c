#include "model/learning/lock_step.h"

#include <thread>

#include "io/base/machine.h"

namespace ftrl {

void LockStep::Reset(int threads) {
  if (mailboxes_.size() < static_cast<size_t>(threads))
    mailboxes_ = decltype(mailboxes_)(threads);
  for (auto& mailbox : mailboxes_) {
    for (Message& message : mailbox) message.row = 0;
  }
}

void LockStep::Part::Abandon() {
  for (Message& message : step_.mailboxes_[index_]) message.row = ~uint64_t{0};
}

void LockStep::Part::YieldUntilPosted(const Message& message) {
  const Stopwatch watch;
  // Yield, because the other thread may be waiting for this core.
  while (!message.Has(row_)) std::this_thread::yield();
  seconds_stalled_ += watch.Seconds();
}

}  // namespace ftrl
