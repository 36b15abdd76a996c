// The weights of the pairs of fields in one block of factors.

#ifndef FTRL_MODEL_FACTORS_PAIR_WEIGHTS_H_
#define FTRL_MODEL_FACTORS_PAIR_WEIGHTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "io/base/limits.h"

namespace ftrl {

// The numbers in a vector of one block, and the fields in a tile.
inline constexpr size_t kBlockFactors = 8;

struct PairState {
  float weight = 0.3F;
  float squares = 0;   // The sum of squared gradients.
  float gradient = 0;  // Summed over the rows since the last step.
};

// Fields are known by their places among the model's.
class PairWeights {
 public:
  // Of one field against the eight of a tile.
  struct alignas(32) Line {
    std::array<float, kBlockFactors> of;
  };

  // All pairs start afresh.
  explicit PairWeights(size_t fields = 0);

  // In either order. A field may be paired with itself.
  PairState Get(size_t f, size_t g) const;
  void Set(size_t f, size_t g, PairState state);

  // The rest is the kernel's. A tile has a line for each field, in which the
  // field's pair with itself is 0, and then one line with those own pairs.
  size_t tiles() const { return tiles_; }
  size_t own_line() const { return tiles_ * kBlockFactors; }
  size_t LineOf(size_t tile, size_t field) const {
    return tile * (own_line() + 1) + field;
  }

  std::vector<Line> weights;
  // These two are kept only in the lines of fields up to the tile's last.
  std::vector<Line> squares;
  std::vector<Line> gradients;
  // For each tile, a bit for each tile with which it may have gradients.
  std::array<uint64_t, kMaxFactorFields / kBlockFactors> waiting = {};

 private:
  size_t tiles_;
};

// Calls `visit` with each pair of places f <= g, in the order of files.
template <typename Visit>
void ForEachPair(size_t fields, const Visit& visit) {
  for (size_t g = 0; g < fields; ++g) {
    for (size_t f = 0; f <= g; ++f) visit(f, g);
  }
}

constexpr size_t PairCount(size_t fields) { return fields * (fields + 1) / 2; }
constexpr size_t PairIndex(size_t f, size_t g) { return PairCount(g) + f; }

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_PAIR_WEIGHTS_H_
