// Running metrics of predictions: log loss, calibration and AUC, overall and by
// windows of rows or of time. The results depend on the rows and their order,
// but not on how the rows are split between calls. No class here is
// thread-safe.
//
// Throughout this file, `margins[i]` is the prediction for `rows[i]`, and
// `range` selects the indices to add. The weight of each negative row is
// multiplied by `negative_weight`, which undoes the sampling of negatives.

#ifndef FTRL_TRAINER_METRICS_METRICS_H_
#define FTRL_TRAINER_METRICS_METRICS_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "io/base/buffer.h"
#include "io/rows/row_batch.h"
#include "io/rows/timestamp.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/summary.h"

namespace ftrl {

using ClassWeights = std::array<double, 2>;  // Indexed by label.

// Returns the weight that `row` gives to each class. A row of aggregated counts
// can give weight to both.
inline ClassWeights WeightsOf(const Row& row, double negative_weight) {
  const double weight = double{row.weight} * row.impressions;
  return {weight * (1 - row.label) * negative_weight, weight * row.label};
}

// Returns the number of clicks that `row` represents, ignoring its weight.
inline uint64_t Clicks(const Row& row) {
  return row.label > 0 ? std::llrint(double{row.label} * row.impressions) : 0;
}

// Adds the counts, weights, losses and predictions of the rows to `sums`.
void AddLosses(const Row* rows, const Margin* margins, RowRange range,
               double negative_weight, LossSums& sums);
// Adds `more` to `sums` if `sign` is 1, and subtracts it if `sign` is -1.
void AddSums(const LossSums& more, int sign, LossSums& sums);

// Returns every metric except the AUC, which needs a histogram.
Quality QualityOf(const LossSums& sums);

// A histogram of margins by class, for computing the AUC in bounded memory.
// Bins start one fixed-point unit wide, and double in width whenever too many
// are in use. The resolution therefore adapts to the range of the margins,
// however narrow it is.
class AucHistogram {
 public:
  static constexpr int32_t kFree = INT32_MIN;  // The key of an unused bin.

  struct Bin {
    int32_t key = kFree;  // The margin divided by the width of a bin.
    ClassWeights weights = {};
  };

  explicit AucHistogram(size_t max_bins = size_t{1} << 14)
      : max_bins_(max_bins) {}
  explicit AucHistogram(const MarginHistogram& saved);

  void Add(const Row* rows, const Margin* margins, RowRange range,
           double negative_weight = 1);
  void Merge(const AucHistogram& other);

  // Returns nullopt unless both classes have weight. Pairs within one bin count
  // as ties.
  std::optional<double> Auc() const;
  // Returns the bins in use, in order of increasing margin.
  std::vector<Bin> SortedBins() const;
  // Returns the margin at the center of `bin`.
  Margin Middle(const Bin& bin) const;
  MarginHistogram Save() const;

 private:
  void Put(int32_t key, ClassWeights weights);
  uint32_t HomeIndex(int32_t key) const;
  Bin& Find(int32_t key);
  // Rehashes into 2^`index_bits` entries, and multiplies the width of the bins
  // by 2^`widening`.
  void Rebuild(uint32_t index_bits, uint32_t widening);

  size_t max_bins_;
  uint32_t index_bits_ = 2;
  std::vector<Bin> bins_ = std::vector<Bin>(4);  // An open-addressing table.
  size_t used_ = 0;
  uint32_t shift_ = 0;  // The base-2 logarithm of the width of a bin.
};

// Returns the AUC of `bins`, which must be sorted by key, or nullopt unless
// both classes have weight.
std::optional<double> AucOf(const std::vector<AucHistogram::Bin>& bins);

// Accumulates the metrics and the learning curve of one stream of rows.
class Metrics {
 public:
  // Continues exactly from `saved`, which is empty or was filled by Save.
  explicit Metrics(double negative_weight, const RunState& saved = {});

  void Add(const Row* rows, const Margin* margins, RowRange range);
  void Save(RunState& state) const;

  const LossSums& sums() const { return sums_; }
  const AucHistogram& histogram() const { return histogram_; }
  Quality quality() const;
  // Returns the learning curve, as the sums of up to 64 consecutive windows of
  // rows.
  std::vector<LossSums> Windows() const;
  // Sets the counts of rows, positives and impressions in `summary`, and its
  // quality.
  void Summarize(const Schema& schema, Summary& summary) const;

 private:
  double negative_weight_;
  LossSums sums_;
  AucHistogram histogram_;
  uint64_t window_rows_;
  std::vector<LossSums> marks_;  // The running sums at the end of each window.
};

// Returns the duration that follows `seconds` in the sequence 1 s, 5 s, 15 s, 1
// min and so on. Each duration in the sequence divides the next.
int64_t NextRoundDuration(int64_t seconds);

// Accumulates losses by the timestamps of the rows, which may arrive in any
// order. Windows start one second wide, and widen whenever more than 64 have
// rows.
class Timeline {
 public:
  explicit Timeline(double negative_weight)
      : negative_weight_(negative_weight) {}

  // `times[i]` is the timestamp of `rows[i]`. A row whose timestamp is unknown,
  // or that is past the end of `times`, is added to no window.
  void Add(const Row* rows, const Buffer<Timestamp>& times,
           const Margin* margins, RowRange range);

  // Returns the number of rows added, with or without a timestamp.
  uint64_t rows() const { return rows_; }
  // Returns the windows, keyed by their start in seconds since 1970.
  const std::map<int64_t, LossSums>& windows() const { return windows_; }
  int64_t window_seconds() const { return width_; }

 private:
  void Widen();

  double negative_weight_;
  uint64_t rows_ = 0;
  int64_t width_ = 1;
  std::map<int64_t, LossSums> windows_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_METRICS_H_
