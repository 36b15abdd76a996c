#include "model/rules/rule_base.h"

#include "io/base/portable_math.h"

namespace ftrl {

RuleBase::RuleBase(const LearningSettings& settings, bool charges_each_row)
    : l1_(settings.l1()),
      l2_(settings.l2()),
      // The default limit keeps a weight finite as a float.
      max_weight_(settings.has_max_weight() ? settings.max_weight() : 1e18),
      rate_(settings.rate()),
      inverse_alpha_(1 / settings.alpha()),
      beta_(settings.beta()),
      keeps_clock_(charges_each_row && l1_ + l2_ > 0) {}

RunningTotals RuleBase::Advance(RunningTotals totals,
                                double squared_norm) const {
  ++totals.rows;
  if (rate_ == LearningSettings::GLOBAL)
    totals.squared_gradients += squared_norm;
  if (keeps_clock_) {
    totals.penalty_clock +=
        per_coordinate() ? 1 : PenaltyTime(InverseRate(RateSum(0, totals)));
  }
  return totals;
}

float RuleBase::ZForSameWeight(float z, double sum, const RuleBase& old) const {
  constexpr double kMaxZ = 1e37;
  const double curvature = InverseRate(sum);
  const double w = old.Minimizer(z, old.InverseRate(sum));
  // If the weight was clamped at the old limit, drop the excess in z. Otherwise
  // the weight would jump when the limit is raised.
  const double kept =
      max_weight_ > old.max_weight_ && std::abs(w) == old.max_weight_
          ? -std::copysign(l1_, w) - (curvature + l2_) * w
          : z - (curvature - old.InverseRate(sum)) * w;
  return static_cast<float>(std::clamp(kept, -kMaxZ, kMaxZ));
}

double RuleBase::PenaltyTime(double inverse_rate) const {
  // There has been no gradient yet, so there is no weight to penalize.
  if (inverse_rate < 1e-100) return 0;
  return l2_ == 0 ? 1 / inverse_rate : LogOnePlus(l2_ / inverse_rate);
}

}  // namespace ftrl
