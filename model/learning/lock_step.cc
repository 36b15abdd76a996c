#include "model/learning/lock_step.h"

#include <thread>

#include "io/base/machine.h"

namespace ftrl {

void LockStep::Reset(int threads) {
  if (boards_.size() < static_cast<size_t>(threads))
    boards_ = decltype(boards_)(threads);
  for (auto& board : boards_) {
    for (Note& note : board) note.row = 0;
  }
}

void LockStep::Part::Abandon() {
  for (Note& note : step_.boards_[index_]) note.row = ~uint64_t{0};
}

void LockStep::Part::AwaitLate(const Note& note) {
  const Stopwatch watch;
  // The other may be waiting for this very core.
  while (!note.Has(row_)) std::this_thread::yield();
  seconds_stalled_ += watch.Seconds();
}

}  // namespace ftrl
