// The scalar form of FTRL-Proximal. Default runs do not execute this update;
// theirs is the SIMD form in ftrl_proximal-inl.h. This one learns only with a
// --rate other than per-coordinate or with --max-weight, where IsDefaultRule
// (settings.h) is false, and from aggregated rows (--impressions).
//
// Two jobs that learn no rows use this class under the default settings too:
// keeping the weights when a model's settings change, and --uncertainty.

#ifndef FTRL_MODEL_RULES_FTRL_PROXIMAL_H_
#define FTRL_MODEL_RULES_FTRL_PROXIMAL_H_

#include "model/rules/rule_base.h"

namespace ftrl {

// After row t, a feature's weight is the w in [-max_weight, max_weight] that
// minimizes
//
//   g_(1:t) w + sum_s sigma_s (w - w_s)^2 / 2 + l1 |w| + l2 w^2 / 2
//
//   s        a row, from 1 to t
//   w_s      the weight that row s was scored with
//   g_(1:t)  the sum of the gradients of those rows' losses with respect to w
//   sigma_s  the increase in the inverse of the learning rate at row s
//   l1, l2   the strengths of the L1 and L2 penalties
//
// A slot stores z = g_(1:t) - sum_s sigma_s w_s, and in n the sum S that sets
// the learning rate (see rule_base.h).
//
// If all features share one rate, a row without this feature adds a term that
// is centered on the current w, so w stays the minimizer. Therefore n can hold
// S as of the slot's last update, and the next update catches up in one step.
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
