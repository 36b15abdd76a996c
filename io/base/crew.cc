#include "io/base/crew.h"

#include <utility>

#include "io/base/machine.h"

namespace ftrl {

void Crew::Start(int helpers, Chore chore) {
  if (helpers == 0) return;
  chore_ = std::move(chore);
  has_cores_ = helpers < UsableCores();
  seats_.resize(helpers);
  for (int k = 1; k <= helpers; ++k) {
    if (!workers_.Start([this, k] { Work(k); })) break;
  }
}

void Crew::Close() {
  for (Seat& seat : seats_) seat.orders.Abandon();
  workers_.Join();
}

void Crew::Work(int helper) {
  Seat& seat = seats_[helper - 1];
  bool has_chore = chore_ != nullptr;
  for (uint64_t order = 0;;) {
    has_chore = has_chore && failure_.Try([&] { chore_(helper); });
    if (!has_chore) Report(helper);
    while (true) {
      seat.orders.Await(++order, spin_);
      if (seat.orders.abandoned()) return;
      if (seat.job == nullptr) break;
      (*seat.job)(seat.part);
      seat.finished.Raise(order);
    }
  }
}

void Crew::Report(int helper) {
  Counter& reports = seats_[helper - 1].reports;
  reports.Raise(reports.count() + 1);
}

bool Crew::on_call(int helper) const {
  const Seat& seat = seats_[helper - 1];
  return seat.reports.count() > seat.dismissals;
}

int Crew::count_on_call() const {
  int count = 0;
  for (int k = 1; k <= helpers(); ++k) count += on_call(k);
  return count;
}

void Crew::Dismiss(int helper) {
  if (!on_call(helper)) return;
  Seat& seat = seats_[helper - 1];
  ++seat.dismissals;
  seat.job = nullptr;
  seat.orders.Raise(seat.orders.count() + 1);
}

void Crew::Expect(Demand demand) {
  demand_ = demand;
  spin_.store(has_cores_ && demand.helpers > 0, std::memory_order_relaxed);
}

void Crew::Summon(int count) {
  if (count_on_call() >= count) return;
  summoned_ = count;
  for (int k = 0; k < count; ++k)
    seats_[k].reports.Await(seats_[k].dismissals + 1, has_cores_);
  summoned_ = 0;
}

void Crew::Run(int threads, absl::FunctionRef<void(int)> job) {
  int last = 0;
  for (int part = 1; part < threads; ++part) {
    do {
      ++last;
    } while (!on_call(last));
    Seat& seat = seats_[last - 1];
    seat.job = &job;
    seat.part = part;
    seat.orders.Raise(seat.orders.count() + 1);
  }
  job(0);
  for (int k = 0; k < last; ++k) {
    Seat& seat = seats_[k];
    if (seat.job != nullptr)
      seat.finished.Await(seat.orders.count(), has_cores_);
  }
}

}  // namespace ftrl
