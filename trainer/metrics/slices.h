// Metrics for each value of a column. The arguments follow the conventions of
// metrics.h.

#ifndef FTRL_TRAINER_METRICS_SLICES_H_
#define FTRL_TRAINER_METRICS_SLICES_H_

#include <memory>
#include <string>
#include <vector>

#include "io/base/hash_tables.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {

// Accumulates metrics for each value of a column, tracking at most kMaxValues
// values at once. At the limit, the rarer half is merged into one slice of
// other values by the Space-Saving rule of Metwally et al. A value that has
// more than 2 / kMaxValues of the rows is therefore always tracked at the end.
class Slicer {
 public:
  static constexpr size_t kMaxValues = 8192;

  explicit Slicer(double negative_weight) : negative_weight_(negative_weight) {}

  // `values[i]` is the value of the column in `rows[i]`.
  void Add(const Row* rows, const Margin* margins, const StringList& values,
           RowRange range);
  // Returns the `top` slices with the most rows, and merges the rest into
  // `others`. Call it only once.
  Slicing Finish(std::string column, size_t top);

 private:
  struct Tally {
    Slice ToSlice() const;

    std::string value;
    uint64_t hash = 0;
    // An upper bound on the rows that had this value before it was tracked.
    uint64_t max_missed = 0;
    bool partial = false;  // The value may have been evicted earlier.
    LossSums sums;
    AucHistogram histogram{1024};
  };

  Tally& Find(absl::string_view value);
  // Evicts all but the `count` largest tallies, and returns those in order of
  // decreasing size. If `with_missed`, a size includes `max_missed`.
  std::vector<Tally*> KeepLargest(size_t count, bool with_missed);

  double negative_weight_;
  HashMap<uint64_t, std::unique_ptr<Tally>> tallies_;  // Keyed by hash.
  Tally others_;
  uint64_t max_evicted_ = 0;
  std::vector<bool> evicted_;  // Indexed by the top bits of the hash.
};

// Sets the `baseline` of each slice in `slicing` from the matching slice in
// `baseline`. Both must describe the same rows.
void AddBaseline(const Slicing& baseline, Slicing& slicing);

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_SLICES_H_
