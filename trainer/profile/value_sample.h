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

#include "io/base/hash_tables.h"

namespace ftrl {

// Counts indexed by label: rows without a click, then rows with one.
using ClassCounts = std::array<uint64_t, 2>;

struct ValueSample {
  struct Entry {
    // Returns the number of cells that held this value.
    uint64_t uses() const { return uses_by_label[0] + uses_by_label[1]; }

    uint64_t hash = 0;
    ClassCounts uses_by_label = {};
    uint64_t first_row = 0;
    // The uses in rows whose number is more than about a tenth above
    // `first_row`.
    uint64_t returns = 0;
  };

  // Returns whether the sample holds every value of the column.
  bool is_whole() const { return limit == ~uint64_t{0}; }
  // Returns the column's number of distinct values. It is exact if is_whole(),
  // and otherwise within a few percent.
  double Distinct() const;
  // Returns the total uses of the sampled values.
  uint64_t Uses() const;
  // Returns null if the sample does not hold that value.
  const Entry* Find(uint64_t hash) const;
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
  void Prefetch(uint64_t hash) const { entries_.prefetch(hash); }
  void Add(uint64_t hash, uint64_t row, bool label) {
    if (!Wants(hash)) return;
    const auto found = entries_.find(hash);
    if (found == entries_.end()) return AddNew(hash, row, label);
    ++found->second.uses_by_label[label];
    found->second.returns += found->second.first_row < row - row / 10;
  }

  // Adds the uses that `other` has counted. Afterwards, `first_row` and
  // `returns` are meaningless.
  void Merge(const ValueSampler& other);

  ValueSample Sample() const;

 private:
  void AddNew(uint64_t hash, uint64_t row, bool label);

  // An entry and its hash fill half a cache line. Row numbers matter only when
  // the first rows of the input are profiled, so 32 bits are enough.
  struct Counts {
    ClassCounts uses_by_label;
    uint32_t first_row;
    uint32_t returns = 0;
  };

  HashMap<uint64_t, Counts> entries_;
  uint64_t limit_ = ~uint64_t{0};
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_VALUE_SAMPLE_H_
