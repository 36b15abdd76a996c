// For one block, with e_i = x_i v_i, x over the row's norm, c the residual, and
// products taken lane by lane:
//
//   A_p = sum of a_pi e_i        B_p = sum of b_pi e_i
//   pairs = sum over p of <A_p, B_p> - sum over p and i of <a_pi e_i, b_pi e_i>
//
// With A'_pi = A_p - a_pi e_i and B'_pi = B_p - b_pi e_i, the gradients are:
//
//   of v_i:   c x_i (sum over p of a_pi B'_pi + b_pi A'_pi)
//   of a_pf:  c (sum of e_i B'_pi over field f), and likewise of b_pf
//
// Each operation is one correctly rounded float operation, and sums run in the
// order of the row's features. Stored models depend on this order.

#include "model/factors/factor_pass.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/factors/factor_pass.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "model/factors/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

using Scratch = FactorPass::Scratch;

constexpr float kFieldRate = 0.2F;
constexpr float kDamping = 1e-4F;  // Added to the sums of squares.
constexpr float kDecay = 1e-4F;    // Times a vector, added to its gradient.
// These keep the state finite, and out of the slow denormal range. A vector
// decays toward kRestingValue, not toward 0.
constexpr float kLargestResidual = 1e6F;
constexpr float kLargestSquares = 1e38F;
constexpr float kSmallestSquares = 1e-30F;
constexpr float kRestingValue = 1e-8F;
// What the resting value adds to a gradient whose first `kWidth` lanes are
// used.
template <size_t kWidth>
constexpr Line kDecayOffsets = [] {
  Line line = {};
  std::fill_n(line.lanes.begin(), kWidth, -kDecay * kRestingValue);
  return line;
}();
// Rows with fewer features do not update the field vectors. The features'
// vectors alone can fit such rows, and the field vectors would fall to 0 while
// those are still noise.
constexpr size_t kMinToTeachFields = 4;
// Field vectors take a step after this many rows have added to their gradients,
// because a step costs more than a row does.
constexpr uint64_t kRowsInFieldStep = 8;
// They are few, and every row has them, so they settle early. From this row on,
// only one row in kLateRowStride adds to their gradients.
constexpr uint64_t kFirstLateRow = uint64_t{1} << 19;
constexpr uint64_t kLateRowStride = 8;
// How many features ahead to prefetch.
constexpr size_t kVectorsAhead = 160;

// In this file, `kValued` is false for a row whose values are all 1. Its norm
// is then applied to the sums, which saves multiplying each vector.
template <bool kValued>
HWY_INLINE float ScaleOfSums(const FactorPass::State& state) {
  return kValued ? 1 : state.norm.scale * state.norm.scale;
}

// Sets the sums of kTerms terms of the rank from `first` on, and adds their
// pairs to `total`. Each feature is then looked up once for all of them.
template <bool kValued, size_t kTerms>
HWY_INLINE void ScoreTerms(const FactorPass::State& state,
                           const FactorBlock& block, size_t rank, size_t first,
                           FieldLines* sums, Eight& total) {
  const Line* const vectors = block.vectors();
  const float* const squares = block.squares();
  const uint16_t* const places = state.rows.places;
  const size_t ahead =
      std::min<size_t>(kVectorsAhead, state.rows.rows.features.end() -
                                          std::to_address(state.row.end()));
  const FieldLines* const weights = block.fields.weights.data() + first;
  std::array<Sixteen, kTerms> sum_a = {};
  std::array<Sixteen, kTerms> sum_b = {};
  std::array<Sixteen, kTerms> own = {};
  for (const FactorFeature& feature : state.row) {
    if (first == 0) {
      const uint32_t upcoming = (&feature)[ahead].slot;
      PrefetchEntry(vectors + upcoming);
      PrefetchEntry(squares + upcoming);
    }
    const FieldLines* const field = weights + places[feature.field] * rank;
    Sixteen e = Load(vectors[feature.slot]);
    if (kValued) e = e * Spread(feature.value * state.norm.scale);
    for (size_t p = 0; p < kTerms; ++p) {
      const Sixteen a = Load(field[p].a) * e;
      const Sixteen b = Load(field[p].b) * e;
      sum_a[p] = sum_a[p] + a;
      sum_b[p] = sum_b[p] + b;
      own[p] = own[p] + a * b;
    }
  }
  for (size_t p = 0; p < kTerms; ++p) {
    total += Folded(sum_a[p] * sum_b[p]) - Folded(own[p]);
    Store(sum_a[p], sums[first + p].a);
    Store(sum_b[p], sums[first + p].b);
  }
}

// Returns the pairs of the row in one block, and sets `sums`. `kRank` is the
// rank, or 0 if that is not known at compile time.
template <bool kValued, size_t kRank>
HWY_INLINE MarginSum ScoreBlock(const FactorPass::State& state,
                                const FactorBlock& block, FieldLines* sums) {
  // Each term takes three vectors of sums, which must stay in registers.
  constexpr size_t kAtOnce = HWY_MAX_BYTES >= sizeof(Line) ? 4 : 2;
  const size_t rank = kRank != 0 ? kRank : state.factors.shape.rank;
  Eight total = {};
  size_t p = 0;
  for (; p + kAtOnce <= rank; p += kAtOnce)
    ScoreTerms<kValued, kAtOnce>(state, block, rank, p, sums, total);
  for (; p < rank; ++p)
    ScoreTerms<kValued, 1>(state, block, rank, p, sums, total);
  return ToTerm(SumOfEight(total) * ScaleOfSums<kValued>(state));
}

// Writes the gradients of the row's distinct vectors in block `k` to the
// scratch space, and returns the number of those. With `kTeaches`, it also adds
// to the gradients of the fields, as `stride` such rows would.
template <bool kValued, bool kTeaches, size_t kRank>
HWY_NOINLINE size_t FindGradients(const FactorPass::State& state, size_t k,
                                  float residual, float stride) {
  FactorBlock& block = state.factors.blocks[k];
  const size_t rank = kRank != 0 ? kRank : state.factors.shape.rank;
  const float scale = state.norm.scale;
  residual *= ScaleOfSums<kValued>(state);
  const Sixteen decay_offsets = Load(state.factors.shape.Width(k) == kEight
                                         ? kDecayOffsets<kEight>
                                         : kDecayOffsets<kBlockFactors>);
  const FieldLines* const sums = &state.scratch.sums[k * rank];
  const Sixteen first_a = Load(sums->a);
  const Sixteen first_b = Load(sums->b);
  const uint16_t* const places = state.rows.places;
  const Line* const vectors = block.vectors();
  const FieldLines* const weights = block.fields.weights.data();
  FieldLines* const of_fields = block.fields.gradients.data();
  uint32_t* const slots = state.scratch.slots.data();
  Line* const gradients = state.scratch.gradients.data();
  Scratch::Group* const gradient_squares =
      state.scratch.gradient_squares.data();
  size_t count = 0;
  uint32_t last_slot = UINT32_MAX;
  for (const auto [slot, field, value] : state.row) {
    const size_t first = places[field] * rank;
    const Sixteen v = Load(vectors[slot]);
    const Sixteen e = kValued ? v * Spread(value * scale) : v;
    const Sixteen push = e * Spread(residual * stride);
    const auto add_term = [&](size_t p, Sixteen sum_a, Sixteen sum_b) HWY_ATTR {
      const Sixteen a = Load(weights[first + p].a);
      const Sixteen b = Load(weights[first + p].b);
      const Sixteen other_a = sum_a - a * e;
      const Sixteen other_b = sum_b - b * e;
      if (kTeaches) {
        FieldLines& of_field = of_fields[first + p];
        Store(Load(of_field.a) + push * other_b, of_field.a);
        Store(Load(of_field.b) + push * other_a, of_field.b);
      }
      return b * other_a + a * other_b;
    };
    Sixteen pull = add_term(0, first_a, first_b);
    for (size_t p = 1; p < rank; ++p)
      pull = pull + add_term(p, Load(sums[p].a), Load(sums[p].b));
    Sixteen gradient = decay_offsets + v * Spread(kDecay);
    if (slot == last_slot) [[unlikely]]
      gradient = Load(gradients[--count]);
    gradient =
        gradient + pull * Spread(kValued ? value * scale * residual : residual);
    Store(gradient, gradients[count]);
    Store(Folded(gradient * gradient), gradient_squares[count].lanes.data());
    slots[count++] = last_slot = slot;
  }
  return count;
}

template <bool kValued, bool kTeaches>
HWY_INLINE auto GradientFinder(size_t rank) {
  return rank == 1 ? FindGradients<kValued, kTeaches, 1>
                   : FindGradients<kValued, kTeaches, 0>;
}

// Takes an AdaGrad step for the `count` vectors that FindGradients listed.
HWY_INLINE void StepVectors(const FactorPass::State& state, size_t k,
                            size_t count) {
  FactorBlock& block = state.factors.blocks[k];
  const FactorShape& shape = state.factors.shape;
  const float share = shape.Width(k) == kEight ? 1.0F / 8 : 1.0F / 16;
  Line* const vectors = block.vectors();
  float* const table = block.squares();
  uint32_t* const slots = state.scratch.slots.data();
  const auto* const gradient_squares =
      reinterpret_cast<const Eight*>(state.scratch.gradient_squares.data());
  auto* const rates = reinterpret_cast<float*>(state.scratch.rates.data());
  auto* const squares = reinterpret_cast<float*>(state.scratch.squares.data());
  std::fill_n(slots + count, kEight, slots[0]);
  for (size_t i = 0; i < count; i += kEight) {
    const uint32_t* const at = slots + i;
    const Eight before = {table[at[0]], table[at[1]], table[at[2]],
                          table[at[3]], table[at[4]], table[at[5]],
                          table[at[6]], table[at[7]]};
    for (uint32_t fresh = ZeroLanes(before); fresh != 0; fresh &= fresh - 1) {
      const uint32_t slot = at[std::countr_zero(fresh)];
      vectors[slot] = shape.FirstVector(k, slot);
    }
    const Eight after = AtMost(
        before + (SumsOfEach(gradient_squares + i) * share + kSmallestSquares),
        kLargestSquares);
    Store(after, squares + i);
    Store(state.rate / SquareRoots(after + kDamping), rates + i);
  }
  const Line* const gradients = state.scratch.gradients.data();
  for (size_t i = 0; i < count; ++i) {
    const uint32_t slot = slots[i];
    const Sixteen v =
        Load(vectors[slot]) - Load(gradients[i]) * Spread(rates[i]);
    table[slot] = squares[i];
    Store(v, vectors[slot]);
  }
}

// Takes an AdaGrad step for every field vector, and clears the gradients.
void StepFields(FieldVectors& fields) {
  auto* const weights = reinterpret_cast<Line*>(fields.weights.data());
  auto* const squares = reinterpret_cast<Line*>(fields.squares.data());
  auto* const gradients = reinterpret_cast<Line*>(fields.gradients.data());
  for (size_t i = 0, size = 2 * fields.weights.size(); i < size; ++i) {
    const Sixteen gradient = Load(gradients[i]);
    const Sixteen sum =
        AtMost(Load(squares[i]) + gradient * gradient, kLargestSquares);
    Store(sum, squares[i]);
    Store(Load(weights[i]) - gradient * Spread(kFieldRate) /
                                 SquareRoots(sum + Spread(kDamping)),
          weights[i]);
    Store(Spread(0), gradients[i]);
  }
}

MarginSum ScoreToLearn(FactorPass::State& state, size_t r) {
  state.row = state.rows.rows[r];
  state.norm = state.rows.rows.norms[r];
  MarginSum sum = 0;
  for (size_t k = state.first_block; k < state.last_block; ++k) {
    const FactorBlock& block = state.factors.blocks[k];
    FieldLines* const sums = &state.scratch.sums[k * state.factors.shape.rank];
    sum += state.norm.has_values ? ScoreBlock<true, 0>(state, block, sums)
           : state.factors.shape.rank == 1
               ? ScoreBlock<false, 1>(state, block, sums)
               : ScoreBlock<false, 0>(state, block, sums);
  }
  return sum;
}

void LearnScored(FactorPass::State& state, float residual, uint64_t number) {
  residual = std::clamp(residual, -kLargestResidual, kLargestResidual);
  Scratch& scratch = state.scratch;
  if (const size_t size = state.row.size() + kEight;
      scratch.slots.size() < size) [[unlikely]] {
    scratch.gradients.resize(size);
    scratch.gradient_squares.resize(size);
    scratch.rates.resize(size / kEight);
    scratch.squares.resize(size / kEight);
    scratch.slots.resize(size);
  }
  const uint64_t stride = number < kFirstLateRow ? 1 : kLateRowStride;
  const bool teaches =
      (number & (stride - 1)) == 0 && state.row.size() >= kMinToTeachFields;
  const size_t rank = state.factors.shape.rank;
  const auto find_gradients = state.norm.has_values
                                  ? teaches ? GradientFinder<true, true>(rank)
                                            : GradientFinder<true, false>(rank)
                              : teaches ? GradientFinder<false, true>(rank)
                                        : GradientFinder<false, false>(rank);
  for (size_t k = state.first_block; k < state.last_block; ++k) {
    if (residual != 0)
      StepVectors(
          state, k,
          find_gradients(state, k, residual, static_cast<float>(stride)));
    if (((number + 1) & (kRowsInFieldStep * stride - 1)) == 0)
      StepFields(state.factors.blocks[k].fields);
  }
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(ScoreToLearn);
HWY_EXPORT(LearnScored);

FactorPass::FactorPass(const LearningSettings& settings, Factors& factors,
                       Share share, PlacedRows rows, size_t first_row,
                       Scratch& scratch)
    : first_row_(first_row),
      state_{factors,
             factors.blocks.size() * share.index / share.count,
             factors.blocks.size() * (share.index + 1) / share.count,
             rows,
             scratch,
             static_cast<float>(settings.factor_rate()),
             {},
             {}} {
  scratch.sums.resize(factors.blocks.size() * factors.shape.rank);
}

MarginSum FactorPass::Score(size_t r, const Row& row) {
  if (state_.first_block == state_.last_block ||
      (state_.rows.rows.skips_unweighted && row.weight == 0))
    return 0;
  return HWY_DYNAMIC_DISPATCH(ScoreToLearn)(state_, first_row_ + r);
}

void FactorPass::Learn(float residual, uint64_t number) {
  HWY_DYNAMIC_DISPATCH(LearnScored)(state_, residual, number);
}

}  // namespace ftrl
#endif
