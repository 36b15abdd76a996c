#include "model/factors/pair_weights.h"

#include <algorithm>

namespace ftrl {

PairWeights::PairWeights(size_t fields)
    : tiles_((fields + kBlockFactors - 1) / kBlockFactors) {
  const size_t lines = LineOf(tiles_, 0);
  Line fresh = {};
  fresh.of.fill(PairState().weight);
  weights.assign(lines, fresh);
  squares.resize(lines);
  gradients.resize(lines);
  for (size_t f = 0; f < own_line(); ++f)
    weights[LineOf(f / kBlockFactors, f)].of[f % kBlockFactors] = 0;
}

PairState PairWeights::Get(size_t f, size_t g) const {
  const size_t last = std::max(f, g);
  const size_t line =
      LineOf(last / kBlockFactors, f == g ? own_line() : std::min(f, g));
  const size_t lane = last % kBlockFactors;
  return {weights[line].of[lane], squares[line].of[lane],
          gradients[line].of[lane]};
}

void PairWeights::Set(size_t f, size_t g, PairState state) {
  for (int side = 0; side < 2; ++side, std::swap(f, g)) {
    const size_t line = LineOf(g / kBlockFactors, f == g ? own_line() : f);
    const size_t lane = g % kBlockFactors;
    weights[line].of[lane] = state.weight;
    squares[line].of[lane] = state.squares;
    gradients[line].of[lane] = state.gradient;
    if (state.gradient != 0)
      waiting[g / kBlockFactors] |= uint64_t{1} << f / kBlockFactors;
  }
}

}  // namespace ftrl
