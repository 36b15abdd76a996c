// How much a part of the margin varies between rows.

#ifndef FTRL_TRAINER_SCORE_SPREAD_H_
#define FTRL_TRAINER_SCORE_SPREAD_H_

#include <cmath>
#include <cstdint>

namespace ftrl {

// The standard deviation, from the sums of the parts and of their squares.
inline double SpreadOf(double sum, double squares, uint64_t rows) {
  const double mean = sum / static_cast<double>(rows);
  const double variance = squares / static_cast<double>(rows) - mean * mean;
  // Below this it is the rounding error of a constant.
  return variance > 1e-10 * mean * mean ? std::sqrt(variance) : 0;
}

}  // namespace ftrl

#endif  // FTRL_TRAINER_SCORE_SPREAD_H_
