// Measures how well predictions rank the rows within groups, such as the items
// of one request. The arguments follow the conventions of metrics.h.

#ifndef FTRL_TRAINER_METRICS_RANKING_H_
#define FTRL_TRAINER_METRICS_RANKING_H_

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {

constexpr bool NeedsGroups(Metric::Name metric) {
  return metric == Metric::GROUP_AUC || metric == Metric::GROUP_NDCG;
}

// Appends a hash of each of these groups to `out`, or 0 for an empty one.
void AppendGroups(const StringList& groups, RowRange range,
                  Buffer<uint64_t>& out);

// The metrics of one group. Each is the mean over all orders of tied rows.
struct GroupScore {
  uint64_t group;
  double weight = 0;
  std::optional<double> auc = std::nullopt;   // It needs both classes.
  std::optional<double> ndcg = std::nullopt;  // These two need a click.
  double reciprocal_rank = 0;
};

// Rows may arrive in any order, and each takes 24 bytes of memory. In nDCG, the
// gain of a row is its label, whatever its weight.
class GroupRanker {
 public:
  GroupRanker(double negative_weight, uint32_t at)
      : negative_weight_(negative_weight), at_(at) {}

  // `groups` has one hash for each row of `range`, and a row is skipped if that
  // is 0. Returns ResourceExhausted once the rows fill half the usable memory.
  absl::Status Add(const Row* rows, const Margin* margins,
                   const uint64_t* groups, RowRange range);

  // Returns the groups in increasing order of their hashes.
  std::vector<GroupScore> Finish();
  Grouping MeansOf(std::span<const GroupScore> scores) const;

 private:
  struct Entry {
    uint64_t group;
    Margin margin;
    float label;
    std::array<float, 2> weights;
  };

  // `rows` are those of one group, with the highest margin first.
  GroupScore Score(std::span<const Entry> rows) const;

  double negative_weight_;
  uint32_t at_;
  uint64_t max_entries_ = 0;  // Computed when first needed.
  std::deque<Entry> entries_;
};

// Accumulates the loss that `tune` minimizes; see AsLoss.
class Objective {
 public:
  Objective(const TuneRequest& request, double negative_weight)
      : metric_(request.metric()),
        negative_weight_(negative_weight),
        ranker_(negative_weight, request.at()) {}

  // `groups[i]` is the group of `rows[i]`, if the metric needs it.
  void Add(const Row* rows, const Margin* margins,
           const Buffer<uint64_t>& groups, RowRange range);

  const LossSums& sums() const { return sums_; }
  // Fails if the metric is undefined on the rows, or they were too many.
  absl::StatusOr<double> Finish();

 private:
  Metric::Name metric_;
  double negative_weight_;
  LossSums sums_;
  AucHistogram histogram_;
  GroupRanker ranker_;
  absl::Status status_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_RANKING_H_
