// Running metrics of predictions. They depend on the rows and their order, not
// on how the rows are split between calls, and are saved and restored exactly.
//
// Throughout, `rows` and `margins` share their indices, and each negative
// stands for `negative_weight` of the stream before sampling.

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

using ClassWeights = std::array<double, 2>;  // By label.

inline ClassWeights WeightsOf(const Row& row, double negative_weight) {
  const double weight = double{row.weight} * row.impressions;
  return {weight * (1 - row.label) * negative_weight, weight * row.label};
}

inline uint64_t Clicks(const Row& row) {
  return row.label > 0 ? std::llrint(double{row.label} * row.impressions) : 0;
}

void AddLosses(const Row* rows, const Margin* margins, RowRange range,
               double negative_weight, LossSums& sums);
// Adds `sign` times `more`.
void AddSums(const LossSums& more, int sign, LossSums& sums);

// All but the AUC.
Quality QualityOf(const LossSums& sums);

// AUC in bounded memory. Bins start one margin wide, and double in width
// whenever too many are in use, so they are fine wherever the margins lie,
// however narrow their range.
class AucHistogram {
 public:
  static constexpr int32_t kFree = INT32_MIN;

  struct Bin {
    int32_t key = kFree;
    ClassWeights weights = {};
  };

  explicit AucHistogram(size_t max_bins = size_t{1} << 14)
      : max_bins_(max_bins) {}
  explicit AucHistogram(const MarginHistogram& saved);

  void Add(const Row* rows, const Margin* margins, RowRange range,
           double negative_weight = 1);
  void Merge(const AucHistogram& other);

  std::optional<double> Auc() const;
  std::vector<Bin> SortedBins() const;
  Margin Middle(const Bin& bin) const;
  MarginHistogram Save() const;

 private:
  void Put(int32_t key, ClassWeights weights);
  uint32_t HomeIndex(int32_t key) const;
  Bin& Find(int32_t key);
  void Rebuild(uint32_t index_bits, uint32_t widening);

  size_t max_bins_;
  uint32_t index_bits_ = 2;
  std::vector<Bin> bins_ = std::vector<Bin>(4);  // With open addressing.
  size_t used_ = 0;
  uint32_t shift_ = 0;
};

// The AUC of bins whose keys rise.
std::optional<double> AucOf(const std::vector<AucHistogram::Bin>& bins);

// All the metrics of one stream of rows, with its learning curve.
class Metrics {
 public:
  explicit Metrics(double negative_weight, const RunState& saved = {});

  void Add(const Row* rows, const Margin* margins, RowRange range);
  void Save(RunState& state) const;

  const LossSums& sums() const { return sums_; }
  const AucHistogram& histogram() const { return histogram_; }
  Quality quality() const;
  // The sums of up to 64 consecutive windows of rows.
  std::vector<LossSums> Windows() const;
  // Sets the counts and the quality.
  void Summarize(const Schema& schema, Summary& summary) const;

 private:
  double negative_weight_;
  LossSums sums_;
  AucHistogram histogram_;
  uint64_t window_rows_;
  std::vector<LossSums> marks_;
};

// Losses by the rows' times, in whatever order the rows come.

// The round lengths of time, in seconds, from 1 up. Each divides the next.
int64_t NextRoundDuration(int64_t seconds);

// Windows start a second wide, and widen whenever too many have rows.
class Timeline {
 public:
  explicit Timeline(double negative_weight)
      : negative_weight_(negative_weight) {}

  // As for a Metrics. Rows past the end of `times` have none.
  void Add(const Row* rows, const Buffer<Timestamp>& times,
           const Margin* margins, RowRange range);

  // All that were added, with a time or not.
  uint64_t rows() const { return rows_; }
  // By their first second since 1970.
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
