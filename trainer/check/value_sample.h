// The values of a column in bounded memory: exact counts of those with the
// lowest hashes. Any two samples are of the same values, so they can be
// compared, and neither depends on the order of the rows.

#ifndef FTRL_TRAINER_CHECK_VALUE_SAMPLE_H_
#define FTRL_TRAINER_CHECK_VALUE_SAMPLE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "io/base/hash_tables.h"

namespace ftrl {

struct ValueSample {
  struct Entry {
    bool operator==(const Entry&) const = default;

    uint64_t hash;
    uint64_t uses;
  };

  bool is_whole() const { return limit == ~uint64_t{0}; }
  // Exact if it is whole, and else within a few percent.
  double Distinct() const;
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

class ValueSampler {
 public:
  static constexpr size_t kValues = 2048;

  bool Wants(uint64_t hash) const { return hash <= limit_; }
  void Prefetch(uint64_t hash) const { uses_.prefetch(hash); }
  void Add(uint64_t hash, uint64_t uses = 1) {
    if (!Wants(hash)) return;
    if (const auto found = uses_.find(hash); found != uses_.end()) {
      found->second += uses;
    } else {
      AddNew(hash, uses);
    }
  }
  void Merge(const ValueSampler& other);
  ValueSample Sample() const;

 private:
  void AddNew(uint64_t hash, uint64_t uses);

  HashMap<uint64_t, uint64_t> uses_;
  uint64_t limit_ = ~uint64_t{0};
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_CHECK_VALUE_SAMPLE_H_
