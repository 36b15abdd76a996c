// The update rule of `--algorithm dual-averaging`. rule_base.h describes the
// interface and defines the symbols.

#ifndef FTRL_MODEL_RULES_DUAL_AVERAGING_H_
#define FTRL_MODEL_RULES_DUAL_AVERAGING_H_

#include "model/rules/rule_base.h"

namespace ftrl {

// After row t, the weight is the w that minimizes
//
//   g_(1:t) w + sigma_(1:t) w^2 / 2 + l1 |w| + l2 w^2 / 2
//
// A slot stores z = g_(1:t), and sigma_(1:t) is 1 / eta_t. With L1, this is a
// form of Xiao's regularized dual averaging.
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

  void Migrate(Slot& slot, const RuleBase& old,
               const RunningTotals& totals) const {
    slot.z = ZForSameWeight(slot.z, RateSum(slot.n, totals), old);
  }
};

}  // namespace ftrl

#endif  // FTRL_MODEL_RULES_DUAL_AVERAGING_H_
