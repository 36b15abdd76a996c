#include "model/history/history.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <new>
#include <numbers>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/portable_math.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/schema/history_spec.h"

namespace ftrl {
namespace {

// This many rows in a row must be far ahead of the clock for it to jump.
constexpr size_t kRowsToJump = 100;

// Returns floor(log2 x) for a positive x that is not tiny.
int FloorLog2(double x) {
  return static_cast<int>(std::bit_cast<uint64_t>(x) >> 52) - 1023;
}

uint32_t CountCode(double count) { return std::min(FloorLog2(1 + count), 30); }

// Returns round(3 log2 ratio) as a code. It needs no logarithm, so it is the
// same on every machine.
uint32_t RateCode(double ratio) {
  const double cube = ratio * ratio * ratio;
  return std::clamp((FloorLog2(cube * cube) + 1) >> 1, -kRateCodeOffset,
                    kRateCodeOffset) +
         kRateCodeOffset;
}

uint32_t TagOf(uint64_t value) {
  return std::max<uint32_t>(static_cast<uint32_t>(value), 1);
}

// Returns the index of the first item that equals `wanted`, or else `kSize`.
template <size_t kSize>
size_t FindWay(const std::array<uint32_t, kSize>& items, uint32_t wanted) {
  uint32_t matches = 1U << kSize;
#pragma GCC unroll 8
  for (size_t k = 0; k < kSize; ++k)
    matches |= static_cast<uint32_t>(items[k] == wanted) << k;
  return __builtin_ctz(matches);
}

bool AreCounts(const auto& numbers) {
  return numbers.size() == 2 && std::ranges::all_of(numbers, [](double x) {
           return x >= 0 && x < 1e100;
         });
}

}  // namespace

History::History(const HistorySettings& settings, SlotTable table)
    : settings_(settings), table_(std::move(table)) {
  constexpr uint32_t kStoredDecays = 4096;
  for (uint32_t steps = 0; steps < kStoredDecays; ++steps)
    decays_.push_back(ComputeDecay(steps));
}

absl::StatusOr<History> History::Create(const HistorySettings& settings) {
  absl::StatusOr<SlotTable> table = SlotTable::Create(
      (uint64_t{1} << settings.bits()) / kWays, sizeof(Bucket));
  if (table.ok()) return History(settings, *std::move(table));
  return absl::ResourceExhaustedError(
      absl::StrCat("there is not enough memory for a history of ",
                   ByteSize((sizeof(Bucket) << settings.bits()) / kWays),
                   "; train with a lower --history-bits"));
}

absl::StatusOr<History> History::Restore(const HistorySettings& settings,
                                         const HistoryClock& saved) {
  const auto is_step = [&](int64_t step) {
    constexpr int64_t kMaxSeconds = int64_t{1} << 39;
    const int64_t limit =
        kMaxSeconds / static_cast<int64_t>(settings.step_seconds());
    return step >= -limit && step <= limit;
  };
  if (!IsSound(settings) || saved.tick() == 0 || !is_step(saved.step()) ||
      !AreCounts(saved.views()) || !AreCounts(saved.clicks()) ||
      !AreCounts(saved.rates()) ||
      std::cmp_greater_equal(saved.held_size(), kRowsToJump) ||
      !std::ranges::all_of(saved.held(), [&](const auto& row) {
        return saved.has_step() && is_step(row.step()) &&
               row.step() > saved.step() &&
               AreCounts(Pair{row.views(), row.clicks()});
      }))
    return DataError("its history is invalid");
  FTRL_ASSIGN_OR_RETURN(History history, Create(settings));
  history.clock_ = {
      saved.has_step() ? std::optional(saved.step()) : std::nullopt,
      saved.tick(),
      saved.is_closed(),
      {saved.views(0), saved.views(1)},
      {saved.clicks(0), saved.clicks(1)},
      {saved.rates(0), saved.rates(1)},
      saved.rows(),
      saved.pass()};
  history.held_.assign(saved.held().begin(), saved.held().end());
  return history;
}

absl::StatusOr<History> History::Copy() const {
  FTRL_ASSIGN_OR_RETURN(SlotTable table, table_.Spread(0));
  History copy(settings_, std::move(table));
  copy.clock_ = clock_;
  copy.held_ = held_;
  return copy;
}

History::Pair History::ComputeDecay(uint32_t steps) const {
  // Below this, a count changes no field, and would soon be a slow denormal.
  constexpr uint64_t kMaxHalvings = 200;
  const uint64_t step = settings_.step_seconds();
  const auto over = [&](uint64_t half_life) {
    const uint64_t halvings = steps * step / half_life;
    const double rest = static_cast<double>(steps * step % half_life) /
                        static_cast<double>(half_life);
    return halvings > kMaxHalvings
               ? 0
               : std::ldexp(1 - OneMinusExp(rest * std::numbers::ln2),
                            -static_cast<int>(halvings));
  };
  return {over(std::max<uint64_t>(3600, step)),
          over(std::max<uint64_t>(kSecondsPerDay, 8 * step))};
}

inline History::Pair History::DecayOver(uint32_t steps) const {
  return steps < decays_.size() ? decays_[steps] : ComputeDecay(steps);
}

void History::Advance(int64_t steps, Clock& clock) const {
  // A longer gap would change no count, and would use up the ticks.
  constexpr int64_t kMaxTicks = int64_t{1} << 24;
  const auto ticks = static_cast<uint32_t>(
      std::min({steps, kMaxTicks, int64_t{UINT32_MAX - clock.tick}}));
  if (clock.step) *clock.step += steps;
  clock.tick += ticks;
  const Pair decay = DecayOver(ticks);
  for (const size_t k : {0, 1}) {
    clock.views[k] *= decay[k];
    clock.clicks[k] *= decay[k];
    clock.rates[k] = (clock.clicks[k] + 0.5) / (clock.views[k] + 1);
  }
}

History::Clock History::ClockAt(Step step) const {
  Clock clock = clock_;
  if (step == Step::kClosed && !std::exchange(clock.is_closed, true))
    Advance(1, clock);
  return clock;
}

int64_t History::StepOf(Timestamp time) const {
  return FloorDivide(
      time.micros(),
      static_cast<int64_t>(settings_.step_seconds()) * kMicrosPerSecond);
}

inline uint32_t History::IndexOf(uint64_t value) const {
  return static_cast<uint32_t>((value >> 32) * table_.size() >> 32);
}

void History::Prefetch(std::span<const uint64_t> values) const {
  const Bucket* const buckets = table_.slots<Bucket>();
  for (const uint64_t value : values)
    __builtin_prefetch(&buckets[IndexOf(value)].tags);
  // Only the tags tell which of a bucket's cache lines has the counts.
  for (const uint64_t value : values) {
    const Bucket& bucket = buckets[IndexOf(value)];
    const size_t way =
        std::min(FindWay(bucket.tags, TagOf(value)), FindWay(bucket.tags, 0));
    const Counts& counts = bucket.counts[way % kWays];
    __builtin_prefetch(&counts.first);
    __builtin_prefetch(&counts.clicks.back());
  }
}

// Dropping a value to make room for one of the open step would let rows see
// what that step holds. So a full bucket makes room as the step starts.
inline size_t History::WayToDrop(const Bucket& bucket, uint32_t tick) {
  if (bucket.tags.back() == 0) return kWays;
  const auto [oldest, newest] = std::ranges::minmax(bucket.lasts);
  return oldest == 0 || newest == tick ? kWays : FindWay(bucket.lasts, oldest);
}

inline size_t History::WayToFill(const Bucket& bucket) const {
  size_t way = FindWay(bucket.tags, 0);
  // No row can see a value of the open step yet, so a rare one may give way.
  for (size_t k = 0; way == kWays && k < kWays; ++k) {
    if (bucket.counts[k].first == clock_.tick && bucket.counts[k].views[0] <= 1)
      way = k;
  }
  return way;
}

void History::Reopen(uint32_t last, const Clock& clock, Counts& counts) const {
  const Pair decay = DecayOver(clock.tick - last);
  std::array<uint32_t, kHistoryCodeBits.size()> codes = {
      CountCode(clock.tick - counts.first), CountCode(clock.tick - last)};
  for (const size_t k : {0, 1}) {
    counts.views[k] *= decay[k];
    counts.clicks[k] *= decay[k];
    codes[2 + k] = CountCode(4 * counts.views[k]);
    codes[4 + k] = RateCode((counts.clicks[k] + 1) /
                            (counts.views[k] * clock.rates[k] + 1));
  }
  counts.codes = 0;
  for (size_t k = codes.size(); k-- > 0;)
    counts.codes = counts.codes << kHistoryCodeBits[k] | codes[k];
}

HistoryCodes History::Peek(uint64_t value, const Clock& clock) const {
  const Bucket& bucket = table_.slots<Bucket>()[IndexOf(value)];
  const size_t way = FindWay(bucket.tags, TagOf(value));
  if (value == 0 || way == kWays || way == WayToDrop(bucket, clock.tick))
    return kNewValue;
  Counts counts = bucket.counts[way];
  if (bucket.lasts[way] != clock.tick) Reopen(bucket.lasts[way], clock, counts);
  return counts.codes;
}

HistoryCodes History::Next(uint64_t value) const {
  return clock_.is_closed ? Peek(value, clock_)
                          : Peek(value, ClockAt(Step::kClosed));
}

inline HistoryCodes History::Count(uint64_t value, double views,
                                   double clicks) {
  if (journal_ != nullptr && !journal_->Save(table_, IndexOf(value)).ok())
    throw std::bad_alloc();
  Bucket& bucket = table_.slots<Bucket>()[IndexOf(value)];
  if (const size_t dropped = WayToDrop(bucket, clock_.tick); dropped < kWays)
    bucket.tags[dropped] = bucket.lasts[dropped] = 0;
  size_t way = FindWay(bucket.tags, TagOf(value));
  if (way == kWays) {
    way = WayToFill(bucket);
    if (way == kWays) return kNewValue;
    bucket.tags[way] = TagOf(value);
    bucket.lasts[way] = clock_.tick;
    bucket.counts[way] = {
        clock_.tick, kNewValue, {views, views}, {clicks, clicks}};
    return kNewValue;
  }
  Counts& counts = bucket.counts[way];
  if (bucket.lasts[way] != clock_.tick)
    Reopen(std::exchange(bucket.lasts[way], clock_.tick), clock_, counts);
  for (const size_t k : {0, 1}) {
    counts.views[k] += views;
    counts.clicks[k] += clicks;
  }
  return counts.codes;
}

void History::CountRow(std::span<const uint64_t> values, double views,
                       double clicks, HistoryCodes* codes) {
  for (size_t k = 0; k < values.size(); ++k) {
    const HistoryCodes seen =
        values[k] == 0 ? kNewValue : Count(values[k], views, clicks);
    if (codes != nullptr) codes[k] = seen;
  }
  for (const size_t k : {0, 1}) {
    clock_.views[k] += views;
    clock_.clicks[k] += clicks;
  }
  clock_.is_closed = false;
  ++clock_.rows;
}

// The clock moves to the earliest held row. Those that are still far ahead of
// it stay held, unless a nearer one follows them.
void History::Jump() {
  Advance(std::ranges::min(held_, {}, &HeldRow::step).step() - *clock_.step,
          clock_);
  for (HeldRow& row : std::exchange(held_, {})) {
    if (row.step() > *clock_.step + kMaxStepsAhead) {
      held_.push_back(std::move(row));
      continue;
    }
    held_.clear();
    if (row.step() > *clock_.step) Advance(row.step() - *clock_.step, clock_);
    CountRow({row.values().data(), static_cast<size_t>(row.values_size())},
             row.views(), row.clicks(), nullptr);
  }
}

void History::Add(const Event& event, std::span<const uint64_t> values,
                  HistoryCodes* codes) {
  if (event.time.known()) {
    const int64_t step = StepOf(event.time);
    // A wrong time in the first rows must not leave all the others late.
    if (!clock_.step ||
        (clock_.rows < kRowsToJump && step < *clock_.step - kMaxStepsAhead))
      clock_.step = step;
    if (step > *clock_.step + kMaxStepsAhead) [[unlikely]] {
      // The row waits, so that no later row of its step can see its label.
      Clock own = clock_;
      Advance(step - *clock_.step, own);
      for (size_t k = 0; k < values.size(); ++k)
        codes[k] = Peek(values[k], own);
      HeldRow& held = held_.emplace_back();
      held.set_step(step);
      held.mutable_values()->Add(values.begin(), values.end());
      held.set_views(event.views);
      held.set_clicks(event.clicks);
      if (held_.size() == kRowsToJump) Jump();
      return;
    }
    if (step > *clock_.step) Advance(step - *clock_.step, clock_);
  }
  if (!held_.empty()) held_.clear();
  CountRow(values, event.views, event.clicks, codes);
}

void History::EnterPass(uint32_t pass) {
  if (pass > clock_.pass) {
    if (journal_ != nullptr && !journal_->SaveAll(table_).ok())
      throw std::bad_alloc();
    std::memset(table_.slots<char>(), 0, table_.bytes());
    clock_ = {};
    held_.clear();
  }
  clock_.pass = pass;
}

std::optional<int64_t> History::End() const {
  if (!clock_.step) return std::nullopt;
  return (*clock_.step + (clock_.is_closed ? 0 : 1)) *
         static_cast<int64_t>(settings_.step_seconds());
}

bool History::IsStaleAt(Timestamp time) const {
  return clock_.step && time.known() &&
         StepOf(time) >
             *clock_.step + kMaxStepsAhead - (clock_.is_closed ? 1 : 0);
}

HistoryClock History::SaveClock(Step step) const {
  const Clock clock = ClockAt(step);
  HistoryClock saved;
  if (clock.step) saved.set_step(*clock.step);
  saved.set_tick(clock.tick);
  if (clock.is_closed) saved.set_is_closed(true);
  saved.mutable_views()->Add(clock.views.begin(), clock.views.end());
  saved.mutable_clicks()->Add(clock.clicks.begin(), clock.clicks.end());
  saved.mutable_rates()->Add(clock.rates.begin(), clock.rates.end());
  saved.set_rows(clock.rows);
  if (step == Step::kClosed) return saved;
  if (clock.pass > 0) saved.set_pass(clock.pass);
  saved.mutable_held()->Add(held_.begin(), held_.end());
  return saved;
}

void History::ForEachEntry(Step step,
                           absl::FunctionRef<void(const Entry&)> take) const {
  constexpr size_t kBucketsAhead = 16;
  const uint32_t tick = ClockAt(step).tick;
  const Bucket* const buckets = table_.slots<Bucket>();
  for (size_t i = 0; i < table_.size(); ++i) {
    const Bucket& later = buckets[(i + kBucketsAhead) & (table_.size() - 1)];
    __builtin_prefetch(&later.tags);
    __builtin_prefetch(&later.counts);
    for (size_t way = 0; way < kWays; ++way) {
      if (buckets[i].tags[way] == 0) continue;
      const Counts& counts = buckets[i].counts[way];
      const uint32_t last = buckets[i].lasts[way];
      take({static_cast<uint32_t>(i * kWays + way), buckets[i].tags[way],
            counts.first, last, last == tick ? counts.codes : 0, 0,
            counts.views, counts.clicks});
    }
  }
}

bool History::PutEntry(const Entry& entry) {
  if (entry.index / kWays >= table_.size() || entry.tag == 0 ||
      entry.first == 0 || entry.first > entry.last ||
      entry.last > clock_.tick || !AreCounts(entry.views) ||
      !AreCounts(entry.clicks))
    return false;
  Bucket& bucket = table_.slots<Bucket>()[entry.index / kWays];
  const size_t way = entry.index % kWays;
  bucket.tags[way] = entry.tag;
  bucket.lasts[way] = entry.last;
  bucket.counts[way] = {entry.first, entry.codes, entry.views, entry.clicks};
  return true;
}

void History::Journal::Restore() {
  table_.Restore(history_.table_);
  history_.clock_ = clock_;
  history_.held_.swap(held_);
}

}  // namespace ftrl
