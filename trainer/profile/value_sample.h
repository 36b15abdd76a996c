// The values of a column in bounded memory: exact counts of those with the
// lowest hashes. Any two samples are of the same values, so they can be
// compared, and which values they hold does not depend on the order of the
// rows.

#ifndef FTRL_TRAINER_PROFILE_VALUE_SAMPLE_H_
#define FTRL_TRAINER_PROFILE_VALUE_SAMPLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "io/base/hash_tables.h"

namespace ftrl {

// Two counts: of rows without a click, and of rows with one.
using ClassCounts = std::array<uint64_t, 2>;

struct ValueSample {
  struct Entry {
    uint64_t uses() const { return uses_by_label[0] + uses_by_label[1]; }

    uint64_t hash = 0;
    ClassCounts uses_by_label = {};
    uint64_t first_row = 0;
    // Its uses in rows whose number is more than a tenth above `first_row`.
    uint64_t returns = 0;
  };

  bool is_whole() const { return limit == ~uint64_t{0}; }
  // Exact if it is whole, and else within a few percent.
  double Distinct() const;
  // The uses of the values that it holds.
  uint64_t Uses() const;
  // Null if it does not hold that value.
  const Entry* Find(uint64_t hash) const;
  // The share of its cells that other rows of just the same kind would have had
  // too, by Good and Turing's estimate.
  double ExpectedRecurring() const;

  std::vector<Entry> entries;     // Hashes rise.
  uint64_t limit = ~uint64_t{0};  // It has every value with a hash up to this.
};

// The total variation distance, from 0 to 1, less what chance can explain. It
// is 0 if either is empty.
double ShiftBetween(const ValueSample& a, const ValueSample& b);

// The share of the cells of `own` whose values any of `others` has; 1 if it has
// no cells.
double RecurringShare(const ValueSample& own,
                      std::span<const ValueSample* const> others);

// Builds a ValueSample from the cells of a column, in the order of their rows.
class ValueSampler {
 public:
  // A sample holds up to this many values.
  static constexpr size_t kValues = 2048;

  // Whether Add would count this value.
  bool Wants(uint64_t hash) const { return hash <= limit_; }
  void Prefetch(uint64_t hash) const { entries_.prefetch(hash); }
  void Add(uint64_t hash, uint64_t row, bool label) {
    if (!Wants(hash)) return;
    const auto found = entries_.find(hash);
    if (found == entries_.end()) return AddNew(hash, row, label);
    ++found->second.uses_by_label[label];
    found->second.returns += found->second.first_row < row - row / 10;
  }

  // Adds the uses that `other` has counted. `returns` then means nothing.
  void Merge(const ValueSampler& other);

  ValueSample Sample() const;

 private:
  void AddNew(uint64_t hash, uint64_t row, bool label);

  // Half a cache line with its hash. Rows are profiled in order only from the
  // head of the input, so 32 bits can number them.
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
