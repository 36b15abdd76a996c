#include "trainer/metrics/paired.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace ftrl {

void MeanDifference::Add(double difference, double weight, double count) {
  const double c = weight;
  const double d = difference;
  if (count * c == 0) return;
  count_ += count;
  sum_c_ += count * c;
  sum_cd_ += count * c * d;
  sum_cc_ += count * c * c;
  sum_ccd_ += count * c * c * d;
  sum_ccdd_ += count * c * c * d * d;
}

Difference MeanDifference::Finish() const {
  if (sum_c_ == 0) return {};
  const double mean = sum_cd_ / sum_c_;
  if (count_ < 1.5) return {mean, {}, {}};
  const double squares = sum_ccdd_ - mean * (2 * sum_ccd_ - mean * sum_cc_);
  const double half_width =
      1.959964 * std::sqrt(std::max(squares, 0.0) * count_ / (count_ - 1)) /
      sum_c_;
  return {mean, mean - half_width, mean + half_width};
}

PairedRows::PairedRows(Metric::Name metric, double negative_weight)
    : negative_weight_(negative_weight) {
  constexpr size_t kParts = 32;
  if (metric == Metric::AUC) parts_.resize(kParts);
}

void PairedRows::Add(const Row& row, Margin own, Margin baseline) {
  for (const float label : {0.0F, 1.0F}) {
    const double count =
        double{row.impressions} * (label == 1 ? row.label : 1 - row.label);
    if (count > 0)
      losses_.Add(double{LogLoss(own, label)} - LogLoss(baseline, label),
                  row.weight * (label == 1 ? 1 : negative_weight_), count);
  }
  if (parts_.empty()) return;
  // Each class is dealt out in turn, so that every part has both.
  auto& [of_own, of_baseline] = parts_[rows_[row.label > 0]++ % parts_.size()];
  of_own.Add(&row, &own, {0, 1}, negative_weight_);
  of_baseline.Add(&row, &baseline, {0, 1}, negative_weight_);
}

Difference PairedRows::AucDifference() const {
  MeanDifference spread;
  std::array<AucHistogram, 2> whole;
  const auto difference_of = [](const std::array<AucHistogram, 2>& both) {
    const std::optional<double> own = both[0].Auc();
    const std::optional<double> baseline = both[1].Auc();
    return own && baseline ? std::optional(*own - *baseline) : std::nullopt;
  };
  for (const std::array<AucHistogram, 2>& part : parts_) {
    for (const size_t k : {0, 1}) whole[k].Merge(part[k]);
    if (const std::optional<double> difference = difference_of(part))
      spread.Add(*difference, 1);
  }
  const std::optional<double> mean = difference_of(whole);
  const auto [middle, low, high] = spread.Finish();
  if (!mean || !low || !high) return {mean, {}, {}};
  const double half_width = (*high - *low) / 2;
  return {mean, *mean - half_width, *mean + half_width};
}

Difference CompareGroups(Metric::Name metric, std::span<const GroupScore> own,
                         std::span<const GroupScore> baseline) {
  const bool is_auc = metric == Metric::GROUP_AUC;
  const auto value = is_auc ? &GroupScore::auc : &GroupScore::ndcg;
  MeanDifference differences;
  auto other = baseline.begin();
  for (const GroupScore& score : own) {
    while (other != baseline.end() && other->group < score.group) ++other;
    if (other == baseline.end() || other->group != score.group) continue;
    const std::optional<double> ours = score.*value;
    const std::optional<double> theirs = (*other).*value;
    if (ours && theirs)
      differences.Add(*ours - *theirs, is_auc ? score.weight : 1);
  }
  return differences.Finish();
}

}  // namespace ftrl
