// The base class and the shared types of the scalar update rules. Default runs
// use the SIMD update in ftrl_proximal-inl.h instead.
//
// A rule works on one coordinate, or slot, at a time. docs/theory.md compares
// their objectives. All of them use these symbols:
//
//   w            the coordinate's weight
//   g_t          the gradient of the loss of row t with respect to w
//   eta_t        the learning rate at row t: alpha / (beta + sqrt(S_t)), or
//                alpha if the rate is constant
//   alpha, beta  the settings of those names
//   S_t          the sum that --rate selects: of the coordinate's squared
//                gradients, of whole gradients' squared norms, or of rows
//   sigma_t      1 / eta_t - 1 / eta_(t-1)
//   x_(1:t)      x_1 + ... + x_t, for any x
//   l1, l2       the strengths of the L1 and L2 penalties
//
// A rule defines a Slot type and the methods Weight, Update and Migrate. A row
// touches only the slots of its own features, so each rule must let a slot
// catch up with the rows that did not touch it. Weight never changes a slot.
//
//   const double w = rule.Weight(slot, totals);
//   const RunningTotals after = rule.Advance(totals, g * g);
//   rule.Update(slot, {w, g, totals, after, dither});
//
// When the settings change, `next.Migrate(slot, rule, totals)` rewrites a slot
// so that it keeps its weight under the new rate and maximum weight. `next`
// must have the old penalties.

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

// The noise for stochastic rounding of z and n, which depends only on the row
// number and the seed. Multiplied by a float's power of two, it is at most half
// a unit in the last place. Adding it before rounding preserves, on average,
// gradients that are too small to change a large sum.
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

// The state that all slots of a model share.
struct RunningTotals {
  uint64_t rows = 0;
  double squared_gradients = 0;
  double penalty_clock = 0;
};

// The inputs of one update of one slot.
struct Step {
  double weight;  // The weight that the row was scored with.
  double gradient;
  const RunningTotals& before;
  const RunningTotals& after;
  Dither dither;
  // The sum over the examples in this step. Only a step of an aggregated row
  // has more than one.
  double squared_gradients = gradient * gradient;
};

// Holds the learning rate, the penalties and the maximum weight.
class RuleBase {
 public:
  // Set `charges_each_row` if the rule needs the penalty clock.
  explicit RuleBase(const LearningSettings& settings,
                    bool charges_each_row = false);

  // Returns the totals after one more row, whose gradient has this squared
  // norm.
  RunningTotals Advance(RunningTotals totals, double squared_norm) const;

  // Returns eta. `n` is the coordinate's own sum of squared gradients.
  double Rate(double n, const RunningTotals& totals) const {
    return 1 / InverseRate(RateSum(n, totals));
  }

 protected:
  // Returns S. `n` is the coordinate's own sum of squared gradients.
  double RateSum(double n, const RunningTotals& totals) const {
    if (per_coordinate()) return n;
    return rate_ == LearningSettings::GLOBAL ? totals.squared_gradients
                                             : static_cast<double>(totals.rows);
  }

  // Returns 1 / eta, where `sum` is S.
  double InverseRate(double sum) const {
    if (rate_ == LearningSettings::CONSTANT) return inverse_alpha_;
    return (beta_ + std::sqrt(sum)) * inverse_alpha_;
  }

  // Returns the w in [-max_weight, max_weight] that minimizes
  //   z w + (curvature + l2) w^2 / 2 + l1 |w|.
  double Minimizer(double z, double curvature) const {
    const double denominator = curvature + l2_;
    if (denominator == 0) return 0;
    const double shrunk = std::min(std::max(z, -l1_), l1_) - z;
    return std::min(std::max(shrunk / denominator, -max_weight_), max_weight_);
  }

  // Returns a z that gives the same weight under this rule as `z` does under
  // `old`, as far as the maximum weight allows. The two rules must have the
  // same penalties.
  float ZForSameWeight(float z, double sum, const RuleBase& old) const;

  bool per_coordinate() const {
    return rate_ == LearningSettings::PER_COORDINATE;
  }

  // Adds the step's squared gradients to `n`, if the rate is per-coordinate.
  void Accumulate(float& n, const Step& step) const {
    if (per_coordinate())
      n = Round(std::min(n + step.squared_gradients, 1e38), step.dither.n);
  }

  // Rounds `value` to a float stochastically; see Dither.
  static float Round(double value, float dither) {
    constexpr uint64_t kExponentBits = uint64_t{0x7FF} << 52;
    return static_cast<float>(
        value + dither * std::bit_cast<double>(std::bit_cast<uint64_t>(value) &
                                               kExponentBits));
  }

  // Returns what one row at this rate adds to the penalty clock; see
  // gradient_descent.h.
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
