// What all update rules share. They work one coordinate at a time.
// docs/theory.md has the objectives. In each, with s the sum that the rate
// names:
//
//   1 / eta_t = (beta + sqrt(s_t)) / alpha, or 1 / alpha at a constant rate
//   sigma_t   = 1 / eta_t - 1 / eta_(t-1)
//
// A row costs only its own features, so each rule also says how a slot catches
// up with the rows that passed it by. Weight never changes a slot.
//
//   const double w = rule.Weight(slot, totals);
//   const RunningTotals after = rule.Advance(totals, g * g);
//   rule.Update(slot, {w, g, totals, after, dither});
//
// When settings change, `next.Adopt(slot, rule, totals)` keeps the weight under
// the new rate and box. `next` has the old penalties.
//
// The default settings take the SIMD form in ftrl_proximal-inl.h instead.

#ifndef FTRL_MODEL_RULES_RULE_BASE_H_
#define FTRL_MODEL_RULES_RULE_BASE_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "io/base/bytes.h"
#include "model/model.pb.h"
#include "model/table/slot_table.h"

namespace ftrl {

// The noise of stochastic rounding.

// Noise of up to half a float's last place, as a share of its power of two.
// Added before rounding, it keeps on average the gradients that are too small
// to move an old slot.
struct Dither {
  Dither(uint64_t row_number, uint64_t mixed_seed) {
    const uint64_t bits = MixBits(row_number + mixed_seed);
    z = static_cast<float>(static_cast<int32_t>(bits) >> 8 | 1) * 0x1p-47F;
    n = static_cast<float>(static_cast<int32_t>(bits >> 32) >> 8 | 1) *
        0x1p-47F;
  }

  float z;
  float n;
};

// What the rules keep beside their slots.
struct RunningTotals {
  uint64_t rows = 0;
  double squared_gradients = 0;
  double penalty_clock = 0;
};

struct Step {
  double weight;  // That scored the row.
  double gradient;
  const RunningTotals& before;
  const RunningTotals& after;
  Dither dither;
  // Of the examples that the step stands for, summed.
  double squared_gradients = gradient * gradient;
};

// The rate, the penalties and the feasible set.
class RuleBase {
 public:
  // `charges_each_row` is for a rule whose penalties need a clock.
  explicit RuleBase(const LearningSettings& settings,
                    bool charges_each_row = false);

  // The totals after one more row, whose gradient has this squared norm.
  RunningTotals Advance(RunningTotals totals, double squared_norm) const;

  // eta, given the coordinate's own sum of squared gradients.
  double Rate(double n, const RunningTotals& totals) const {
    return 1 / InverseRate(RateSum(n, totals));
  }

 protected:
  // s, given the coordinate's own sum of squared gradients.
  double RateSum(double n, const RunningTotals& totals) const {
    if (per_coordinate()) return n;
    return rate_ == LearningSettings::GLOBAL ? totals.squared_gradients
                                             : static_cast<double>(totals.rows);
  }

  double InverseRate(double sum) const {
    if (rate_ == LearningSettings::CONSTANT) return inverse_alpha_;
    return (beta_ + std::sqrt(sum)) * inverse_alpha_;
  }

  // argmin over the box of  z w + (curvature + l2) w^2 / 2 + l1 |w|.
  double Minimizer(double z, double curvature) const {
    const double denominator = curvature + l2_;
    if (denominator == 0) return 0;
    const double shrunk = std::min(std::max(z, -l1_), l1_) - z;
    return std::min(std::max(shrunk / denominator, -max_weight_), max_weight_);
  }

  // A z whose minimiser under this rule is that of `z` under `old`, as far as
  // the box allows. The rules have the same penalties.
  float ZForSameWeight(float z, double sum, const RuleBase& old) const;

  bool per_coordinate() const {
    return rate_ == LearningSettings::PER_COORDINATE;
  }

  // Adds a gradient to a coordinate's own sum, if the rate uses it.
  void Accumulate(float& n, const Step& step) const {
    if (per_coordinate())
      n = Round(std::min(n + step.squared_gradients, 1e38), step.dither.n);
  }

  static float Round(double value, float dither) {
    constexpr uint64_t kExponentBits = uint64_t{0x7FF} << 52;
    return static_cast<float>(
        value + dither * std::bit_cast<double>(std::bit_cast<uint64_t>(value) &
                                               kExponentBits));
  }

  // What one row at this rate adds to the clock of GradientDescent.
  double PenaltyTime(double inverse_rate) const;

  double l1_;
  double l2_;
  double max_weight_;

 private:
  LearningSettings::Rate rate_;
  double inverse_alpha_;
  double beta_;
  bool keeps_clock_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_RULES_RULE_BASE_H_
