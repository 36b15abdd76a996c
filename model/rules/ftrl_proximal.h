// The default rule, for any rate and box.

#ifndef FTRL_MODEL_RULES_FTRL_PROXIMAL_H_
#define FTRL_MODEL_RULES_FTRL_PROXIMAL_H_

#include "model/rules/rule_base.h"

namespace ftrl {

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

  void Migrate(Slot& slot, const RuleBase& old,
               const RunningTotals& /*totals*/) const {
    slot.z = ZForSameWeight(slot.z, slot.n, old);
  }
};

}  // namespace ftrl

#endif  // FTRL_MODEL_RULES_FTRL_PROXIMAL_H_
