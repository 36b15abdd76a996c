#include "model/rules/gradient_descent.h"

#include <cmath>

#include "io/base/portable_math.h"

namespace ftrl {

double GradientDescentRule::Penalized(const Slot& slot,
                                      const RunningTotals& totals) const {
  double time = totals.penalty_clock - slot.clock;
  if (!(time > 0)) return slot.w;
  if (per_coordinate()) time *= PenaltyTime(InverseRate(slot.n));
  const double magnitude = std::abs(slot.w);
  const double decay = l2_ == 0 ? 0 : OneMinusExp(time);
  const double penalty =
      l2_ == 0 ? l1_ * time : magnitude * decay + l1_ * (decay / l2_);
  return penalty < magnitude ? std::copysign(magnitude - penalty, slot.w) : 0;
}

}  // namespace ftrl
