// The strongest pairs of fields of a model with factors.

#ifndef FTRL_TRAINER_SCORE_PAIR_RANKING_H_
#define FTRL_TRAINER_SCORE_PAIR_RANKING_H_

#include <cmath>
#include <cstdint>
#include <vector>

#include "model/factors/pair_terms.h"
#include "model/scorer.h"
#include "trainer/summary.h"

namespace ftrl {

class PairRanking {
 public:
  // `scorer` must outlive it.
  explicit PairRanking(const Scorer& scorer);

  // These are optional. The rows are as the scorer wants them.
  void Add(const SlotRows& features, RowRange range);

  // By their importance if there were rows, and otherwise by their weights.
  std::vector<PairImportance> Strongest(size_t top) const;

 private:
  struct Sums {
    uint64_t rows = 0;
    double amounts = 0;
    double squares = 0;
  };

  const Scorer& scorer_;
  PairTerms terms_;
  std::vector<Sums> sums_;  // By pair.
  uint64_t rows_ = 0;
};

// How much a part of the margin varies between rows.

// The standard deviation, from the sums of the parts and of their squares.
inline double SpreadOf(double sum, double squares, uint64_t rows) {
  const double mean = sum / static_cast<double>(rows);
  const double variance = squares / static_cast<double>(rows) - mean * mean;
  // Below this it is the rounding error of a constant.
  return variance > 1e-10 * mean * mean ? std::sqrt(variance) : 0;
}

}  // namespace ftrl

#endif  // FTRL_TRAINER_SCORE_PAIR_RANKING_H_
