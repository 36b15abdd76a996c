#include "model/factors/pair_sums.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/factors/pair_sums.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "model/factors/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

using FourFloats = float __attribute__((vector_size(16)));
using Four = double __attribute__((vector_size(32)));
using FourBits = uint64_t __attribute__((vector_size(32)));

// Adding this rounds a number within +/- 2^25 to a multiple of 2^-26, and
// leaves that multiple in the low bits of the sum.
constexpr double kPivot = 0x1.8p26;
constexpr auto kPivotBits = std::bit_cast<uint64_t>(kPivot);

HWY_INLINE FourFloats LowFour(Eight v) {
  return __builtin_shufflevector(v, v, 0, 1, 2, 3);
}
HWY_INLINE FourFloats HighFour(Eight v) {
  return __builtin_shufflevector(v, v, 4, 5, 6, 7);
}

// Returns the values in fixed point, each plus kPivotBits.
HWY_INLINE FourBits ToFixed(FourFloats values) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const Four wide = _mm256_cvtps_pd(values);
#else
  const Four wide = __builtin_convertvector(values, Four);
#endif
  return reinterpret_cast<FourBits>(wide + kPivot);
}

HWY_INLINE Four FromFixed(FourBits bits) {
  return reinterpret_cast<Four>(bits + kPivotBits) - kPivot;
}

// LineBits holds the fixed-point numbers of a Line in registers. AddFixed adds
// `values` to them, each plus kPivotBits.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
using EightBits = uint64_t __attribute__((vector_size(64)));
struct LineBits {
  EightBits parts[2];
};

HWY_INLINE void AddFixed(Sixteen values, LineBits& sums) {
  sums.parts[0] +=
      reinterpret_cast<EightBits>(_mm512_cvtps_pd(Low(values)) + kPivot);
  sums.parts[1] +=
      reinterpret_cast<EightBits>(_mm512_cvtps_pd(High(values)) + kPivot);
}
#else
struct LineBits {
  FourBits parts[4];
};

HWY_INLINE void AddFixed(Sixteen values, LineBits& sums) {
  sums.parts[0] += ToFixed(LowFour(Low(values)));
  sums.parts[1] += ToFixed(HighFour(Low(values)));
  sums.parts[2] += ToFixed(LowFour(High(values)));
  sums.parts[3] += ToFixed(HighFour(High(values)));
}
#endif

HWY_INLINE FixedSums SumsOf(const FactorBlock& block, size_t rank, size_t p,
                            const RowPart& part) {
  constexpr size_t kMaxDenseRank = 4;
  LineBits sum_a = {};
  LineBits sum_b = {};
  FourBits sum_own = {};
  size_t count = 0;
  for (const FactorFeature& feature : part.features) {
    const FieldLines& weights =
        block.fields.weights[part.places[feature.field] * rank + p];
    const Sixteen e = Load(block.vectors()[feature.slot]) *
                      Spread(feature.value * part.scale);
    const Sixteen b = Load(weights.b) * e;
    AddFixed(b, sum_b);
    // In a converted model, each term's a selects one field.
    if (rank > kMaxDenseRank && IsZero(Load(weights.a))) continue;
    const Sixteen a = Load(weights.a) * e;
    ++count;
    AddFixed(a, sum_a);
    const Eight own = Folded(a * b);
    sum_own += ToFixed(LowFour(own) + HighFour(own));
  }
  for (auto& sum : sum_a.parts) sum -= count * kPivotBits;
  for (auto& sum : sum_b.parts) sum -= part.features.size() * kPivotBits;
  sum_own -= count * kPivotBits;
  FixedSums sums;
  std::memcpy(sums.a.data(), &sum_a, sizeof(sum_a));
  std::memcpy(sums.b.data(), &sum_b, sizeof(sum_b));
  std::memcpy(sums.own.data(), &sum_own, sizeof(sum_own));
  return sums;
}

// Writes the sums of `part` for each block and term.
void WriteSums(const Factors& factors, const RowPart& part, FixedSums* out) {
  for (const FactorBlock& block : factors.blocks) {
    for (size_t p = 0; p < factors.shape.rank; ++p)
      *out++ = SumsOf(block, factors.shape.rank, p, part);
  }
}

// Returns the pairs of a row before they are divided by its norm. `shared` is
// null, or has the sums of the features that are not in `part`.
double ScaledPairs(const Factors& factors, const RowPart& part,
                   const FixedSums* shared) {
  const auto load = [](const uint64_t* from) HWY_ATTR {
    FourBits bits;
    std::memcpy(&bits, from, sizeof(bits));
    return bits;
  };
  static constexpr FixedSums kNone = {};
  Four total = {};
  for (const FactorBlock& block : factors.blocks) {
    for (size_t p = 0; p < factors.shape.rank; ++p) {
      const FixedSums sums = SumsOf(block, factors.shape.rank, p, part);
      const FixedSums& more = shared != nullptr ? *shared++ : kNone;
      Four products = -FromFixed(load(sums.own.data()) + load(more.own.data()));
#pragma GCC unroll 4
      for (size_t k = 0; k < 4; ++k)
        products += FromFixed(load(&sums.a[4 * k]) + load(&more.a[4 * k])) *
                    FromFixed(load(&sums.b[4 * k]) + load(&more.b[4 * k]));
      total += products;
    }
  }
  return (total[0] + total[1]) + (total[2] + total[3]);
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(WriteSums);
HWY_EXPORT(ScaledPairs);

namespace {

constexpr float kSquareUnits = 0x1p40F;

// Returns the largest power of two, up to `scale`, that brings the values
// within +/- 1.
float ScaleFor(std::span<const FactorFeature> features, float scale) {
  for (const FactorFeature& feature : features) {
    while (std::abs(feature.value) * scale > 1) [[unlikely]]
      scale /= 2;
  }
  return scale;
}

// Returns the sum of the squares of the scaled values, in fixed point.
uint64_t SquaresOf(const RowPart& part) {
  uint64_t sum = 0;
  for (const FactorFeature& feature : part.features) {
    const float value = feature.value * part.scale;
    sum += static_cast<int64_t>(value * value * kSquareUnits);
  }
  return sum;
}

MarginSum PairsOf(const Factors& factors, const RowPart& part,
                  const FixedSums* shared, uint64_t shared_squares) {
  const double squares =
      static_cast<double>(SquaresOf(part) + shared_squares) / kSquareUnits;
  const double pairs =
      HWY_DYNAMIC_DISPATCH(ScaledPairs)(factors, part, shared) /
      std::max(double{part.scale} * part.scale, squares);
  // Only factors far larger than any that are learned overflow the fixed point.
  return std::abs(pairs) < 1e30 ? ToTerm(static_cast<float>(pairs)) : 0;
}

}  // namespace

void PrefetchVectors(const Factors& factors,
                     std::span<const FactorFeature> row) {
  for (const FactorBlock& block : factors.blocks) {
    for (const FactorFeature& feature : row)
      __builtin_prefetch(block.vectors() + feature.slot);
  }
}

MarginSum SumPairs(const Factors& factors, PlacedRows rows, size_t r) {
  // The vectors of the next row arrive while this one is scored.
  if (r == 0) PrefetchVectors(factors, rows.rows[0]);
  if (r + 1 < rows.rows.ends.size()) PrefetchVectors(factors, rows.rows[r + 1]);
  return PairsOf(factors,
                 {rows.rows[r], rows.places, ScaleFor(rows.rows[r], 1)},
                 nullptr, 0);
}

void PairContext::Set(const FactorRows& rows, size_t r) {
  features_.assign(rows[r].begin(), rows[r].end());
  scale_ = ScaleFor(features_, 1);
  sums_by_scale_.clear();
}

MarginSum PairContext::SumPairsWith(const Factors& factors, PlacedRows rows,
                                    size_t r) {
  const float scale = ScaleFor(rows.rows[r], scale_);
  const auto [entry, is_new] = sums_by_scale_.try_emplace(scale);
  Sums& sums = entry->second;
  if (is_new) {
    const RowPart context = {features_, rows.places, scale};
    sums.lines.resize(factors.blocks.size() * factors.shape.rank);
    sums.squares = SquaresOf(context);
    HWY_DYNAMIC_DISPATCH(WriteSums)(factors, context, sums.lines.data());
  }
  return PairsOf(factors, {rows.rows[r], rows.places, scale}, sums.lines.data(),
                 sums.squares);
}

}  // namespace ftrl
#endif
