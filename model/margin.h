// Margins (log-odds) in fixed point, and the functions of them.
//
// Integers add to the same sum in any order, so a margin depends on neither the
// order of features, the vector width nor the number of shards. The functions
// are tables and plain arithmetic, so they give the same bits on every machine,
// which the C library's exp does not promise.

#ifndef FTRL_MODEL_MARGIN_H_
#define FTRL_MODEL_MARGIN_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace ftrl {

inline constexpr int kMarginFractionBits = 24;
inline constexpr float kMarginScale = 1 << kMarginFractionBits;
// With 2^22 terms at most, a sum stays within 2^62 + 2^41.
inline constexpr float kMaxTerm = 65536;
inline constexpr int kMaxMargin = 30;

using MarginSum = int64_t;
using Margin = int32_t;  // A sum, clamped to kMaxMargin.

inline MarginSum ToTerm(float product) {
  return std::llrint(std::clamp(product, -kMaxTerm, kMaxTerm) * kMarginScale);
}

inline Margin ClampMargin(MarginSum sum) {
  constexpr MarginSum kMax = MarginSum{kMaxMargin} << kMarginFractionBits;
  return static_cast<Margin>(std::clamp(sum, -kMax, kMax));
}

// All that a row's margin has beside the terms of its features.
inline MarginSum OffsetOf(float bias_weight, float base_margin) {
  return ToTerm(bias_weight) + ToTerm(base_margin);
}

// The one formula, for learning and scoring alike. `terms` is the sum of
// ToTerm(weight * value) over the row's features, and of each block of factors.
inline Margin MarginOf(MarginSum terms, MarginSum offset) {
  return ClampMargin(terms + offset);
}

inline double LogOdds(Margin margin) { return margin / double{kMarginScale}; }

namespace internal {

// Cubic Taylor series about each multiple of 1/16.
inline constexpr int kCurveStepBits = 4;
using Cubic = std::array<float, 4>;
using Curve = std::array<Cubic, (2 * kMaxMargin << kCurveStepBits) + 1>;
extern const Curve kSigmoid;
extern const Curve kSoftplus;

inline float Evaluate(const Curve& curve, Margin margin) {
  constexpr int kShift = kMarginFractionBits - kCurveStepBits;
  constexpr int32_t kHalf = 1 << (kShift - 1);
  const int32_t shifted = margin + (kMaxMargin << kMarginFractionBits) + kHalf;
  const Cubic& c = curve[shifted >> kShift];
  const float x =
      static_cast<float>((shifted & (2 * kHalf - 1)) - kHalf) / kMarginScale;
  return (c[0] + c[1] * x) + (x * x) * (c[2] + c[3] * x);
}

}  // namespace internal

// Within 3 parts in 10^7.
inline float Probability(Margin margin) {
  return internal::Evaluate(internal::kSigmoid, margin);
}

// The margin of the class that did not happen.
inline Margin WrongClassMargin(Margin margin, float label) {
  return margin * (1 - 2 * static_cast<int>(label));
}

// importance * (p - label), without the cancellation of 1 - p.
inline float Residual(Margin margin, float label, float importance) {
  return (importance * (1 - 2 * label)) *
         Probability(WrongClassMargin(margin, label));
}

inline float LogLoss(Margin margin, float label) {
  return internal::Evaluate(internal::kSoftplus,
                            WrongClassMargin(margin, label));
}

}  // namespace ftrl

#endif  // FTRL_MODEL_MARGIN_H_
