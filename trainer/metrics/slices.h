// Metrics for each value of a column, and AUC within groups of rows.

#ifndef FTRL_TRAINER_METRICS_SLICES_H_
#define FTRL_TRAINER_METRICS_SLICES_H_

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/base/hash_tables.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {

// Follows at most kMaxValues at once. Past that, the rarer half joins "the
// others", by the Space-Saving rule of Metwally et al., so a value with more
// than 2 / kMaxValues of the rows is always there at the end.
class Slicer {
 public:
  static constexpr size_t kMaxValues = 8192;

  explicit Slicer(double negative_weight) : negative_weight_(negative_weight) {}

  void Add(const Row* rows, const Margin* margins, const StringList& values,
           RowRange range);
  // Lists the `top` largest. Call it once.
  Slicing Finish(std::string column, size_t top);

 private:
  struct Tally {
    Slice ToSlice() const;

    std::string value;
    uint64_t hash = 0;
    uint64_t max_missed = 0;  // Rows from before it was followed.
    bool partial = false;
    LossSums sums;
    AucHistogram histogram{1024};
  };

  Tally& Find(absl::string_view value);
  // Keeps the `count` largest, and returns them in order.
  std::vector<Tally*> KeepLargest(size_t count, bool with_missed);

  double negative_weight_;
  HashMap<uint64_t, std::unique_ptr<Tally>> tallies_;  // By hash.
  Tally others_;
  uint64_t max_evicted_ = 0;
  std::vector<bool> evicted_;  // By the hash's top bits.
};

// Gives each slice the quality that it has in `baseline`, which is of the same
// rows.
void AddBaseline(const Slicing& baseline, Slicing& slicing);

// Exact, for rows in any order, at 24 bytes a row.
class GroupAuc {
 public:
  explicit GroupAuc(double negative_weight)
      : negative_weight_(negative_weight) {}

  // Leaves out rows whose group is empty. Fails before memory runs out.
  absl::Status Add(const Row* rows, const Margin* margins,
                   const StringList& groups, RowRange range);
  Grouping Finish();

 private:
  struct Entry {
    uint64_t group;
    Margin margin;
    std::array<float, 2> weights;
  };

  double negative_weight_;
  uint64_t max_entries_ = 0;  // Found once there are any.
  std::deque<Entry> entries_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_SLICES_H_
