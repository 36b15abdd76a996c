// Summarizes the values of a column in bounded memory, by keeping exact counts
// of the values with the lowest hashes (a bottom-k sketch). All samples select
// values by the same rule, so any two can be compared, and the selection does
// not depend on the order of the rows.

#ifndef FTRL_TRAINER_PROFILE_VALUE_SAMPLE_H_
#define FTRL_TRAINER_PROFILE_VALUE_SAMPLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ftrl {

// Counts indexed by label: rows without a click, then rows with one.
using ClassCounts = std::array<uint64_t, 2>;

struct ValueSample {
  struct alignas(32) Entry {
    // Returns the number of cells that held this value.
    uint64_t uses() const { return uses_by_label[0] + uses_by_label[1]; }

    uint64_t hash = 0;
    ClassCounts uses_by_label = {};
    // Row numbers matter only in the head of the input, so 32 bits are enough.
    uint32_t first_row = 0;
    // The uses in rows whose number is more than about a tenth above
    // `first_row`.
    uint32_t returns = 0;
  };

  // Returns whether the sample holds every value of the column.
  bool is_whole() const { return limit == ~uint64_t{0}; }
  // Returns the column's number of distinct values. It is exact if is_whole(),
  // and otherwise within a few percent.
  double Distinct() const;
  // Returns the total uses of the sampled values.
  uint64_t Uses() const;
  // Returns the Good-Turing estimate of the share of cells whose values would
  // also occur in another set of rows from the same distribution.
  double ExpectedRecurring() const;

  std::vector<Entry> entries;     // Sorted by hash.
  uint64_t limit = ~uint64_t{0};  // Every hash up to this one is sampled.
};

// Returns the total variation distance, from 0 to 1, less what chance can
// explain. Returns 0 if either sample is empty.
double ShiftBetween(const ValueSample& a, const ValueSample& b);

// Returns the share of the cells of `own` whose values occur in any of
// `others`, or 1 if `own` has no cells.
double RecurringShare(const ValueSample& own,
                      std::span<const ValueSample* const> others);

// Builds a ValueSample from the cells of a column, in the order of their rows.
class ValueSampler {
 public:
  // A sample holds up to this many values.
  static constexpr size_t kValues = 2048;

  // Returns whether Add would count this value.
  bool Wants(uint64_t hash) const { return hash <= limit_; }
  void Prefetch(uint64_t hash) const {
    __builtin_prefetch(&table_[hash & mask_]);
  }
  void Add(uint64_t hash, uint64_t row, bool label) {
    Entry& entry = Find(hash);
    if (entry.uses() == 0) [[unlikely]]
      return Insert({hash,
                     {uint64_t{!label}, uint64_t{label}},
                     static_cast<uint32_t>(row)});
    ++entry.uses_by_label[label];
    entry.returns += entry.first_row < row - row / 10;
  }

  // Adds the uses that `other` has counted. Afterwards, `first_row` and
  // `returns` are meaningless.
  void Merge(const ValueSampler& other);

  ValueSample Sample() const;

 private:
  using Entry = ValueSample::Entry;

  // Returns the entry of `hash`, or else the unused one where it belongs.
  Entry& Find(uint64_t hash) {
    size_t at = hash & mask_;
    while (table_[at].hash != hash && table_[at].uses() != 0)
      at = (at + 1) & mask_;
    return table_[at];
  }
  // Adds a value that the table lacks, if it is wanted.
  void Insert(const Entry& entry);

  // The table is at most half full, and uses linear probing. Nearly every
  // lookup reads one cache line, where a HashMap reads two.
  std::vector<Entry> table_ = std::vector<Entry>(2);
  size_t mask_ = 1;
  size_t size_ = 0;
  uint64_t limit_ = ~uint64_t{0};
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_VALUE_SAMPLE_H_
