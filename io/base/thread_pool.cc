#include "io/base/thread_pool.h"

#include <utility>

#include "io/base/machine.h"

namespace ftrl {

void ThreadPool::Start(int helpers, Task task) {
  if (helpers == 0) return;
  task_ = std::move(task);
  has_core_per_thread_ = helpers < UsableCores();
  states_.resize(helpers);
  for (int k = 1; k <= helpers; ++k) {
    if (!workers_.Start([this, k] { Work(k); })) break;
  }
}

void ThreadPool::Close() {
  for (HelperState& state : states_) state.orders.Abandon();
  workers_.Join();
}

void ThreadPool::Work(int helper) {
  HelperState& state = states_[helper - 1];
  bool has_task = task_ != nullptr;
  for (uint64_t order = 0;;) {
    has_task = has_task && failure_.Try([&] { task_(helper); });
    if (!has_task) MarkAvailable(helper);
    while (true) {
      state.orders.Await(++order, spin_);
      if (state.orders.abandoned()) return;
      if (state.job == nullptr) break;
      (*state.job)(state.part);
      state.finished.Raise(order);
    }
  }
}

void ThreadPool::MarkAvailable(int helper) {
  Counter& reports = states_[helper - 1].reports;
  reports.Raise(reports.count() + 1);
}

bool ThreadPool::is_available(int helper) const {
  const HelperState& state = states_[helper - 1];
  return state.reports.count() > state.dismissals;
}

int ThreadPool::count_available() const {
  int count = 0;
  for (int k = 1; k <= helpers(); ++k) count += is_available(k);
  return count;
}

void ThreadPool::Dismiss(int helper) {
  if (!is_available(helper)) return;
  HelperState& state = states_[helper - 1];
  ++state.dismissals;
  state.job = nullptr;
  state.orders.Raise(state.orders.count() + 1);
}

void ThreadPool::Expect(Demand demand) {
  demand_ = demand;
  spin_.store(has_core_per_thread_ && demand.helpers > 0,
              std::memory_order_relaxed);
}

void ThreadPool::WaitForAvailable(int count) {
  if (count_available() >= count) return;
  requested_ = count;
  for (int k = 0; k < count; ++k)
    states_[k].reports.Await(states_[k].dismissals + 1, has_core_per_thread_);
  requested_ = 0;
}

void ThreadPool::Run(int threads, absl::FunctionRef<void(int)> job) {
  int last = 0;
  for (int part = 1; part < threads; ++part) {
    do {
      ++last;
    } while (!is_available(last));
    HelperState& state = states_[last - 1];
    state.job = &job;
    state.part = part;
    state.orders.Raise(state.orders.count() + 1);
  }
  job(0);
  for (int k = 0; k < last; ++k) {
    HelperState& state = states_[k];
    if (state.job != nullptr)
      state.finished.Await(state.orders.count(), has_core_per_thread_);
  }
}

void ThreadPool::Offer(std::function<void()> work) {
  const std::lock_guard lock(offer_mutex_);
  offer_ = std::move(work);
}

void ThreadPool::TakeOffer() {
  const std::unique_lock lock(offer_mutex_, std::try_to_lock);
  if (lock && offer_) failure_.Try(std::exchange(offer_, nullptr));
}

void ThreadPool::FinishOffer() {
  const std::lock_guard lock(offer_mutex_);
  RethrowFailure();
  if (offer_) std::exchange(offer_, nullptr)();
}

}  // namespace ftrl
