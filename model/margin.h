// Margins (log-odds) in fixed point, and the probability and loss of a margin.
//
// Integer addition is associative, so a margin does not depend on the order of
// features, the vector width or the number of shards. The functions use lookup
// tables and basic arithmetic, so they give the same bits on every machine,
// which the C library's exp does not guarantee.

#ifndef FTRL_MODEL_MARGIN_H_
#define FTRL_MODEL_MARGIN_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace ftrl {

inline constexpr int kMarginFractionBits = 24;
inline constexpr float kMarginScale = 1 << kMarginFractionBits;
// Terms are clamped to this, so that a sum of up to 2^22 terms stays within
// 2^62 + 2^41.
inline constexpr float kMaxTerm = 65536;
inline constexpr int kMaxMargin = 30;

using MarginSum = int64_t;
using Margin = int32_t;  // A sum, clamped to +/- kMaxMargin.

// Converts the product of a weight and a value to fixed point.
inline MarginSum ToTerm(float product) {
  return std::llrint(std::clamp(product, -kMaxTerm, kMaxTerm) * kMarginScale);
}

inline Margin ClampMargin(MarginSum sum) {
  constexpr MarginSum kMax = MarginSum{kMaxMargin} << kMarginFractionBits;
  return static_cast<Margin>(std::clamp(sum, -kMax, kMax));
}

// Returns the part of a row's margin that does not come from its features.
inline MarginSum OffsetOf(float bias_weight, float base_margin) {
  return ToTerm(bias_weight) + ToTerm(base_margin);
}

// Returns a row's margin; learning and scoring both use this. `terms` is the
// sum of ToTerm(weight * value) over the row's features, plus the terms of
// any factors.
inline Margin MarginOf(MarginSum terms, MarginSum offset) {
  return ClampMargin(terms + offset);
}

inline double LogOdds(Margin margin) { return margin / double{kMarginScale}; }

namespace internal {

// A curve stores a cubic Taylor polynomial around each multiple of 1/16.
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

// Returns the sigmoid of `margin`, with a relative error of at most 3e-7.
inline float Probability(Margin margin) {
  return internal::Evaluate(internal::kSigmoid, margin);
}

// Returns the log-odds of the class opposite to `label`, which is 0 or 1.
inline Margin WrongClassMargin(Margin margin, float label) {
  return margin * (1 - 2 * static_cast<int>(label));
}

// Returns importance * (p - label), avoiding the cancellation in 1 - p.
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
