#include "bench/regret.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "io/base/bytes.h"
#include "model/rules/rule_table.h"
#include "trainer/metrics/mixture.h"

namespace ftrl {
namespace {

// Gradients lie in [-1, 1]^d, so G = sqrt(d). The box [-1, 1]^d and the ball
// around it both have B = sqrt(d).
constexpr size_t kDimensions = 4;
constexpr double kG = 2;
constexpr double kB = 2;

using Vector = std::array<double, kDimensions>;
using Settings = LearningSettings;

double Dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// `centre` is the middle of the feasible set, in each coordinate.
Vector Gradient(Sequence sequence, uint64_t seed, uint64_t round,
                const Vector& point, double centre) {
  Vector g = {};
  for (size_t i = 0; i < kDimensions; ++i) {
    const uint64_t bits = MixBits(MixBits(seed) + round * kDimensions + i);
    const double noise = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
    const double side = i % 2 == 0 ? 1 : -1;
    if (sequence == Sequence::kAlternating) {
      g[i] = side * (round == 1 ? 0.5 : round % 2 == 0 ? -1 : 1);
    } else if (sequence == Sequence::kAdversarial) {
      g[i] = std::copysign(1, point[i] == centre ? noise : point[i] - centre);
    } else if (sequence == Sequence::kRandom ||
               bits % (uint64_t{1} << 2 * i) == 0) {
      g[i] = 0.98 * noise + 0.02 * side;
    }
  }
  return g;
}

std::vector<uint64_t> Horizons(uint64_t max_rounds) {
  std::vector<uint64_t> horizons;
  for (uint64_t power = 1; power <= max_rounds; power *= 10) {
    for (const uint64_t step : {1, 2, 5}) {
      if (step * power <= max_rounds) horizons.push_back(step * power);
    }
  }
  return horizons;
}

struct History {
  double rounds = 0;
  Vector squares = {};
  double squared_norms = 0;
  double weighted_norms = 0;  // sum_t |g_t|^2 / sqrt(t)
};

struct RuleCase {
  const char* name;
  Settings::Algorithm algorithm;
  Settings::Rate rate;
  double alpha;
  double (*bound)(double alpha, const History& h);
};

double ConstantBound(double eta, const History& h) {
  return kB * kB / (2 * eta) + eta * h.squared_norms;
}

double FallingBound(double alpha, const History& h) {
  return 4 * kB * kB / (2 * alpha / std::sqrt(h.rounds)) +
         alpha * h.weighted_norms / 2;
}

double InverseSqrtBound(double /*alpha*/, const History& h) {
  return 2 * kG * kB * std::sqrt(2 * h.rounds);
}

double GlobalBound(double alpha, const History& h) {
  return (2 * kB * kB / alpha + alpha) * std::sqrt(h.squared_norms);
}

// In one coordinate of the box, B is 1.
double PerCoordinateBound(double alpha, const History& h) {
  double bound = 0;
  for (const double squares : h.squares)
    bound += (2 / alpha + alpha) * std::sqrt(squares);
  return bound;
}

constexpr double kRoot2 = 1.4142135623730951;
constexpr std::array<RuleCase, 7> kRuleCases = {{
    {"ftrl-proximal constant", Settings::FTRL_PROXIMAL, Settings::CONSTANT,
     0.01, ConstantBound},
    {"dual-averaging constant", Settings::DUAL_AVERAGING, Settings::CONSTANT,
     0.01, ConstantBound},
    {"ogd constant", Settings::OGD, Settings::CONSTANT, 0.01, ConstantBound},
    {"ftrl-proximal any falling rate", Settings::FTRL_PROXIMAL,
     Settings::INVERSE_SQRT, 5, FallingBound},
    {"ftrl-proximal inverse-sqrt", Settings::FTRL_PROXIMAL,
     Settings::INVERSE_SQRT, (kRoot2 * kB) / kG, InverseSqrtBound},
    {"ftrl-proximal global", Settings::FTRL_PROXIMAL, Settings::GLOBAL,
     (kRoot2 * kB), GlobalBound},
    {"ftrl-proximal per-coordinate", Settings::FTRL_PROXIMAL,
     Settings::PER_COORDINATE, kRoot2, PerCoordinateBound},
}};

// These bounds hold at every round of one run.
RegretCurve RunRule(const RuleCase& test, Sequence sequence,
                    uint64_t max_rounds, uint64_t seed) {
  Settings settings;
  settings.set_algorithm(test.algorithm);
  settings.set_rate(test.rate);
  settings.set_alpha(test.alpha);
  settings.set_beta(0);
  settings.set_l1(0);
  settings.set_l2(0);
  settings.set_max_weight(1);
  const std::vector<uint64_t> horizons = Horizons(max_rounds);
  return WithRule(settings, [&]<typename Rule>(const Rule& rule) {
    RegretCurve curve = {test.name};
    std::array<typename Rule::Slot, kDimensions> slots = {};
    RunningTotals totals;
    History history;
    Vector sum = {};
    double loss = 0;
    for (uint64_t t = 1; t <= max_rounds; ++t) {
      Vector w;
      for (size_t i = 0; i < kDimensions; ++i)
        w[i] = rule.Weight(slots[i], totals);
      const Vector g = Gradient(sequence, seed, t, w, 0);
      const RunningTotals after = rule.Advance(totals, Dot(g, g));
      loss += Dot(g, w);
      double regret = loss;
      for (size_t i = 0; i < kDimensions; ++i) {
        if (g[i] != 0)
          rule.Update(slots[i], {w[i], g[i], totals, after, {t, seed}});
        history.squares[i] += g[i] * g[i];
        regret += std::abs(sum[i] += g[i]);
      }
      totals = after;
      history.squared_norms += Dot(g, g);
      history.weighted_norms += Dot(g, g) / std::sqrt(++history.rounds);
      const double bound = test.bound(test.alpha, history);
      curve.worst_ratio = std::max(curve.worst_ratio, regret / bound);
      if (std::binary_search(horizons.begin(), horizons.end(), t))
        curve.points.push_back({t, regret, bound});
    }
    return curve;
  });
}

struct LeaderCase {
  const char* name;
  Regularizer regularizer;
  bool on_simplex;
  bool bounded;
};

// The best constant rate depends on the horizon, so each horizon gets its own
// run.
RegretCurve RunLeader(const LeaderCase& test, Sequence sequence,
                      uint64_t max_rounds, uint64_t seed) {
  // D_R^2 is the range of R, and G_R the largest dual norm of a gradient.
  const double range =
      std::sqrt(test.on_simplex ? std::log(kDimensions) : kB * kB / 2);
  const double norm = test.on_simplex ? 1 : kG;
  RegretCurve curve = {test.name, test.bounded};
  for (const uint64_t horizon : Horizons(max_rounds)) {
    const double root = std::sqrt(2 * static_cast<double>(horizon));
    RegularizedLeader leader(kDimensions, test.regularizer);
    Vector sum = {};
    double loss = 0;
    for (uint64_t t = 1; t <= horizon; ++t) {
      Vector w;
      std::copy_n(leader.Play(range / (norm * root)).begin(), kDimensions,
                  w.begin());
      Vector g = Gradient(sequence, seed, t, w,
                          test.on_simplex ? 1.0 / kDimensions : 0);
      for (size_t i = 0; i < kDimensions; ++i) {
        if (test.on_simplex)
          g[i] = (g[i] + 1) / 2;  // Experts' losses lie in [0, 1].
        sum[i] += g[i];
      }
      loss += Dot(g, w);
      leader.Observe(g);
    }
    const double best = test.on_simplex
                            ? *std::min_element(sum.begin(), sum.end())
                            : -kB * std::sqrt(Dot(sum, sum));
    const double bound = 2 * range * norm * root;
    curve.points.push_back({horizon, loss - best, bound});
    curve.worst_ratio = std::max(curve.worst_ratio, (loss - best) / bound);
  }
  return curve;
}

}  // namespace

std::string SequenceName(Sequence sequence) {
  return std::array{"random", "sparse", "alternating",
                    "adversarial"}[static_cast<size_t>(sequence)];
}

std::vector<RegretCurve> MeasureRegret(Sequence sequence, uint64_t max_rounds,
                                       uint64_t seed) {
  std::vector<RegretCurve> curves;
  curves.reserve(kRuleCases.size() + 3);
  for (const RuleCase& test : kRuleCases)
    curves.push_back(RunRule(test, sequence, max_rounds, seed));
  for (const LeaderCase& test :
       {LeaderCase{"squared norm on a ball", SquaredNormOnBall(kB), false,
                   true},
        LeaderCase{"Hedge", EntropyOnSimplex(), true, true},
        LeaderCase{"Follow the Leader", NoneOnBall(kB), false, false}}) {
    curves.push_back(RunLeader(test, sequence, max_rounds, seed));
  }
  return curves;
}

}  // namespace ftrl
