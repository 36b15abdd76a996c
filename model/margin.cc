#include "model/margin.h"

#include "io/base/portable_math.h"

namespace ftrl::internal {
namespace {

// Returns e^-x, for x >= 0.
constexpr double ExpMinus(double x) {
  constexpr int kSquarings = 6;
  double term = 1;
  double sum = 1;
  for (int k = 1; k < 20; ++k) {
    term *= x / (1 << kSquarings) / k;
    sum += term;
  }
  for (int i = 0; i < kSquarings; ++i) sum *= sum;
  return 1 / sum;
}

// Tabulates a derivative of softplus: 0 is softplus itself, and 1 is the
// sigmoid.
constexpr Curve MakeCurve(size_t derivative) {
  Curve curve = {};
  for (size_t i = 0; i < curve.size(); ++i) {
    const double x =
        static_cast<double>(i) / (1 << kCurveStepBits) - kMaxMargin;
    const double small = ExpMinus(x < 0 ? -x : x);
    const double p = (x < 0 ? small : 1) / (1 + small);
    const double slope = small / ((1 + small) * (1 + small));
    const std::array<double, 5> derivatives = {
        (x < 0 ? 0 : x) + LogOnePlus(small), p, slope, slope * (1 - 2 * p),
        slope * (1 - 6 * slope)};
    constexpr std::array<double, 4> kFactorials = {1, 1, 2, 6};
    for (size_t k = 0; k < kFactorials.size(); ++k) {
      curve[i][k] =
          static_cast<float>(derivatives[derivative + k] / kFactorials[k]);
    }
  }
  return curve;
}

}  // namespace

alignas(64) constinit const Curve kSoftplus = MakeCurve(0);
alignas(64) constinit const Curve kSigmoid = MakeCurve(1);

}  // namespace ftrl::internal
