// Measures regret on linear losses against each bound of docs/theory.md, for
// the product's update rules and for the general regularised leader.

#ifndef FTRL_BENCH_REGRET_H_
#define FTRL_BENCH_REGRET_H_

#include <cstdint>
#include <string>
#include <vector>

namespace ftrl {

enum class Sequence : uint8_t {
  kRandom,       // Noise around a small drift.
  kSparse,       // Coordinate i appears in 1 of 4^i rounds.
  kAlternating,  // 1/2, -1, 1, -1, ...: the leader is always wrong.
  kAdversarial,  // Chosen after seeing the point, to maximize its loss.
};

inline constexpr Sequence kSequences[] = {Sequence::kRandom, Sequence::kSparse,
                                          Sequence::kAlternating,
                                          Sequence::kAdversarial};

std::string SequenceName(Sequence sequence);

struct RegretCurve {
  struct Point {
    uint64_t rounds;
    double regret;
    double bound;
  };

  std::string learner;
  bool bounded = true;             // If not, `bound` is only for comparison.
  std::vector<Point> points = {};  // At 1, 2, 5, 10, 20, ... rounds.
  // The maximum ratio of regret to bound, over all horizons that the bound
  // covers.
  double worst_ratio = 0;
};

std::vector<RegretCurve> MeasureRegret(Sequence sequence, uint64_t max_rounds,
                                       uint64_t seed);

}  // namespace ftrl

#endif  // FTRL_BENCH_REGRET_H_
