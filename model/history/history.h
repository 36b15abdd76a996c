// Remembers how often, and how recently, each value of a model's history keys
// was seen and clicked. Time moves in steps, and what a row learns of a value
// depends only on earlier steps. docs/history.md states the rules.
//
//   history.Add({time, 1, label}, values, codes);  // In training and `eval`.
//   codes[k] = history.Next(values[k]);            // In `predict` and `serve`.

#ifndef FTRL_MODEL_HISTORY_HISTORY_H_
#define FTRL_MODEL_HISTORY_HISTORY_H_

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "io/rows/timestamp.h"
#include "model/model.pb.h"
#include "model/table/slot_table.h"
#include "model/table/table_journal.h"

namespace ftrl {

// The six fields of one value, in the order of kHistoryParts, from the lowest
// bits up. A field whose bits are all set is `new`.
using HistoryCodes = uint32_t;
inline constexpr std::array<int, 6> kHistoryCodeBits = {5, 5, 5, 5, 6, 6};
inline constexpr HistoryCodes kNewValue = ~HistoryCodes{0};
// This is added to the two rates, which may be negative.
inline constexpr int kRateCodeOffset = 31;

// The const methods are safe for concurrent use.
class History {
 public:
  // A row that is more steps ahead than this does not move the clock alone.
  static constexpr int64_t kMaxStepsAhead = 12;

  // One number for the short half-life, and one for the long.
  using Pair = std::array<double, 2>;

  // What a row adds to the history of each of its values.
  struct Event {
    Timestamp time;
    double views;
    double clicks;
  };

  // One entry of the table, in its on-disk layout.
  struct Entry {
    uint32_t index;
    uint32_t tag;    // More bits of the value's hash. It is never 0.
    uint32_t first;  // The ticks at which it was first and last seen.
    uint32_t last;
    HistoryCodes codes;  // What the rows of the open step get, or else 0.
    uint32_t unused;
    Pair views;  // These two are decayed up to `last`.
    Pair clicks;
  };

  class Journal;

  // Returns an empty history. Fails if there is not enough memory.
  static absl::StatusOr<History> Create(const HistorySettings& settings);
  // Returns a history with a saved clock, whose entries are yet to be put in.
  // Fails if the settings or the clock are invalid.
  static absl::StatusOr<History> Restore(const HistorySettings& settings,
                                         const HistoryClock& saved);
  absl::StatusOr<History> Copy() const;

  void Prefetch(std::span<const uint64_t> values) const;

  // Sets `codes[k]` to what a row knows of `values[k]`, and then adds the row.
  // A value is a well-mixed hash, or 0 if the row has none for that key. Throws
  // std::bad_alloc if a Journal runs out of memory.
  void Add(const Event& event, std::span<const uint64_t> values,
           HistoryCodes* codes);
  // Empties the history if `pass` comes after that of the last row.
  void EnterPass(uint32_t pass);

  // Returns what a row of the step after the last row's would know of `value`.
  HistoryCodes Next(uint64_t value) const;
  // Returns the end of the last row's step in seconds since 1970, or nullopt if
  // no row has had a time.
  std::optional<int64_t> End() const;
  // Returns whether `time` is over kMaxStepsAhead steps past End().
  bool IsStaleAt(Timestamp time) const;

  enum class Step : bool { kOpen, kClosed };
  // With kClosed, these give the state at the start of the next step.
  HistoryClock SaveClock(Step step) const;
  void ForEachEntry(Step step,
                    absl::FunctionRef<void(const Entry&)> take) const;
  // Returns false if the entry does not fit the table and the clock.
  bool PutEntry(const Entry& entry);

 private:
  static constexpr size_t kWays = 8;

  struct Counts {
    uint32_t first;
    HistoryCodes codes;
    Pair views;
    Pair clicks;
  };
  // A search reads only the first cache line. A free way has a tag of 0.
  struct alignas(64) Bucket {
    std::array<uint32_t, kWays> tags;
    std::array<uint32_t, kWays> lasts;
    std::array<Counts, kWays> counts;
  };
  // This mirrors HistoryClock, except for its held rows.
  struct Clock {
    std::optional<int64_t> step;
    uint32_t tick = 1;
    bool is_closed = false;
    Pair views = {};
    Pair clicks = {};
    Pair rates = {0.5, 0.5};
    uint64_t rows = 0;
    uint32_t pass = 0;
  };
  using HeldRow = HistoryClock::HeldRow;

  History(const HistorySettings& settings, SlotTable table);

  // Returns the factors by which counts fall in this many steps.
  Pair DecayOver(uint32_t steps) const;
  Pair ComputeDecay(uint32_t steps) const;
  void Advance(int64_t steps, Clock& clock) const;
  Clock ClockAt(Step step) const;
  int64_t StepOf(Timestamp time) const;

  uint32_t IndexOf(uint64_t value) const;
  // Returns the way that a full bucket loses at the start of the step `tick`,
  // or kWays if it loses none or has lost it already.
  static size_t WayToDrop(const Bucket& bucket, uint32_t tick);
  // Returns the way for a new value, or kWays if the open step has filled all.
  size_t WayToFill(const Bucket& bucket) const;
  // Decays the counts of a value that was last seen before the open step, and
  // sets its codes.
  void Reopen(uint32_t last, const Clock& clock, Counts& counts) const;
  HistoryCodes Peek(uint64_t value, const Clock& clock) const;
  HistoryCodes Count(uint64_t value, double views, double clicks);
  // Counts a row in the open step. `codes` may be null.
  void CountRow(std::span<const uint64_t> values, double views, double clicks,
                HistoryCodes* codes);
  void Jump();

  HistorySettings settings_;
  std::vector<Pair> decays_;  // For the first numbers of steps.
  SlotTable table_;           // Of buckets.
  Clock clock_;
  std::deque<HeldRow> held_;
  TableJournal* journal_ = nullptr;
};

// While it exists, it records the changes to a history, which must outlive it
// and must not move.
class History::Journal {
 public:
  explicit Journal(History& history)
      : history_(history), clock_(history.clock_), held_(history.held_) {
    history.journal_ = &table_;
  }
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal() { history_.journal_ = nullptr; }

  // Undoes the changes, without allocating. Call it at most once.
  void Restore();

 private:
  History& history_;
  const Clock clock_;
  std::deque<HeldRow> held_;
  TableJournal table_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_HISTORY_HISTORY_H_
