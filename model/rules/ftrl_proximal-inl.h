// Per-coordinate FTRL-Proximal: Algorithm 1 of McMahan et al., "Ad Click
// Prediction: a View from the Trenches" (KDD 2013). For a gradient g:
//
//   w  = (clamp(z, -l1, l1) - z) alpha / (sqrt(n) + beta + alpha l2)
//   n' = n + g^2
//   z' = z + g - w (sqrt(n') - sqrt(n)) / alpha
//
// Each operation is one correctly rounded float operation, never fused, so all
// targets agree. Stored models depend on their order.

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

template <class D>
class FtrlProximal {
 public:
  using V = hn::Vec<D>;

  struct State {
    V z;
    V n;
    V sqrt_n;  // Of n.
  };

  explicit FtrlProximal(const LearningSettings& s)
      : alpha_(Broadcast(s.alpha())),
        inverse_alpha_(Broadcast(1 / s.alpha())),
        offset_(Broadcast(s.beta() + s.alpha() * s.l2())),
        l1_(Broadcast(s.l1())) {}

  HWY_INLINE static State MakeState(V z, V n) { return {z, n, hn::Sqrt(n)}; }

  HWY_INLINE V Weight(const State& s) const {
    const V shrunk = hn::Sub(hn::Min(hn::Max(s.z, hn::Neg(l1_)), l1_), s.z);
    const V denominator = hn::Add(s.sqrt_n, offset_);
    return hn::IfThenZeroElse(hn::Eq(denominator, hn::Zero(D())),
                              hn::Div(hn::Mul(shrunk, alpha_), denominator));
  }

  // `w` is the weight that scored the row.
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

  HWY_INLINE static V Noise(V value, float scale) {
    const V exponent_bits =
        hn::BitCast(D(), hn::Set(hn::RebindToUnsigned<D>(), 0x7F800000));
    return hn::Mul(hn::And(value, exponent_bits), hn::Set(D(), scale));
  }

  V alpha_;
  V inverse_alpha_;
  V offset_;
  V l1_;
};

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FTRL_MODEL_RULES_FTRL_PROXIMAL_INL_H_
