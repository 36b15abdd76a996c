// Estimates by how much a model's metric differs from a baseline's on the same
// rows. The arguments follow the conventions of metrics.h.

#ifndef FTRL_TRAINER_METRICS_PAIRED_H_
#define FTRL_TRAINER_METRICS_PAIRED_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "trainer/metrics/ranking.h"

namespace ftrl {

// The weighted mean of independent differences, with its normal interval.
class MeanDifference {
 public:
  // Adds `count` differences of this size, each with this weight.
  void Add(double difference, double weight, double count = 1);
  Difference Finish() const;

 private:
  // Sums over all the differences, where c is a weight and d is a difference.
  double count_ = 0;
  double sum_c_ = 0;
  double sum_cd_ = 0;
  double sum_cc_ = 0;
  double sum_ccd_ = 0;
  double sum_ccdd_ = 0;
};

// Compares the log loss and the AUC, row by row.
class PairedRows {
 public:
  // The AUC is compared only if `metric` is that.
  PairedRows(Metric::Name metric, double negative_weight);

  void Add(const Row& row, Margin own, Margin baseline);

  Difference LogLossDifference() const { return losses_.Finish(); }
  // The AUC is no sum over rows, so its interval comes from the spread between
  // 32 parts of them.
  Difference AucDifference() const;

 private:
  const double negative_weight_;
  MeanDifference losses_;
  std::vector<std::array<AucHistogram, 2>> parts_;
  std::array<uint64_t, 2> rows_ = {};  // By class.
};

// Compares a metric by group, over the groups for which both lists define it.
Difference CompareGroups(Metric::Name metric, std::span<const GroupScore> own,
                         std::span<const GroupScore> baseline);

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_PAIRED_H_
