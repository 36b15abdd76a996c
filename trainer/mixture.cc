#include "trainer/mixture.h"

#include <algorithm>
#include <cmath>

namespace ftrl {

void Mixture::Add(std::span<const Row> rows,
                  std::span<const Margin* const> margins) {
  for (size_t r = 0; r < rows.size(); ++r) {
    const Row& row = rows[r];
    if (row.weight * eta_ > 1) eta_ = 1.0 / row.weight;
    const std::span<const double> weights = Weights();
    double least = kMaxMargin + 1;
    for (size_t k = 0; k < losses_.size(); ++k) {
      losses_[k] = LogLoss(margins[k][r], row.label);
      if (weights[k] > 0) least = std::min(least, losses_[k]);
    }
    // Each probability is taken back from its loss, so that the two cannot
    // differ by a rounding which would add up over billions of rows.
    double mixed = 0;
    for (size_t k = 0; k < losses_.size(); ++k) {
      if (weights[k] > 0) mixed += weights[k] * std::exp(least - losses_[k]);
      losses_[k] *= row.weight;
    }
    total_loss_ += row.weight * (least - std::log(mixed));
    hedge_.Observe(losses_);
  }
}

}  // namespace ftrl
