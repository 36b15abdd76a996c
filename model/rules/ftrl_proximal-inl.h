// This is the update that default runs execute: per-coordinate FTRL-Proximal,
// in SIMD. ScoreAndUpdate in model/learning/kernels.cc calls it for each row,
// and under --delay UpdateRows does. It applies whenever IsDefaultRule
// (settings.h) is true. The scalar form in ftrl_proximal.h serves other rates,
// --max-weight and aggregated rows.
//
// It is Algorithm 1 of McMahan et al., "Ad Click Prediction: a View from the
// Trenches" (KDD 2013). For each feature of a row:
//
//   w  = (clamp(z, -l1, l1) - z) alpha / (sqrt(n) + beta + alpha l2)
//   n' = n + g^2
//   z' = z + g - sigma w,  where sigma = (sqrt(n') - sqrt(n)) / alpha
//
//   w       the feature's weight, which is computed from z and n, not stored
//   g       the gradient of the row's log loss with respect to w, which is
//           importance * (probability - label) * the feature's value
//   n, n'   the sum of the squared gradients, before and after this row
//   z, z'   the sum of g - sigma w, before and after this row
//   alpha   the scale of the learning rate, alpha / (beta + sqrt(n))
//   beta    the term that limits the learning rate while n is small
//   sigma   the increase in the inverse of the learning rate
//   l1, l2  the strengths of the L1 and L2 penalties; w is 0 while |z| <= l1
//
// Each operation is one correctly rounded float operation, never fused, so all
// SIMD targets give the same bits. Stored models depend on the order of the
// operations.

// Highway includes this once for each target.
#if defined(FTRL_MODEL_RULES_FTRL_PROXIMAL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FTRL_MODEL_RULES_FTRL_PROXIMAL_INL_H_
#undef FTRL_MODEL_RULES_FTRL_PROXIMAL_INL_H_
#else
#define FTRL_MODEL_RULES_FTRL_PROXIMAL_INL_H_
#endif

#include "hwy/highway.h"
#include "model/model.pb.h"
#include "model/rules/rule_base.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Applies the rule to one slot in each SIMD lane. `D` is a Highway tag.
template <class D>
class FtrlProximal {
 public:
  using V = hn::Vec<D>;

  struct State {
    V z;
    V n;
    V sqrt_n;  // Cached, since both Weight and Updated need it.
  };

  explicit FtrlProximal(const LearningSettings& s)
      : alpha_(Broadcast(s.alpha())),
        inverse_alpha_(Broadcast(1 / s.alpha())),
        offset_(Broadcast(s.beta() + s.alpha() * s.l2())),
        undefined_n_(Broadcast(hn::GetLane(offset_) == 0 ? 0 : -1)),
        l1_(Broadcast(s.l1())) {}

  HWY_INLINE static State MakeState(V z, V n) { return {z, n, hn::Sqrt(n)}; }

  // Returns w, or 0 where its denominator is 0.
  HWY_INLINE V Weight(const State& s) const {
    const V shrunk = hn::Sub(hn::Min(hn::Max(s.z, hn::Neg(l1_)), l1_), s.z);
    // Testing n, and not the denominator, need not wait for the square root.
    const auto is_undefined = hn::Eq(s.n, undefined_n_);
    return hn::Div(
        hn::IfThenZeroElse(is_undefined, hn::Mul(shrunk, alpha_)),
        hn::Add(s.sqrt_n, hn::IfThenElse(is_undefined, Broadcast(1), offset_)));
  }

  // Returns the state after the gradient `g`. `w` is the weight that the row
  // was scored with. `dither` makes the rounding of z and n stochastic.
  HWY_INLINE State Updated(const State& s, V w, V g, Dither dither) const {
    const V n = hn::Add(s.n, hn::Add(hn::Mul(g, g), Noise(s.n, dither.n)));
    const V sqrt_n = hn::Sqrt(n);
    const V sigma_w =
        hn::Mul(hn::Mul(w, inverse_alpha_), hn::Sub(sqrt_n, s.sqrt_n));
    const V step = hn::Sub(hn::Add(g, Noise(s.z, dither.z)), sigma_w);
    return {hn::Add(s.z, step), n, sqrt_n};
  }

 private:
  static V Broadcast(double value) {
    return hn::Set(D(), static_cast<float>(value));
  }

  // Returns `scale` times the largest power of two that is at most |value|.
  HWY_INLINE static V Noise(V value, float scale) {
    const V exponent_bits =
        hn::BitCast(D(), hn::Set(hn::RebindToUnsigned<D>(), 0x7F800000));
    return hn::Mul(hn::And(value, exponent_bits), hn::Set(D(), scale));
  }

  V alpha_;
  V inverse_alpha_;
  V offset_;       // beta + alpha l2.
  V undefined_n_;  // The n that makes the denominator 0, or -1 if none does.
  V l1_;
};

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FTRL_MODEL_RULES_FTRL_PROXIMAL_INL_H_
