#include "trainer/metrics/metrics.h"

#include <algorithm>
#include <utility>

#include "io/schema/roles.h"

namespace ftrl {

void AddLosses(const Row* rows, const Margin* margins, RowRange range,
               double negative_weight, LossSums& sums) {
  uint64_t positives = sums.positives();
  int64_t extra_impressions = sums.extra_impressions();
  ClassWeights totals = {sums.negative_weight(), sums.positive_weight()};
  double loss = sums.loss();
  double predicted = sums.predicted();
  for (size_t r = range.begin; r < range.end; ++r) {
    const Row& row = rows[r];
    const auto [negative, positive] = WeightsOf(row, negative_weight);
    totals[0] += negative;
    totals[1] += positive;
    predicted += (negative + positive) * Probability(margins[r]);
    if (row.aggregated()) [[unlikely]] {
      positives += Clicks(row);
      extra_impressions += std::llrint(row.impressions) - 1;
      loss +=
          negative * LogLoss(margins[r], 0) + positive * LogLoss(margins[r], 1);
    } else {
      positives += static_cast<int>(row.label);
      loss += (negative + positive) * LogLoss(margins[r], row.label);
    }
  }
  sums.set_rows(sums.rows() + range.size());
  sums.set_positives(positives);
  if (extra_impressions != sums.extra_impressions())
    sums.set_extra_impressions(extra_impressions);
  sums.set_negative_weight(totals[0]);
  sums.set_positive_weight(totals[1]);
  sums.set_loss(loss);
  sums.set_predicted(predicted);
}

void AddSums(const LossSums& more, int sign, LossSums& sums) {
  sums.set_rows(sums.rows() + sign * more.rows());
  sums.set_positives(sums.positives() + sign * more.positives());
  sums.set_extra_impressions(sums.extra_impressions() +
                             sign * more.extra_impressions());
  sums.set_negative_weight(sums.negative_weight() +
                           sign * more.negative_weight());
  sums.set_positive_weight(sums.positive_weight() +
                           sign * more.positive_weight());
  sums.set_loss(sums.loss() + sign * more.loss());
  sums.set_predicted(sums.predicted() + sign * more.predicted());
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

// Adjacent keys get adjacent entries, so the busy bins neither collide nor
// leave the cache. That holds over a span of several tables on each side of 0.
inline uint32_t AucHistogram::HomeIndex(int32_t key) const {
  const uint32_t bits = static_cast<uint32_t>(key) + (4U << index_bits_);
  return (bits + (bits >> (index_bits_ + 3)) * 0x9E3779B9) &
         ((1U << index_bits_) - 1);
}

inline AucHistogram::Bin& AucHistogram::Find(int32_t key) {
  const uint32_t mask = (1U << index_bits_) - 1;
  uint32_t index = HomeIndex(key);
  while (bins_[index].key != key) {
    if (bins_[index].key == kFree) {
      bins_[index].key = key;
      ++used_;
      break;
    }
    // A long stride escapes a dense run of keys in one probe, and an odd one
    // visits every entry.
    index = (index + 20251) & mask;
  }
  return bins_[index];
}

inline void AucHistogram::Put(int32_t key, ClassWeights weights) {
  Bin& bin = Find(key);
  bin.weights[0] += weights[0];
  bin.weights[1] += weights[1];
  while (2 * used_ > size_t{1} << index_bits_) [[unlikely]] {
    used_ > max_bins_ ? Rebuild(index_bits_, 1) : Rebuild(index_bits_ + 1, 0);
  }
}

// At most two bins merge into one, so the order of the entries does not affect
// any floating-point sum.
void AucHistogram::Rebuild(uint32_t index_bits, uint32_t widening) {
  const std::vector<Bin> old =
      std::exchange(bins_, std::vector<Bin>(size_t{1} << index_bits));
  index_bits_ = index_bits;
  used_ = 0;
  shift_ += widening;
  for (const Bin& bin : old) {
    if (bin.key == kFree) continue;
    Bin& wide = Find(bin.key >> widening);
    wide.weights[0] += bin.weights[0];
    wide.weights[1] += bin.weights[1];
  }
}

AucHistogram::AucHistogram(const MarginHistogram& saved) : AucHistogram() {
  shift_ = std::min(saved.shift(), 30U);
  const int count =
      std::min({saved.bins_size(), saved.negatives_size(),
                saved.positives_size(), static_cast<int>(max_bins_)});
  for (int i = 0; i < count; ++i)
    Put(saved.bins(i), {saved.negatives(i), saved.positives(i)});
}

void AucHistogram::Add(const Row* rows, const Margin* margins, RowRange range,
                       double negative_weight) {
  for (size_t r = range.begin; r < range.end; ++r) {
    constexpr size_t kAhead = 16;
    const Margin later = margins[std::min(r + kAhead, range.end - 1)];
    __builtin_prefetch(&bins_[HomeIndex(later >> shift_)]);
    if (rows[r].weight != 0)
      Put(margins[r] >> shift_, WeightsOf(rows[r], negative_weight));
  }
}

void AucHistogram::Merge(const AucHistogram& other) {
  while (shift_ < other.shift_) Rebuild(index_bits_, 1);
  for (const Bin& bin : other.SortedBins())
    Put(bin.key >> (shift_ - other.shift_), bin.weights);
}

std::vector<AucHistogram::Bin> AucHistogram::SortedBins() const {
  std::vector<Bin> sorted = bins_;
  std::erase_if(sorted, [](const Bin& bin) { return bin.key == kFree; });
  std::sort(sorted.begin(), sorted.end(),
            [](const Bin& a, const Bin& b) { return a.key < b.key; });
  return sorted;
}

Margin AucHistogram::Middle(const Bin& bin) const {
  return ClampMargin(((2 * MarginSum{bin.key} + 1) << shift_) >> 1);
}

std::optional<double> AucHistogram::Auc() const { return AucOf(SortedBins()); }

std::optional<double> AucOf(const std::vector<AucHistogram::Bin>& bins) {
  double negatives = 0;
  double positives = 0;
  double ordered_pairs = 0;
  for (const AucHistogram::Bin& bin : bins) {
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

Metrics::Metrics(double negative_weight, const RunState& saved)
    : negative_weight_(negative_weight),
      sums_(saved.sums()),
      histogram_(saved.histogram()),
      window_rows_(std::max<uint64_t>(saved.window_rows(), 1)),
      marks_(saved.marks().begin(), saved.marks().end()) {}

void Metrics::Add(const Row* rows, const Margin* margins, RowRange range) {
  constexpr size_t kMaxMarks = 64;
  histogram_.Add(rows, margins, range, negative_weight_);
  while (range.size() > 0) {
    const size_t count =
        std::min(range.size(), window_rows_ - sums_.rows() % window_rows_);
    AddLosses(rows, margins, {range.begin, range.begin + count},
              negative_weight_, sums_);
    range.begin += count;
    if (sums_.rows() % window_rows_ == 0) marks_.push_back(sums_);
    if (marks_.size() < kMaxMarks) continue;
    window_rows_ *= 2;
    std::erase_if(marks_, [&](const LossSums& mark) {
      return mark.rows() % window_rows_ != 0;
    });
  }
}

void Metrics::Save(RunState& state) const {
  *state.mutable_sums() = sums_;
  *state.mutable_histogram() = histogram_.Save();
  state.set_window_rows(window_rows_);
  *state.mutable_marks() = {marks_.begin(), marks_.end()};
}

Quality Metrics::quality() const {
  Quality quality = QualityOf(sums_);
  quality.auc = histogram_.Auc();
  return quality;
}

std::vector<LossSums> Metrics::Windows() const {
  std::vector<LossSums> windows = marks_;
  // A short last window would be mostly noise, so it joins the one before.
  if (!windows.empty() &&
      2 * (sums_.rows() - windows.back().rows()) < window_rows_)
    windows.pop_back();
  windows.push_back(sums_);
  for (size_t i = windows.size() - 1; i > 0; --i)
    AddSums(windows[i - 1], -1, windows[i]);
  return windows;
}

void Metrics::Summarize(const Schema& schema, Summary& summary) const {
  summary.rows = sums_.rows();
  summary.positives = sums_.positives();
  if (FindRole(schema, Column::IMPRESSIONS) != nullptr)
    summary.impressions = sums_.rows() + sums_.extra_impressions();
  summary.quality = quality();
}

int64_t NextRoundDuration(int64_t seconds) {
  for (const int64_t round : {5, 15, 60, 300, 900, 3600, 10800, 21600, 43200}) {
    if (round > seconds) return round;
  }
  return 2 * seconds;
}

void Timeline::Add(const Row* rows, const Buffer<Timestamp>& times,
                   const Margin* margins, RowRange range) {
  constexpr size_t kMaxWindows = 64;
  const auto window_of = [&](size_t r) {
    return FloorDivide(times[r].micros(), width_ * kMicrosPerSecond);
  };
  rows_ += range.size();
  const size_t end = std::min(range.end, times.size());
  for (size_t r = range.begin; r < end;) {
    const size_t first = r++;
    if (!times[first].known()) continue;
    const int64_t window = window_of(first);
    while (r < end && window_of(r) == window) ++r;
    AddLosses(rows, margins, {first, r}, negative_weight_,
              windows_[window * width_]);
    while (windows_.size() > kMaxWindows) Widen();
  }
}

void Timeline::Widen() {
  width_ = NextRoundDuration(width_);
  for (const auto& [start, sums] : std::exchange(windows_, {}))
    AddSums(sums, 1, windows_[FloorDivide(start, width_) * width_]);
}

}  // namespace ftrl
