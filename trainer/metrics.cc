#include "trainer/metrics.h"

#include <algorithm>
#include <cmath>

namespace ftrl {

void AddLosses(const Row* rows, const Margin* margins, RowRange range,
               LossSums& sums) {
  uint64_t positives = sums.positives();
  double negative_weight = sums.negative_weight();
  double positive_weight = sums.positive_weight();
  double loss = sums.loss();
  double predicted = sums.predicted();
  for (size_t r = range.begin; r < range.end; ++r) {
    const double weight = rows[r].weight;
    const float label = rows[r].label;
    positives += static_cast<int>(label);
    negative_weight += weight * (1 - label);
    positive_weight += weight * label;
    loss += weight * LogLoss(margins[r], label);
    predicted += weight * Probability(margins[r]);
  }
  sums.set_rows(sums.rows() + range.size());
  sums.set_positives(positives);
  sums.set_negative_weight(negative_weight);
  sums.set_positive_weight(positive_weight);
  sums.set_loss(loss);
  sums.set_predicted(predicted);
}

Quality QualityOf(const LossSums& sums) {
  const double positive = sums.positive_weight();
  const double negative = sums.negative_weight();
  const double total = positive + negative;
  Quality quality;
  if (total > 0) quality.log_loss = sums.loss() / total;
  if (positive > 0) quality.calibration = sums.predicted() / positive;
  if (positive > 0 && negative > 0) {
    quality.normalized_entropy =
        sums.loss() / (positive * std::log1p(negative / positive) +
                       negative * std::log1p(positive / negative));
  }
  return quality;
}

AucHistogram::AucHistogram(const MarginHistogram& saved)
    : bins_(kPlaces), shift_(std::min(saved.shift(), 30U)) {
  const int count = std::min({saved.bins_size(), saved.negatives_size(),
                              saved.positives_size(), int{kMostBins}});
  for (int i = 0; i < count; ++i) {
    Find(saved.bins(i)).weights = {saved.negatives(i), saved.positives(i)};
  }
}

inline AucHistogram::Bin& AucHistogram::Find(int32_t key) {
  // Neighbouring keys stay together, which keeps the busy bins in the cache.
  const auto bits = static_cast<uint32_t>(key);
  size_t place = (bits + bits / kPlaces * 0x9E3779B9) % kPlaces;
  while (bins_[place].key != key) {
    if (bins_[place].key == kFree) {
      bins_[place].key = key;
      ++used_;
      break;
    }
    // A long odd stride leaves a dense run of keys at once.
    place = (place + 20251) % kPlaces;
  }
  return bins_[place];
}

void AucHistogram::Add(const Row* rows, const Margin* margins, RowRange range) {
  for (size_t r = range.begin; r < range.end; ++r) {
    Find(margins[r] >> shift_).weights[rows[r].label != 0] += rows[r].weight;
    while (used_ > kMostBins) Widen();
  }
}

// At most two bins join, so the order in which they are met changes no sum.
void AucHistogram::Widen() {
  std::vector<Bin> narrow(kPlaces);
  narrow.swap(bins_);
  used_ = 0;
  ++shift_;
  for (const Bin& bin : narrow) {
    if (bin.key == kFree) continue;
    Bin& wide = Find(bin.key >> 1);
    wide.weights[0] += bin.weights[0];
    wide.weights[1] += bin.weights[1];
  }
}

std::vector<AucHistogram::Bin> AucHistogram::SortedBins() const {
  std::vector<Bin> sorted = bins_;
  std::erase_if(sorted, [](const Bin& bin) { return bin.key == kFree; });
  std::sort(sorted.begin(), sorted.end(),
            [](const Bin& a, const Bin& b) { return a.key < b.key; });
  return sorted;
}

std::optional<double> AucHistogram::Auc() const {
  double negatives = 0;
  double positives = 0;
  double ordered_pairs = 0;
  for (const Bin& bin : SortedBins()) {
    ordered_pairs += bin.weights[1] * (negatives + bin.weights[0] / 2);
    negatives += bin.weights[0];
    positives += bin.weights[1];
  }
  if (negatives == 0 || positives == 0) return std::nullopt;
  return ordered_pairs / (negatives * positives);
}

MarginHistogram AucHistogram::Save() const {
  MarginHistogram saved;
  saved.set_shift(shift_);
  for (const Bin& bin : SortedBins()) {
    saved.add_bins(bin.key);
    saved.add_negatives(bin.weights[0]);
    saved.add_positives(bin.weights[1]);
  }
  return saved;
}

}  // namespace ftrl
