#include "trainer/metrics/calibration_fit.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "io/base/portable_math.h"

namespace ftrl {
namespace {

using Numbers = std::vector<double>;

constexpr double kMinSlope = 0.05;
constexpr double kMinPieceWidth = 1.0 / 16;
// Knots stay near or within this margin, which leaves room for the map to keep
// rising from the outer knots to its ends.
constexpr double kMaxKnot = 25;

struct FitPoint {
  double margin;
  // Scaled so that an average row of the rarer class has weight 1.
  ClassWeights weights;
};

Margin FixedPoint(double log_odds) {
  return static_cast<Margin>(std::llrint(
      std::clamp<double>(log_odds, -kMaxMargin, kMaxMargin) * kMarginScale));
}

// Solves `matrix` x = `right` by Gauss-Jordan elimination. The matrix must be
// positive definite, so no pivoting is needed.
Numbers Solve(std::vector<Numbers> matrix, Numbers right) {
  for (size_t k = 0; k < right.size(); ++k) {
    for (size_t i = 0; i < right.size(); ++i) {
      if (i == k) continue;
      const double factor = matrix[i][k] / matrix[k][k];
      for (size_t j = k; j < right.size(); ++j)
        matrix[i][j] -= factor * matrix[k][j];
      right[i] -= factor * right[k];
    }
  }
  for (size_t k = 0; k < right.size(); ++k) right[k] /= matrix[k][k];
  return right;
}

// Fits one map by Newton's method. The map adds to the margin a shift, and a
// change of slope between each pair of adjacent knots.
class PiecewiseFit {
 public:
  // Runs the fit, of the shift alone unless `fit_slopes` is true. `points` must
  // outlive this object.
  PiecewiseFit(const std::vector<FitPoint>& points, Numbers knots,
               bool fit_slopes)
      : points_(&points),
        knots_(std::move(knots)),
        changes_(fit_slopes ? knots_.size() : 1),
        loss_(Loss(changes_)) {
    constexpr int kMaxSteps = 60;
    for (int step = 0; step < kMaxSteps && Step(); ++step) {
    }
  }

  // Returns half the Bayesian information criterion. Lower is better.
  double Bic(uint64_t rarer_rows) const {
    return loss_ + static_cast<double>(changes_.size()) *
                       LogOnePlus(static_cast<double>(rarer_rows)) / 2;
  }

  Calibration Map() const;

 private:
  // Returns the basis function that multiplies parameter `k`.
  double Basis(size_t k, double margin) const {
    return k == 0
               ? 1
               : std::clamp(margin, knots_[k - 1], knots_[k]) - knots_[k - 1];
  }
  Margin At(const Numbers& changes, double margin) const;
  // Returns the log loss plus a weak prior on the slopes, which keeps them
  // finite where the classes are separable.
  double Loss(const Numbers& changes) const;
  // A slope that is at its minimum and would fall further is held fixed.
  Numbers NewtonDirection() const;
  // Takes one step with a backtracking line search, and returns whether the
  // loss fell.
  bool Step();

  const std::vector<FitPoint>* points_;
  Numbers knots_;
  Numbers changes_;  // The shift, followed by the changes of slope.
  double loss_;
};

Margin PiecewiseFit::At(const Numbers& changes, double margin) const {
  double sum = margin;
  for (size_t k = 0; k < changes.size(); ++k)
    sum += changes[k] * Basis(k, margin);
  return FixedPoint(sum);
}

double PiecewiseFit::Loss(const Numbers& changes) const {
  double loss = 0;
  for (size_t k = 1; k < changes.size(); ++k)
    loss += changes[k] * changes[k] / 2;
  for (const auto& [margin, weights] : *points_) {
    const Margin mapped = At(changes, margin);
    loss += weights[0] * LogLoss(mapped, 0) + weights[1] * LogLoss(mapped, 1);
  }
  return loss;
}

Numbers PiecewiseFit::NewtonDirection() const {
  const size_t size = changes_.size();
  Numbers descent(size);
  std::vector<Numbers> hessian(size, Numbers(size));
  Numbers basis(size);
  for (const auto& [margin, weights] : *points_) {
    const Margin mapped = At(changes_, margin);
    const double p = Probability(mapped);
    const double q = Probability(-mapped);
    for (size_t i = 0; i < size; ++i) basis[i] = Basis(i, margin);
    for (size_t i = 0; i < size; ++i) {
      descent[i] += (weights[1] * q - weights[0] * p) * basis[i];
      const double curvature = (weights[0] + weights[1]) * p * q * basis[i];
      for (size_t j = 0; j < size; ++j) hessian[i][j] += curvature * basis[j];
    }
  }
  for (size_t k = 1; k < size; ++k) {
    descent[k] -= changes_[k];
    hessian[k][k] += 1;
    if (changes_[k] > kMinSlope - 1 || descent[k] > 0) continue;
    descent[k] = 0;
    for (size_t j = 0; j < size; ++j) hessian[k][j] = hessian[j][k] = j == k;
  }
  return Solve(std::move(hessian), std::move(descent));
}

bool PiecewiseFit::Step() {
  constexpr int kMaxHalvings = 12;
  const Numbers direction = NewtonDirection();
  double longest = 4;
  for (const double part : direction)
    longest = std::max(longest, std::abs(part));
  for (int halvings = 0; halvings < kMaxHalvings; ++halvings) {
    Numbers next = changes_;
    for (size_t k = 0; k < next.size(); ++k) {
      next[k] += std::ldexp(4 * direction[k] / longest, -halvings);
      if (k > 0) next[k] = std::max(next[k], kMinSlope - 1);
    }
    const double loss = Loss(next);
    if (!(loss < loss_)) continue;
    changes_ = std::move(next);
    loss_ = loss;
    return true;
  }
  return false;
}

Calibration PiecewiseFit::Map() const {
  const Margin end = FixedPoint(kMaxMargin);
  const Margin gap = FixedPoint(kMinSlope * kMinPieceWidth / 2);
  Calibration map;
  const auto add = [&](Margin from, Margin to) {
    map.add_margins(from);
    map.add_calibrated(to);
  };
  add(-end, -end);
  auto left = static_cast<int>(knots_.size());
  for (const double knot : knots_)
    add(FixedPoint(knot),
        std::clamp(At(changes_, knot), *map.calibrated().rbegin() + gap,
                   end - gap * left--));
  add(end, end);
  return map;
}

// Returns knots that span the points and divide them into at most `pieces`
// pieces of about equal Fisher information.
Numbers KnotsFor(const std::vector<FitPoint>& points, int pieces) {
  const auto information = [](const FitPoint& point) {
    const Margin margin = FixedPoint(point.margin);
    return (point.weights[0] + point.weights[1]) * Probability(margin) *
           Probability(-margin);
  };
  double total = 0;
  for (const FitPoint& point : points) total += information(point);
  Numbers knots = {std::clamp(points.front().margin - kMinPieceWidth, -kMaxKnot,
                              kMaxKnot - 1)};
  const double last =
      std::clamp(points.back().margin, knots[0], kMaxKnot) + kMinPieceWidth;
  double sum = 0;
  for (const FitPoint& point : points) {
    sum += information(point);
    if (std::ssize(knots) < pieces &&
        sum * pieces >= total * static_cast<double>(knots.size()) &&
        point.margin >= knots.back() + kMinPieceWidth &&
        point.margin <= last - 2 * kMinPieceWidth)
      knots.push_back(point.margin);
  }
  knots.push_back(last);
  return knots;
}

}  // namespace

Calibration FitCalibration(const Metrics& metrics) {
  constexpr size_t kMaxPoints = 4096;
  constexpr int kMaxPieces = 16;
  const LossSums& sums = metrics.sums();
  const uint64_t negatives =
      sums.rows() + sums.extra_impressions() - sums.positives();
  const uint64_t rarer_rows =
      std::max<uint64_t>(std::min(sums.positives(), negatives), 1);
  const double scale = static_cast<double>(rarer_rows) /
                       (sums.positives() <= negatives ? sums.positive_weight()
                                                      : sums.negative_weight());
  AucHistogram histogram(kMaxPoints);
  histogram.Merge(metrics.histogram());
  std::vector<FitPoint> points;
  for (const AucHistogram::Bin& bin : histogram.SortedBins())
    points.push_back({LogOdds(histogram.Middle(bin)),
                      {scale * bin.weights[0], scale * bin.weights[1]}});

  PiecewiseFit best(points, KnotsFor(points, 1), false);
  for (int pieces = 1; pieces <= kMaxPieces; pieces *= 2) {
    PiecewiseFit fit(points, KnotsFor(points, pieces), true);
    if (fit.Bic(rarer_rows) < best.Bic(rarer_rows)) best = std::move(fit);
  }
  return best.Map();
}

}  // namespace ftrl
