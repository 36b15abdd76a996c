#include "trainer/score/pair_ranking.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace ftrl {

PairRanking::PairRanking(const Scorer& scorer)
    : scorer_(scorer), sums_(PairCount(scorer.factors().fields.size())) {}

void PairRanking::Add(const SlotRows& features, RowRange range) {
  if (scorer_.factors().empty()) return;
  rows_ += range.size();
  for (size_t r = range.begin; r < range.end; ++r) {
    for (const PairTerm& term :
         terms_.Of(scorer_.factors(), scorer_.Placed(features), r)) {
      Sums& sums = sums_[PairIndex(term.f, term.g)];
      ++sums.rows;
      sums.amounts += term.amount;
      sums.squares += double{term.amount} * term.amount;
    }
  }
}

std::vector<PairImportance> PairRanking::Strongest(size_t top) const {
  const Factors& factors = scorer_.factors();
  std::vector<PairImportance> pairs;
  ForEachPair(factors.fields.size(), [&](size_t f, size_t g) {
    double squares = 0;
    bool has_learned = false;
    for (const FactorBlock& block : factors.blocks) {
      const float weight = block.pairs.Get(f, g).weight;
      squares += double{weight} * weight;
      has_learned |= weight != PairState().weight;
    }
    const Sums& sums = sums_[PairIndex(f, g)];
    if (rows_ > 0 ? sums.rows == 0 : !has_learned) return;
    const auto& [first, second] =
        std::minmax(factors.fields[f], factors.fields[g]);
    pairs.push_back(
        {{first, second},
         std::sqrt(squares / static_cast<double>(factors.blocks.size())),
         rows_ > 0 ? std::optional(SpreadOf(sums.amounts, sums.squares, rows_))
                   : std::nullopt,
         sums.rows});
  });
  std::sort(pairs.begin(), pairs.end(), [](const auto& a, const auto& b) {
    return std::tie(b.importance, b.weight, a.fields) <
           std::tie(a.importance, a.weight, b.fields);
  });
  pairs.resize(std::min(top, pairs.size()));
  return pairs;
}

}  // namespace ftrl
