// Breaks the factors' part of a margin down by pair of fields, for explanations
// and reports.

#ifndef FTRL_MODEL_FACTORS_PAIR_TERMS_H_
#define FTRL_MODEL_FACTORS_PAIR_TERMS_H_

#include <array>
#include <span>
#include <string>
#include <vector>

#include "model/factors/factor_pass.h"
#include "model/factors/factors.h"

namespace ftrl {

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
  std::span<const PairTerm> Of(const Factors& factors, PlacedRows rows,
                               size_t r);

 private:
  std::vector<uint16_t> places_;
  // These two hold sums for the current block, and are indexed like `places_`.
  std::vector<std::array<float, kBlockFactors>> sums_;
  std::vector<float> own_pairs_;
  std::vector<PairTerm> terms_;
};

// Returns a name such as "device:site", with the fields in alphabetical order.
std::string PairName(const Factors& factors, size_t f, size_t g);

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_PAIR_TERMS_H_
