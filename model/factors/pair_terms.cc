#include "model/factors/pair_terms.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace ftrl {

Line PairWeights(const Factors& factors, size_t block, size_t f, size_t g) {
  const std::vector<FieldLines>& weights = factors.blocks[block].fields.weights;
  const size_t rank = factors.shape.rank;
  Line sum = {};
  for (size_t p = 0; p < rank; ++p) {
    const FieldLines& first = weights[f * rank + p];
    const FieldLines& second = weights[g * rank + p];
    for (size_t k = 0; k < kBlockFactors; ++k)
      sum.lanes[k] += first.a.lanes[k] * second.b.lanes[k] +
                      first.b.lanes[k] * second.a.lanes[k];
  }
  return sum;
}

std::span<const PairTerm> PairTerms::Of(const Factors& factors, PlacedRows rows,
                                        size_t r) {
  const size_t pairs = PairCount(factors.fields.size());
  while (weights_.size() < factors.blocks.size() * pairs) {
    const size_t block = weights_.size() / pairs;
    ForEachPair(factors.fields.size(), [&](size_t f, size_t g) {
      weights_.push_back(PairWeights(factors, block, f, g));
    });
  }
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
  for (size_t block = 0; block < factors.blocks.size(); ++block) {
    sums_.assign(count, {});
    own_pairs_.assign(count, {});
    for (const FactorFeature& feature : rows.rows[r]) {
      const size_t f = std::lower_bound(places_.begin(), places_.end(),
                                        rows.places[feature.field]) -
                       places_.begin();
      const Line& vector = factors.blocks[block].vectors()[feature.slot];
      const float value = feature.value * rows.rows.norms[r].scale;
      for (size_t k = 0; k < kBlockFactors; ++k) {
        const float term = vector.lanes[k] * value;
        own_pairs_[f].lanes[k] += term * sums_[f].lanes[k];
        sums_[f].lanes[k] += term;
      }
    }
    ForEachPair(count, [&](size_t f, size_t g) {
      const Line& weights =
          weights_[block * pairs + PairIndex(places_[f], places_[g])];
      float amount = 0;
      for (size_t k = 0; k < kBlockFactors; ++k)
        amount +=
            weights.lanes[k] * (f == g ? own_pairs_[f].lanes[k]
                                       : sums_[f].lanes[k] * sums_[g].lanes[k]);
      terms_[PairIndex(f, g)].amount += amount;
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
