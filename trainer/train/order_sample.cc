#include "trainer/train/order_sample.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "io/base/bytes.h"
#include "trainer/metrics/metrics.h"
#include "trainer/profile/dates.h"

namespace ftrl {

OrderSample::OrderSample(Team* team, const OrderState& saved, KeptRows kept)
    : team_(team),
      kept_(std::move(kept)),
      numbers_(saved.numbers().begin(), saved.numbers().end()),
      times_(saved.times().begin(), saved.times().end()),
      rows_seen_(saved.rows_seen()) {
  numbers_.resize(kept_.size());
  times_.resize(kept_.size());
  for (int label = 0; label < std::min(saved.halvings_size(), 2); ++label)
    limits_[label] >>= saved.halvings(label) % 64;
  for (size_t i = 0; i < kept_.size(); ++i)
    chosen_[kept_.rows[i].label > 0] += IsChosen(i);
}

void OrderSample::Add(const LearnedRows& learned,
                      const Buffer<Timestamp>& times, RowRange range) {
  constexpr size_t kMaxChosen = 4096;
  constexpr size_t kMaxKept = 6 * kMaxChosen;
  constexpr size_t kRowsToForecast = 2048;
  constexpr size_t kMaxWords = size_t{1} << 20;
  bool follows = !numbers_.empty() && numbers_.back() + 1 == rows_seen_ &&
                 IsChosen(numbers_.size() - 1);
  uint64_t number = rows_seen_;
  for (size_t r = range.begin; r < range.end; ++r, ++number) {
    const bool is_chosen = IsChosen(number, learned.rows[r]);
    if (!is_chosen && !follows) [[likely]]
      continue;
    kept_.Append(learned, {r, r + 1});
    if (kept_.size() == kRowsToForecast)
      kept_.slots.Reserve(
          1.1 *
          std::min(double{kMaxKept} / kRowsToForecast,
                   double{kMaxWords} / static_cast<double>(kept_.words() + 1)));
    numbers_.push_back(number);
    times_.push_back(r < times.size() ? times[r].code : Timestamp::kNone);
    const size_t label = learned.rows[r].label > 0;
    chosen_[label] += is_chosen;
    if (chosen_[label] > kMaxChosen) Halve(label);
    // Ranks have different features, but must keep the same rows.
    const bool is_large = team_ == nullptr && kept_.words() > kMaxWords;
    if (is_large) Halve(chosen_[1] > chosen_[0]);
    if (is_large || kept_.size() > kMaxKept) Compact();
    follows = IsChosen(number, learned.rows[r]);
  }
  rows_seen_ = number;
}

void OrderSample::Halve(size_t label) {
  limits_[label] = std::max<uint64_t>(limits_[label] / 2, 1);
  chosen_ = {};
  for (size_t i = 0; i < kept_.size(); ++i)
    chosen_[kept_.rows[i].label > 0] += IsChosen(i);
}

void OrderSample::Compact() {
  std::vector<size_t> needed;
  for (size_t i = 0; i < kept_.size(); ++i) {
    if (IsChosen(i) || FollowsChosen(i)) needed.push_back(i);
  }
  for (size_t k = 0; k < needed.size(); ++k) {
    numbers_[k] = numbers_[needed[k]];
    times_[k] = times_[needed[k]];
  }
  numbers_.resize(needed.size());
  times_.resize(needed.size());
  kept_.rows.KeepOnly(needed);
  kept_.slots.KeepOnly(needed);
  for (Buffer<Margin>& margins : kept_.margins) margins.KeepOnly(needed);
}

void OrderSample::Save(Model& model, OrderState& state) const {
  state.set_rows_seen(rows_seen_);
  *state.mutable_rows() = kept_.Save(model, team_);
  state.mutable_numbers()->Assign(numbers_.begin(), numbers_.end());
  state.mutable_times()->Assign(times_.begin(), times_.end());
  state.clear_halvings();
  for (const uint64_t limit : limits_)
    state.add_halvings(std::countl_zero(limit));
}

bool OrderSample::IsForgottenBy(Model& model, size_t index,
                                const Sampling& sampling) {
  // On rows in a harmless order, a model is better than it was by 2% to 40%. So
  // one standard error above no change is far from that.
  constexpr double kClearlyWorse = 0.02;
  if (kept_.size() == 0) return false;
  Rescorer rescorer(model, sampling, team_);
  const Buffer<Margin>& scores = rescorer.Score(kept_);
  double progressive = 0;
  double excess = 0;
  double squares = 0;
  for (size_t i = 0; i < kept_.size(); ++i) {
    if (!IsChosen(i)) continue;
    const ClassWeights weights =
        WeightsOf(kept_.rows[i], sampling.negative_weight());
    const double stands_for =
        std::ldexp(1, std::countl_zero(limits_[kept_.rows[i].label > 0]));
    const auto loss = [&](Margin margin) {
      return stands_for * (weights[0] * LogLoss(margin, 0) +
                           weights[1] * LogLoss(margin, 1));
    };
    const double before = loss(kept_.margins[index][i]);
    const double more = loss(scores[i]) - before;
    progressive += before;
    excess += more;
    squares += more * more;
  }
  return excess > kClearlyWorse * progressive && excess * excess > squares;
}

OrderSample::Runs OrderSample::FindRuns() const {
  constexpr size_t kMinPairs = 20;
  const auto sorted_slots = [&](size_t i) {
    std::vector<uint32_t> slots(&kept_.slots.slots[kept_.slots.offsets[i]],
                                &kept_.slots.slots[kept_.slots.offsets[i + 1]]);
    std::ranges::sort(slots);
    return slots;
  };
  std::array<std::array<double, 2>, 2> labels =
      {};  // Of a row, and of the next.
  // How many more features a row shares with the next than with any other row
  // of the next one's label.
  std::vector<int64_t> more_shared;
  for (size_t i = 1; i < kept_.size(); ++i) {
    if (!FollowsChosen(i)) continue;
    const bool next_label = kept_.rows[i].label > 0;
    ++labels[kept_.rows[i - 1].label > 0][next_label];
    size_t other = MixBits(i) % kept_.size();
    while ((kept_.rows[other].label > 0) != next_label)
      other = (other + 1) % kept_.size();
    const std::vector<uint32_t> own = sorted_slots(i - 1);
    const auto shared_with = [&](size_t row) {
      return std::ranges::count_if(sorted_slots(row), [&](uint32_t slot) {
        return std::ranges::binary_search(own, slot);
      });
    };
    more_shared.push_back(shared_with(i) - shared_with(other));
  }
  SumEachOver(team_, more_shared);
  if (more_shared.size() < kMinPairs) return {};

  double sum = 0;
  double squares = 0;
  for (const int64_t more : more_shared) {
    sum += static_cast<double>(more);
    squares += static_cast<double>(more * more);
  }
  const auto clicks_after = [&](size_t label) {
    return labels[label][1] /
           std::max(labels[label][0] + labels[label][1], 1.0);
  };
  const double stickiness = clicks_after(1) - clicks_after(0);
  return {sum > 0.3 * static_cast<double>(more_shared.size()) &&
              sum * sum > 9 * squares,
          stickiness > 0.5, stickiness > 0.98};
}

bool OrderSample::HasRisingTimes() const {
  std::vector<int64_t> known = times_;
  std::erase(known, Timestamp::kNone);
  return TrendOf(known) == Trend::kRising;
}

}  // namespace ftrl
