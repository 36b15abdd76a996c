// The pairs' part of a margin, pair by pair, for people.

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
  // Places among the model's fields, with f <= g.
  uint16_t f;
  uint16_t g;
  float amount;
};

// One thread at a time.
class PairTerms {
 public:
  // Those of row `r` that are not 0, over all blocks. They add up to SumPairs,
  // but for rounding, and last until the next call.
  std::span<const PairTerm> Of(const Factors& factors, PlacedRows rows,
                               size_t r);

 private:
  std::vector<uint16_t> places_;
  // In one block, for each of `places_`.
  std::vector<std::array<float, kBlockFactors>> sums_;
  std::vector<float> own_pairs_;
  std::vector<PairTerm> terms_;
};

// "device:site".
std::string PairName(const Factors& factors, size_t f, size_t g);

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_PAIR_TERMS_H_
