#include "trainer/metrics/ranking.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

// Returns the sum of the discounts of the places [begin, end), up to `at`.
double DiscountOf(size_t begin, size_t end, size_t at) {
  double sum = 0;
  for (size_t place = begin; place < std::min(end, at); ++place)
    sum += 1 / std::log2(static_cast<double>(place) + 2);
  return sum;
}

// Returns the expected reciprocal rank of the first click, if the places
// [begin, end) hold `clicks` clicks in a random order.
double ExpectedReciprocalRank(size_t begin, size_t end, size_t clicks) {
  double sum = 0;
  double none_yet = 1;
  for (size_t place = begin; place + clicks <= end; ++place) {
    const double first_here = none_yet * static_cast<double>(clicks) /
                              static_cast<double>(end - place);
    sum += first_here / static_cast<double>(place + 1);
    none_yet -= first_here;
  }
  return sum;
}

}  // namespace

void AppendGroups(const StringList& groups, RowRange range,
                  Buffer<uint64_t>& out) {
  for (size_t r = range.begin; r < range.end; ++r)
    out.Add(groups[r].empty() ? 0 : Checksum(groups[r]));
}

absl::Status GroupRanker::Add(const Row* rows, const Margin* margins,
                              const uint64_t* groups, RowRange range) {
  for (size_t r = range.begin; r < range.end; ++r, ++groups) {
    if (*groups == 0) continue;
    const auto [negative, positive] = WeightsOf(rows[r], negative_weight_);
    entries_.push_back(
        {*groups,
         margins[r],
         rows[r].label,
         {static_cast<float>(negative), static_cast<float>(positive)}});
  }
  if (entries_.empty()) return absl::OkStatus();
  if (max_entries_ == 0) max_entries_ = UsableMemory() / 2 / sizeof(Entry);
  if (entries_.size() <= max_entries_) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "there is only enough memory to compute metrics by group for ",
      Counted(max_entries_, "row"), ". Use a sample of the groups"));
}

GroupScore GroupRanker::Score(std::span<const Entry> rows) const {
  GroupScore score = {rows[0].group};
  std::vector<AucHistogram::Bin> bins;
  std::vector<float> gains;
  double gained = 0;
  size_t place = 0;
  for (auto next = rows.begin(); next != rows.end();) {
    AucHistogram::Bin& bin = bins.emplace_back(AucHistogram::Bin{next->margin});
    const size_t first_place = place;
    const size_t clicks_above = gains.size();
    double gain = 0;
    for (; next != rows.end() && next->margin == bin.key; ++next) {
      if (next->weights[0] + next->weights[1] == 0) continue;
      for (const int label : {0, 1}) bin.weights[label] += next->weights[label];
      ++place;
      gain += next->label;
      if (next->label > 0) gains.push_back(next->label);
    }
    score.weight += bin.weights[0] + bin.weights[1];
    if (gain == 0) continue;
    gained += gain / static_cast<double>(place - first_place) *
              DiscountOf(first_place, place, at_);
    if (clicks_above == 0)
      score.reciprocal_rank =
          ExpectedReciprocalRank(first_place, place, gains.size());
  }
  std::ranges::reverse(bins);
  score.auc = AucOf(bins);
  std::ranges::sort(gains, std::greater());
  double ideal = 0;
  for (size_t k = 0; k < gains.size(); ++k)
    ideal += gains[k] * DiscountOf(k, k + 1, at_);
  if (ideal > 0) score.ndcg = gained / ideal;
  return score;
}

std::vector<GroupScore> GroupRanker::Finish() {
  std::sort(entries_.begin(), entries_.end(),
            [](const Entry& a, const Entry& b) {
              return std::tie(a.group, b.margin) < std::tie(b.group, a.margin);
            });
  std::vector<GroupScore> scores;
  std::vector<Entry> rows;
  // Freeing the rows makes room for the scores.
  for (; !entries_.empty(); entries_.pop_front()) {
    rows.push_back(entries_.front());
    if (entries_.size() > 1 && entries_[1].group == rows[0].group) continue;
    scores.push_back(Score(rows));
    rows.clear();
  }
  return scores;
}

Grouping GroupRanker::MeansOf(std::span<const GroupScore> scores) const {
  Grouping means;
  means.groups = scores.size();
  means.at = at_;
  double auc = 0;
  double weight = 0;
  double ndcg = 0;
  double reciprocal_ranks = 0;
  for (const GroupScore& score : scores) {
    if (score.auc) {
      ++means.scored_groups;
      auc += score.weight * *score.auc;
      weight += score.weight;
    }
    if (score.ndcg) {
      ++means.clicked_groups;
      ndcg += *score.ndcg;
      reciprocal_ranks += score.reciprocal_rank;
    }
  }
  if (weight > 0) means.auc = auc / weight;
  if (const auto clicked = static_cast<double>(means.clicked_groups);
      clicked > 0) {
    means.ndcg = ndcg / clicked;
    means.mrr = reciprocal_ranks / clicked;
  }
  return means;
}

void Objective::Add(const Row* rows, const Margin* margins,
                    const Buffer<uint64_t>& groups, RowRange range) {
  AddLosses(rows, margins, range, negative_weight_, sums_);
  if (metric_ == Metric::AUC)
    histogram_.Add(rows, margins, range, negative_weight_);
  if (NeedsGroups(metric_) && status_.ok())
    status_ = ranker_.Add(rows, margins, groups.data() + range.begin, range);
}

absl::StatusOr<double> Objective::Finish() {
  FTRL_RETURN_IF_ERROR(status_);
  if (metric_ == Metric::LOG_LOSS) return QualityOf(sums_).log_loss.value_or(0);
  const Grouping means = ranker_.MeansOf(ranker_.Finish());
  const std::optional<double> value = metric_ == Metric::AUC ? histogram_.Auc()
                                      : metric_ == Metric::GROUP_AUC
                                          ? means.auc
                                          : means.ndcg;
  if (value) return AsLoss(metric_, *value);
  return DataError("the ", MetricTitle(metric_), " is undefined, since ",
                   metric_ == Metric::AUC ? "the rows have only one class"
                   : metric_ == Metric::GROUP_AUC
                       ? "no group has rows of both classes"
                       : "no group has a positive label");
}

}  // namespace ftrl
