// Breaks the factors' part of a margin down by pair of fields, for explanations
// and reports.

#ifndef FTRL_MODEL_FACTORS_PAIR_TERMS_H_
#define FTRL_MODEL_FACTORS_PAIR_TERMS_H_

#include <span>
#include <string>
#include <vector>

#include "model/factors/factors.h"

namespace ftrl {

// Calls `visit` with each pair of places f <= g: (0, 0), (0, 1), (1, 1), ...
template <typename Visit>
void ForEachPair(size_t fields, const Visit& visit) {
  for (size_t g = 0; g < fields; ++g) {
    for (size_t f = 0; f <= g; ++f) visit(f, g);
  }
}

constexpr size_t PairCount(size_t fields) { return fields * (fields + 1) / 2; }
// Returns the position of the pair f <= g in the order of ForEachPair.
constexpr size_t PairIndex(size_t f, size_t g) { return PairCount(g) + f; }

// Returns what the product of the vectors of a feature of field `f` and one of
// field `g` is multiplied by, in each lane of a block.
Line PairWeights(const Factors& factors, size_t block, size_t f, size_t g);

struct PairTerm {
  // The places of the two fields in the model, with f <= g.
  uint16_t f;
  uint16_t g;
  float amount;
};

// Not thread-safe.
class PairTerms {
 public:
  // Returns the nonzero terms of row `r`, summed over all blocks. They add up
  // to SumPairs, apart from rounding. The result is valid until the next call.
  // All calls must have the same factors.
  std::span<const PairTerm> Of(const Factors& factors, PlacedRows rows,
                               size_t r);

 private:
  std::vector<Line> weights_;  // For each block, by PairIndex.
  std::vector<uint16_t> places_;
  // These two hold sums for the current block, and are indexed like `places_`.
  std::vector<Line> sums_;
  std::vector<Line> own_pairs_;
  std::vector<PairTerm> terms_;
};

// Returns a name such as "device:site", with the fields in alphabetical order.
std::string PairName(const Factors& factors, size_t f, size_t g);

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_PAIR_TERMS_H_
