// Gives the part of a margin that comes from factors, for a model that is not
// learning. The sums over a row's features are in fixed point, so they do not
// depend on how the row is split, and rows can share those of a context.

#ifndef FTRL_MODEL_FACTORS_PAIR_SUMS_H_
#define FTRL_MODEL_FACTORS_PAIR_SUMS_H_

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "model/factors/factors.h"
#include "model/margin.h"

namespace ftrl {

// Returns the pairs of row `r`. `factors` must not be empty.
MarginSum SumPairs(const Factors& factors, PlacedRows rows, size_t r);

// Prefetches the vectors of a row that will be scored soon.
void PrefetchVectors(const Factors& factors,
                     std::span<const FactorFeature> row);

// Some of the features of a row, as the SIMD code takes them.
struct RowPart {
  std::span<const FactorFeature> features;
  const uint16_t* places;
  float scale;  // A power of two that brings the row's values within +/- 1.
};

// The sums over some features, for one block and one term of the rank.
struct FixedSums {
  std::array<uint64_t, kBlockFactors> a;
  std::array<uint64_t, kBlockFactors> b;
  std::array<uint64_t, 4> own;  // Each feature's product with itself.
};

// Features that many rows share. Not thread-safe.
class PairContext {
 public:
  // Replaces the features with those of row `r`.
  void Set(const FactorRows& rows, size_t r);

  // Returns exactly what SumPairs gives for the context and row `r` joined, at
  // the cost of that row alone. The two must have no feature in common. Until
  // the next Set, all calls must have the same factors and places.
  MarginSum SumPairsWith(const Factors& factors, PlacedRows rows, size_t r);

 private:
  struct Sums {
    std::vector<FixedSums> lines;
    uint64_t squares;
  };

  std::vector<FactorFeature> features_;
  float scale_ = 1;
  // A row with larger values lowers the scale, and so needs other sums.
  std::map<float, Sums> sums_by_scale_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_PAIR_SUMS_H_
