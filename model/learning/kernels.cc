// The SIMD kernels of the default rule. Start reading at ScoreAndUpdate.

#include "model/learning/kernels.h"

#include <algorithm>

#include "model/learning/scalar_kernels.h"
#include "model/rules/settings.h"

// The kernels need a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/learning/kernels.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "model/learning/row_terms-inl.h"
#include "model/learning/slot_access-inl.h"
#include "model/rules/ftrl_proximal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

using OneFloat = hn::CappedTag<float, 1>;
using Rule = FtrlProximal<Floats>;

// How many features ahead to prefetch. This must stay within the padding at the
// end of a Buffer.
constexpr size_t kPrefetchDistance = 192;

// Prefetches upcoming slots.
template <size_t kBegin = 0, size_t kEnd = kLanes>
HWY_INLINE void Prefetch(const FtrlSlot* table, const uint32_t* slots) {
#pragma GCC unroll 16
  for (size_t k = kBegin; k != kEnd; ++k) {
    PrefetchEntry(table + slots[k + kPrefetchDistance]);
  }
}

// Like Prefetch, but only for the entries of `slots` at even (`parity` 0) or
// odd (1) positions in memory.
HWY_INLINE void PrefetchHalf(const FtrlSlot* table, const uint32_t* slots,
                             size_t parity) {
  slots += (reinterpret_cast<uintptr_t>(slots) / sizeof(uint32_t) + parity) % 2;
#pragma GCC unroll 8
  for (size_t k = 0; k < kLanes; k += 2) {
    PrefetchEntry(table + slots[k + kPrefetchDistance]);
  }
}

// A local copy of the model's bias, which is learned without penalties.
class Bias {
 public:
  explicit Bias(const Model& model)
      : rule_(WithoutPenalties(model.settings)),
        state_(BiasRule::MakeState(hn::Set(kOne, model.bias.z),
                                   hn::Set(kOne, model.bias.n))) {}

  HWY_INLINE float Weight() const { return hn::GetLane(rule_.Weight(state_)); }
  HWY_INLINE void Update(float weight, float residual, Dither dither) {
    state_ = rule_.Updated(state_, hn::Set(kOne, weight),
                           hn::Set(kOne, residual), dither);
  }
  FtrlSlot slot() const {
    return {hn::GetLane(state_.z), hn::GetLane(state_.n)};
  }

 private:
  using BiasRule = FtrlProximal<OneFloat>;
  static constexpr OneFloat kOne = {};

  BiasRule rule_;
  BiasRule::State state_;
};

// Returns the sum of a row's terms, and writes its weights to `weights`. Calls
// `visit` with the state of each vector of slots. In this file, `kValued` is
// false if all feature values are 1.
template <bool kValued, typename Visit>
HWY_INLINE MarginSum SumRow(const Rule& rule, const FtrlSlot* table,
                            RowView<kValued> row, float* weights,
                            const Visit& visit) {
  TermSum sum;
  for (size_t i = 0; i < row.size; i += kLanes) {
    Vector z;
    Vector n;
    LoadSlots(kFloats, table, row.slots + i, z, n);
    const Rule::State state = Rule::MakeState(z, n);
    const Vector w = rule.Weight(state);
    hn::StoreU(w, kFloats, weights + i);
    sum.Add(row.Times(w, i));
    visit(row.slots + i, i, state);
  }
  return sum.Total(row, weights);
}

// Updates a row's slots. `state_at(i)` returns the current state of the vector
// of slots that starts at feature i.
template <bool kValued, typename StateAt>
HWY_INLINE void UpdateRow(const Rule& rule, FtrlSlot* table,
                          RowView<kValued> row, const float* weights,
                          float residual, Dither dither,
                          const StateAt& state_at) {
  const Vector residuals = hn::Set(kFloats, residual);
  const auto updated = [&](const Rule::State& old, size_t i) HWY_ATTR {
    return rule.Updated(old, hn::LoadU(kFloats, weights + i),
                        kValued ? row.Times(residuals, i) : residuals, dither);
  };
  const size_t whole = row.size / kLanes * kLanes;
  // The lanes past the end of the row hold the next row's slots, which this row
  // may have too. Writing them back unchanged before any slot of this row is
  // stored avoids a branch.
  if (whole < row.size) {
    const Rule::State old = state_at(whole);
    const Rule::State state = updated(old, whole);
    const auto inside = hn::FirstN(kFloats, row.size - whole);
    StoreSlots(kFloats, hn::IfThenElse(inside, state.z, old.z),
               hn::IfThenElse(inside, state.n, old.n), row.slots + whole,
               table);
  }
  for (size_t i = 0; i < whole; i += kLanes) {
    const Rule::State state = updated(state_at(i), i);
    StoreSlots(kFloats, state.z, state.n, row.slots + i, table);
  }
}

// Stands in for LockStep::Part when one thread owns all the slots.
struct SingleThread {
  static bool leads() { return true; }
  void Post(MarginSum own) { sum = own; }
  MarginSum Collect() const { return sum; }

  MarginSum sum = 0;
};

// Stands in for FactorPass when the model has no factors.
struct NoFactors {
  static MarginSum Score(size_t /*r*/, const Row& /*row*/) { return 0; }
  static void Learn(float /*residual*/, uint64_t /*number*/) {}
};

// The loop that default runs spend their time in. It scores each row, and then
// updates the row's slots with the rule in model/rules/ftrl_proximal-inl.h.
template <bool kValued, typename Part, typename Pass>
void ScoreAndUpdate(const Row* rows, const SlotRows& features, RowRange range,
                    Part& part, Pass& factors, Model& model, Margin* margins,
                    Buffer<float>& scratch) {
  const Rule rule(model.settings);
  Bias bias(model);
  FtrlSlot* const table = model.slots();
  const uint64_t seed = MixBits(model.settings.seed());
  uint64_t number = model.rows_learned;
  size_t longest = 0;
  for (size_t r = range.begin; r < range.end; ++r) {
    longest = std::max<size_t>(longest,
                               features.offsets[r + 1] - features.offsets[r]);
  }
  // `scratch` holds one row's weights and then its states, aligned to a cache
  // line, so that the update need not load the slots again.
  const size_t stride = hwy::RoundUpTo(longest, 16);
  float* weights = scratch.Room(4 * stride + 16);
  weights += (64 - reinterpret_cast<uintptr_t>(weights) % 64) / sizeof(float);
  float* const states = weights + stride;
  const auto save_state = [&](const uint32_t* slots, size_t i,
                              const Rule::State& state) HWY_ATTR {
    Prefetch<0, kLanes / 2>(table, slots);
    hn::Store(state.z, kFloats, states + 3 * i);
    hn::Store(state.n, kFloats, states + 3 * i + kLanes);
    hn::Store(state.sqrt_n, kFloats, states + 3 * i + 2 * kLanes);
  };
  const auto saved_state = [&](size_t i) HWY_ATTR {
    return Rule::State{hn::Load(kFloats, states + 3 * i),
                       hn::Load(kFloats, states + 3 * i + kLanes),
                       hn::Load(kFloats, states + 3 * i + 2 * kLanes)};
  };
  for (size_t r = range.begin; r < range.end; ++r, ++number) {
    const RowView<kValued> row(features, r);
    const float bias_weight = bias.Weight();
    const MarginSum offset = OffsetOf(bias_weight, rows[r].base_margin);
    const MarginSum terms = SumRow(rule, table, row, weights, save_state);
    part.Post(terms + factors.Score(r, rows[r]));
    const Margin margin = MarginOf(part.Collect(), offset);
    if (part.leads()) margins[r] = margin;
    const float residual = Residual(margin, rows[r].label, rows[r].weight);

    if (residual != 0) {
      const Dither dither(number, seed);
      UpdateRow(rule, table, row, weights, residual, dither,
                [&](size_t i) HWY_ATTR {
                  // The second half is prefetched here, so that memory is never
                  // idle.
                  Prefetch<kLanes / 2, kLanes>(table, row.slots + i);
                  return saved_state(i);
                });
      bias.Update(bias_weight, residual, dither);
    }
    // The factors go last, so that their work hides the update's latency.
    factors.Learn(residual, number);
  }
  // All threads have computed the same bias, so only one stores it.
  if (!part.leads()) return;
  model.bias = bias.slot();
  model.rows_learned = number;
}

// Calls the instantiation of ScoreAndUpdate that fits the arguments.
void LearnRows(const Row* rows, const SlotRows& features, RowRange range,
               Model& model, Margin* margins, Buffer<float>& scratch,
               FactorPass* factors, LockStep::Part* step) {
  const auto run = [&]<typename Part, typename Pass>(Part& part,
                                                     Pass& pass) HWY_ATTR {
    (features.values.empty()
         ? ScoreAndUpdate<false, Part, Pass>
         : ScoreAndUpdate<true, Part, Pass>)(rows, features, range, part, pass,
                                             model, margins, scratch);
  };
  SingleThread single;
  NoFactors none;
  if (step == nullptr) {
    factors == nullptr ? run(single, none) : run(single, *factors);
  } else {
    factors == nullptr ? run(*step, none) : run(*step, *factors);
  }
}

template <bool kValued>
void SumRowsImpl(const Model& model, const SlotRows& features, RowRange range,
                 Prefetched prefetched, MarginSum* sums,
                 Buffer<float>& weights) {
  const Rule rule(model.settings);
  const FtrlSlot* const table = model.slots();
  weights.Clear();
  float* out = weights.Room(features.offsets[range.end] -
                            features.offsets[range.begin] + kLanes);
  for (size_t r = range.begin; r < range.end; ++r) {
    const RowView<kValued> row(features, r);
    *sums++ =
        SumRow(rule, table, row, out,
               [&](const uint32_t* slots, size_t, const Rule::State&) HWY_ATTR {
                 prefetched == Prefetched::kHalf ? PrefetchHalf(table, slots, 1)
                                                 : Prefetch(table, slots);
               });
    out += row.size;
  }
  weights.Keep(out - weights.data());
}

template <bool kValued>
void UpdateRowsImpl(const ScoredRows& rows, bool with_bias,
                    std::span<const uint32_t> upcoming, Model& model) {
  const Rule rule(model.settings);
  FtrlSlot* const table = model.slots();
  const uint64_t seed = MixBits(model.settings.seed());
  for (size_t r = 0; r < rows.residuals.size(); ++r) {
    if (rows.residuals[r] == 0) continue;
    const RowView<kValued> row(rows.features, r);
    const size_t first = rows.features.offsets[r];
    UpdateRow(rule, table, row, &rows.weights[first], rows.residuals[r],
              Dither(rows.first_row + r, seed), [&](size_t i) HWY_ATTR {
                if (first + i < upcoming.size()) {
                  PrefetchHalf(table, &upcoming[first + i], 0);
                }
                Vector z;
                Vector n;
                LoadSlots(kFloats, table, row.slots + i, z, n);
                return Rule::MakeState(z, n);
              });
  }
  if (!with_bias) return;
  Bias bias(model);
  for (size_t r = 0; r < rows.residuals.size(); ++r) {
    if (rows.residuals[r] == 0) continue;
    bias.Update(rows.bias_weight, rows.residuals[r],
                Dither(rows.first_row + r, seed));
  }
  model.bias = bias.slot();
}

void SumRows(const Model& model, const SlotRows& features, RowRange range,
             Prefetched prefetched, MarginSum* sums, Buffer<float>& weights) {
  (features.values.empty()
       ? SumRowsImpl<false>
       : SumRowsImpl<true>)(model, features, range, prefetched, sums, weights);
}

void UpdateRows(const ScoredRows& rows, bool with_bias,
                std::span<const uint32_t> upcoming, Model& model) {
  (rows.features.values.empty()
       ? UpdateRowsImpl<false>
       : UpdateRowsImpl<true>)(rows, with_bias, upcoming, model);
}

float BiasWeight(const Model& model) { return Bias(model).Weight(); }

float SlotWeight(const Model& model, uint64_t slot) {
  const FtrlProximal<OneFloat> rule(model.settings);
  const FtrlSlot state = model.slots()[slot];
  return hn::GetLane(rule.Weight(FtrlProximal<OneFloat>::MakeState(
      hn::Set(OneFloat(), state.z), hn::Set(OneFloat(), state.n))));
}

int64_t Target() { return HWY_TARGET; }

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(LearnRows);
HWY_EXPORT(SumRows);
HWY_EXPORT(UpdateRows);
HWY_EXPORT(BiasWeight);
HWY_EXPORT(SlotWeight);
HWY_EXPORT(Target);

void LearnRows(const Row* rows, const SlotRows& features, RowRange range,
               Model& model, Margin* margins, Buffer<float>& scratch,
               FactorPass* factors, LockStep::Part* step) {
  if (!IsDefaultRule(model.settings))
    return scalar::LearnRows(rows, features, range, model, margins, scratch);
  HWY_DYNAMIC_DISPATCH(LearnRows)(rows, features, range, model, margins,
                                  scratch, factors, step);
}

void SumRows(const Model& model, uint64_t rows_applied,
             const SlotRows& features, RowRange range, Prefetched prefetched,
             MarginSum* sums, Buffer<float>& weights) {
  if (!IsDefaultRule(model.settings))
    return scalar::SumRows(model, rows_applied, features, range, sums, weights);
  HWY_DYNAMIC_DISPATCH(SumRows)(model, features, range, prefetched, sums,
                                weights);
}

float BiasWeight(const Model& model, uint64_t rows_applied) {
  if (!IsDefaultRule(model.settings))
    return scalar::BiasWeight(model, rows_applied);
  return HWY_DYNAMIC_DISPATCH(BiasWeight)(model);
}

float SlotWeight(const Model& model, uint64_t slot) {
  if (!IsDefaultRule(model.settings)) return scalar::SlotWeight(model, slot);
  return HWY_DYNAMIC_DISPATCH(SlotWeight)(model, slot);
}

void UpdateRows(const ScoredRows& rows, bool with_bias,
                std::span<const uint32_t> upcoming, Model& model) {
  if (!IsDefaultRule(model.settings))
    return scalar::UpdateRows(rows, with_bias, model);
  HWY_DYNAMIC_DISPATCH(UpdateRows)(rows, with_bias, upcoming, model);
}

std::string SimdTargetName() {
  const int64_t target = HWY_DYNAMIC_DISPATCH(Target)();
  return target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target);
}

}  // namespace ftrl
#endif
