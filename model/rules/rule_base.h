// The family of update rules, one coordinate at a time. docs/theory.md has the
// objectives. In all of them, with s the sum that the rate names:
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

#ifndef FTRL_MODEL_RULES_H_
#define FTRL_MODEL_RULES_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "model/dither.h"
#include "model/model.h"

namespace ftrl {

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
  explicit RuleBase(const LearningSettings& settings);

  // The totals after one more row, whose gradient has this squared norm.
  RunningTotals Advance(RunningTotals totals, double squared_norm) const;

  // eta, given the coordinate's own sum of squared gradients.
  double Rate(double own, const RunningTotals& totals) const {
    return 1 / InverseRate(RateSum(own, totals));
  }

 protected:
  // s, given the coordinate's own sum of squared gradients.
  double RateSum(double own, const RunningTotals& totals) const {
    if (per_coordinate()) return own;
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
    return std::min(std::max(shrunk / denominator, -box_), box_);
  }

  // A z whose minimiser under this rule is that of `z` under `old`, as far as
  // the box allows. The rules have the same penalties.
  float KeepingWeight(float z, double sum, const RuleBase& old) const;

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
  double box_;

 private:
  LearningSettings::Rate rate_;
  double inverse_alpha_;
  double beta_;
  bool keeps_clock_;
};

// w = argmin  g_(1:t) w + sum_s sigma_s (w - w_s)^2 / 2 + l1 |w| + l2 w^2 / 2
//
// z = g_(1:t) - sum_s sigma_s w_s. Under a shared rate, a row with no gradient
// adds a term centred on the present w, which therefore stays the minimiser. So
// n holds s as it was at the slot's last update, and one step catches up.
class FtrlProximalRule : public RuleBase {
 public:
  using Slot = FtrlSlot;
  using RuleBase::RuleBase;

  double Weight(const Slot& slot, const RunningTotals& /*totals*/) const {
    return Minimizer(slot.z, InverseRate(slot.n));
  }

  void Update(Slot& slot, const Step& step) const {
    const double before = InverseRate(slot.n);
    Accumulate(slot.n, step);
    slot.n = static_cast<float>(RateSum(slot.n, step.after));
    const double sigma = InverseRate(slot.n) - before;
    slot.z = Round(slot.z + step.gradient - sigma * step.weight, step.dither.z);
  }

  void Adopt(Slot& slot, const RuleBase& old,
             const RunningTotals& /*totals*/) const {
    slot.z = KeepingWeight(slot.z, slot.n, old);
  }
};

// w = argmin  g_(1:t) w + sigma_(1:t) w^2 / 2 + l1 |w| + l2 w^2 / 2
//
// z = g_(1:t). With L1 this is a form of Xiao's regularised dual averaging.
class DualAveragingRule : public RuleBase {
 public:
  using Slot = FtrlSlot;
  using RuleBase::RuleBase;

  double Weight(const Slot& slot, const RunningTotals& totals) const {
    return Minimizer(slot.z, InverseRate(RateSum(slot.n, totals)));
  }

  void Update(Slot& slot, const Step& step) const {
    Accumulate(slot.n, step);
    slot.z = Round(slot.z + step.gradient, step.dither.z);
  }

  void Adopt(Slot& slot, const RuleBase& old,
             const RunningTotals& totals) const {
    slot.z = KeepingWeight(slot.z, RateSum(slot.n, totals), old);
  }
};

// w' = argmin  g w' + (w' - w)^2 / (2 eta) + l1 |w'| + l2 w'^2 / 2
//
// With penalties this is Duchi and Singer's FOBOS, which charges them on every
// row. A row with no gradient divides |w| + l1 / l2 by 1 + eta l2, or takes
// eta l1 off |w| if l2 is 0, until w is 0. So a clock that sums ln(1 + eta l2),
// or eta, tells what any run of such rows does. Under a per-coordinate rate,
// eta is constant during the run, and the clock counts rows.
class GradientDescentRule : public RuleBase {
 public:
  using Slot = DescentSlot;
  using RuleBase::RuleBase;

  double Weight(const Slot& slot, const RunningTotals& totals) const {
    return l1_ + l2_ == 0 || slot.w == 0 ? slot.w : Penalized(slot, totals);
  }

  void Update(Slot& slot, const Step& step) const {
    const double w = Weight(slot, step.before);
    Accumulate(slot.n, step);
    const double inverse_rate = InverseRate(RateSum(slot.n, step.after));
    const double next =
        Minimizer(step.gradient - inverse_rate * w, inverse_rate);
    slot.w = Round(next, step.dither.z);
    slot.clock = step.after.penalty_clock;
  }

  // Charges what the slot owes, so the penalty clock must then start from 0.
  void Adopt(Slot& slot, const GradientDescentRule& old,
             const RunningTotals& totals) const {
    slot.w =
        static_cast<float>(std::clamp(old.Weight(slot, totals), -box_, box_));
    slot.clock = 0;
  }

 private:
  double Penalized(const Slot& slot, const RunningTotals& totals) const;
};

// Calls `work` with the rule that `settings` name.
template <typename Work>
auto WithRule(const LearningSettings& settings, const Work& work) {
  switch (settings.algorithm()) {
    case LearningSettings::DUAL_AVERAGING:
      return work(DualAveragingRule(settings));
    case LearningSettings::OGD:
      return work(GradientDescentRule(settings));
    default:
      return work(FtrlProximalRule(settings));
  }
}

}  // namespace ftrl

#endif  // FTRL_MODEL_RULES_H_
