// The update rule of `--algorithm ogd`, online gradient descent. rule_base.h
// describes the interface and defines the symbols.

#ifndef FTRL_MODEL_RULES_GRADIENT_DESCENT_H_
#define FTRL_MODEL_RULES_GRADIENT_DESCENT_H_

#include <algorithm>

#include "model/rules/rule_base.h"

namespace ftrl {

struct DescentSlot {
  float w = 0;
  float n = 0;
  double clock = 0;  // The penalty clock when `w` was written.
};

// Given the weight w and a row's gradient g, the next weight is the w' that
// minimizes
//
//   g w' + (w' - w)^2 / (2 eta) + l1 |w'| + l2 w'^2 / 2
//
// With penalties this is Duchi and Singer's FOBOS, which penalizes every weight
// on every row. We apply the penalties lazily. A row without the feature
// divides |w| + l1 / l2 by 1 + eta l2, or subtracts eta l1 from |w| if l2 is 0,
// until w reaches 0. So a "penalty clock" that sums ln(1 + eta l2), or eta if
// l2 is 0, gives the effect of any sequence of such rows. With a per-coordinate
// rate, eta is constant during the sequence, and the clock just counts rows.
class GradientDescentRule : public RuleBase {
 public:
  using Slot = DescentSlot;

  explicit GradientDescentRule(const LearningSettings& settings)
      : RuleBase(settings, true) {}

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

  // Applies the slot's outstanding penalties. The caller must then reset the
  // penalty clock to 0.
  void Migrate(Slot& slot, const GradientDescentRule& old,
               const RunningTotals& totals) const {
    slot.w = static_cast<float>(
        std::clamp(old.Weight(slot, totals), -max_weight_, max_weight_));
    slot.clock = 0;
  }

 private:
  // Returns the weight after the penalties since the slot was last written.
  double Penalized(const Slot& slot, const RunningTotals& totals) const;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_RULES_GRADIENT_DESCENT_H_
