#include "trainer/metrics/regularized_leader.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace ftrl {
namespace {

// Sets `point` to -eta `sum`, drawn back into the ball.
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
    // Most experts soon fall this far behind, and then cost no exp.
    constexpr double kNegligible = 100;
    const double least = *std::min_element(sum.begin(), sum.end());
    double total = 0;
    for (size_t i = 0; i < sum.size(); ++i) {
      const double behind = eta * (sum[i] - least);
      total += point[i] = behind > kNegligible ? 0 : std::exp(-behind);
    }
    const double scale = 1 / total;
    for (double& weight : point) weight *= scale;
  };
}

}  // namespace ftrl
