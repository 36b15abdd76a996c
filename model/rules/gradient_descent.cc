#include "model/rules/gradient_descent.h"

#include <cmath>

#include "io/base/portable_math.h"

namespace ftrl {

double GradientDescentRule::Penalized(const Slot& slot,
                                      const RunningTotals& totals) const {
  double time = totals.penalty_clock - slot.clock;
  if (!(time > 0)) return slot.w;
  if (per_coordinate()) time *= PenaltyTime(InverseRate(slot.n));
  const double size = std::abs(slot.w);
  const double share = l2_ == 0 ? 0 : OneMinusExp(time);
  const double charge =
      l2_ == 0 ? l1_ * time : size * share + l1_ * (share / l2_);
  return charge < size ? std::copysign(size - charge, slot.w) : 0;
}

}  // namespace ftrl
