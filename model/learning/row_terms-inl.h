// Sums the terms of a row (weight times value) in fixed point, one SIMD vector
// of features at a time.

// Highway includes this once for each target.
#if defined(FTRL_MODEL_LEARNING_ROW_TERMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FTRL_MODEL_LEARNING_ROW_TERMS_INL_H_
#undef FTRL_MODEL_LEARNING_ROW_TERMS_INL_H_
#else
#define FTRL_MODEL_LEARNING_ROW_TERMS_INL_H_
#endif

#include <algorithm>
#include <cstdint>

#include "hwy/highway.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 8>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

inline constexpr Floats kFloats;
inline constexpr size_t kLanes = hn::MaxLanes(kFloats);

// A view of one row's features. If `kValued` is false, all values are 1 and
// `values` is null.
template <bool kValued>
struct RowView {
  RowView(const SlotRows& rows, size_t r)
      : slots(rows.slots.data() + rows.offsets[r]),
        values(kValued ? rows.values.data() + rows.offsets[r] : nullptr),
        size(rows.offsets[r + 1] - rows.offsets[r]) {}

  // Returns `factors` times the values that start at feature `i`. Lanes past
  // the end of the row are 0.
  HWY_INLINE Vector Times(Vector factors, size_t i) const {
    const auto inside = hn::FirstN(kFloats, std::min(size - i, kLanes));
    if constexpr (kValued) {
      factors = hn::Mul(
          factors, hn::IfThenElseZero(inside, hn::LoadU(kFloats, values + i)));
    }
    return hn::IfThenElseZero(inside, factors);
  }

  const uint32_t* slots;
  const float* values;
  size_t size;
};

template <bool kValued>
HWY_NOINLINE MarginSum SumLargeTerms(RowView<kValued> row,
                                     const float* weights) {
  MarginSum sum = 0;
  for (size_t i = 0; i < row.size; ++i) {
    sum += ToTerm(kValued ? weights[i] * row.values[i] : weights[i]);
  }
  return sum;
}

// Rounds to the nearest integer. The result is unspecified if it does not fit
// in 32 bits, which saves the instructions that NearestInt spends on that case.
HWY_INLINE hn::Vec<Ints> Rounded(Vector numbers) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return {_mm256_cvtps_epi32(numbers.raw)};
#else
  return hn::NearestInt(numbers);
#endif
}

// Adds up terms in 32-bit lanes, and falls back to 64-bit scalar code if they
// might overflow.
class TermSum {
 public:
  HWY_INLINE TermSum()
      : sums_(hn::Zero(Ints())), magnitudes_(hn::Zero(kFloats)) {}

  HWY_INLINE void Add(Vector terms) {
    magnitudes_ = hn::Add(magnitudes_, hn::Abs(terms));
    sums_ =
        hn::Add(sums_, Rounded(hn::Mul(terms, hn::Set(kFloats, kMarginScale))));
  }

  // Returns the sum. Call it after adding all the terms of `row`, whose weights
  // are `weights`.
  template <bool kValued>
  HWY_INLINE MarginSum Total(RowView<kValued> row, const float* weights) const {
    // If every lane is below this limit, the sum cannot overflow 32 bits in any
    // order of addition.
    const Vector safe = hn::Set(kFloats, 120.0F / kLanes);
    if (!hn::AllTrue(kFloats, hn::Lt(magnitudes_, safe))) [[unlikely]] {
      return SumLargeTerms(row, weights);
    }
    return hn::GetLane(hn::SumOfLanes(Ints(), sums_));
  }

 private:
  hn::Vec<Ints> sums_;
  Vector magnitudes_;
};

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FTRL_MODEL_LEARNING_ROW_TERMS_INL_H_
