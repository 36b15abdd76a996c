#include "trainer/metrics/mixture.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "trainer/metrics/metrics.h"

namespace ftrl {
namespace {

// Sets `point` to -`eta` * `sum`, projected onto the ball of this radius.
void StepWithinBall(std::span<const double> sum, double eta, double radius,
                    std::span<double> point) {
  const double norm =
      std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0));
  const double scale = norm == 0 ? 0 : std::min(eta, radius / norm);
  for (size_t i = 0; i < sum.size(); ++i) point[i] = -scale * sum[i];
}

}  // namespace

Regularizer SquaredNormOnBall(double radius) {
  return [radius](auto sum, double eta, auto point) {
    StepWithinBall(sum, eta, radius, point);
  };
}

Regularizer NoneOnBall(double radius) {
  return [radius](auto sum, double, auto point) {
    StepWithinBall(sum, std::numeric_limits<double>::infinity(), radius, point);
  };
}

Regularizer EntropyOnSimplex() {
  return [](std::span<const double> sum, double eta, std::span<double> point) {
    // Most experts soon fall this far behind, so skipping them saves most calls
    // of exp.
    constexpr double kNegligible = 100;
    const double min_sum = *std::min_element(sum.begin(), sum.end());
    double total = 0;
    for (size_t i = 0; i < sum.size(); ++i) {
      const double behind = eta * (sum[i] - min_sum);
      total += point[i] = behind > kNegligible ? 0 : std::exp(-behind);
    }
    const double scale = 1 / total;
    for (double& weight : point) weight *= scale;
  };
}

void Mixture::Add(std::span<const Row> rows,
                  std::span<const Margin* const> margins) {
  for (size_t r = 0; r < rows.size(); ++r) {
    const ClassWeights classes = WeightsOf(rows[r], negative_weight_);
    const double row_weight = classes[0] + classes[1];
    if (row_weight == 0) continue;
    if (row_weight * eta_ > 1) eta_ = 1 / row_weight;
    const std::span<const double> weights = Weights();
    std::fill(losses_.begin(), losses_.end(), 0);
    for (const int label : {0, 1}) {
      if (classes[label] == 0) continue;
      const auto loss = [&](size_t k) -> double {
        return LogLoss(margins[k][r], static_cast<float>(label));
      };
      double min_loss = kMaxMargin + 1;
      for (size_t k = 0; k < losses_.size(); ++k) {
        if (weights[k] > 0) min_loss = std::min(min_loss, loss(k));
      }
      // Each probability is derived from its loss. Computed separately, the two
      // could differ by a rounding error that adds up over billions of rows.
      double mixed = 0;
      for (size_t k = 0; k < losses_.size(); ++k) {
        if (weights[k] > 0) mixed += weights[k] * std::exp(min_loss - loss(k));
        losses_[k] += classes[label] * loss(k);
      }
      total_loss_ += classes[label] * (min_loss - std::log(mixed));
    }
    hedge_.Observe(losses_);
  }
}

}  // namespace ftrl
