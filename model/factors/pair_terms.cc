#include "model/factors/pair_terms.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace ftrl {

std::span<const PairTerm> PairTerms::Of(const Factors& factors, PlacedRows rows,
                                        size_t r) {
  places_.clear();
  for (const FactorFeature& feature : rows.rows[r])
    places_.push_back(rows.places[feature.field]);
  std::sort(places_.begin(), places_.end());
  places_.erase(std::unique(places_.begin(), places_.end()), places_.end());

  const size_t count = places_.size();
  terms_.clear();
  ForEachPair(count, [&](size_t f, size_t g) {
    terms_.push_back({places_[f], places_[g], 0});
  });
  for (const FactorBlock& block : factors.blocks) {
    sums_.assign(count, {});
    own_pairs_.assign(count, 0);
    for (const FactorFeature& feature : rows.rows[r]) {
      const size_t f = std::lower_bound(places_.begin(), places_.end(),
                                        rows.places[feature.field]) -
                       places_.begin();
      for (size_t k = 0; k < kBlockFactors; ++k) {
        const float term =
            block.vectors()[feature.slot].values[k] * feature.value;
        own_pairs_[f] += term * sums_[f][k];
        sums_[f][k] += term;
      }
    }
    ForEachPair(count, [&](size_t f, size_t g) {
      const float product =
          f == g ? own_pairs_[f]
                 : std::inner_product(sums_[f].begin(), sums_[f].end(),
                                      sums_[g].begin(), 0.0F);
      terms_[PairIndex(f, g)].amount +=
          block.pairs.Get(places_[f], places_[g]).weight * product;
    });
  }
  std::erase_if(terms_, [](const PairTerm& term) { return term.amount == 0; });
  return terms_;
}

std::string PairName(const Factors& factors, size_t f, size_t g) {
  const auto& [first, second] =
      std::minmax(factors.fields[f], factors.fields[g]);
  return absl::StrCat(first, ":", second);
}

}  // namespace ftrl
