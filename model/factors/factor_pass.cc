// For one block, with x over the row's norm and c the residual:
//
//   s_f = sum of x_i v_i over field f        t_f = sum over g != f of r_fg s_g
//   q_f = (|s_f|^2 - sum |x_i v_i|^2) / 2
//   pairs = sum over f of <s_f, t_f> / 2 + r_ff q_f
//
//   gradient of v_i  = c x_i (t_f + r_ff (s_f - x_i v_i))
//   gradient of r_fg = c <s_f, s_g>, or c q_f for r_ff
//
// Each operation is one correctly rounded float operation, and sums run in the
// order of the places. An absent field adds exact zeros, so a row's results do
// not depend on the model's other fields. Stored models depend on this order.

#include "model/factors/factor_pass.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "io/base/bytes.h"

#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/factors/factor_pass.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "model/factors/eight-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

using Features = std::span<const FactorFeature>;

constexpr float kPairRate = 0.3F;
constexpr float kDamping = 1e-4F;  // Added to the sums of squares.
constexpr float kDecay = 1e-4F;    // Times a vector, added to its gradient.
constexpr float kStartSize = 0.3F;
// These keep the state finite, and out of the slow denormal range.
constexpr float kLargestResidual = 1e6F;
constexpr float kLargestSquares = 1e38F;
constexpr float kSmallestSquares = 1e-30F;
constexpr float kSmallestValue = 1e-9F;
// In features. It must stay within a Buffer's slack.
constexpr size_t kVectorsAhead = 48;

HWY_INLINE void Prefetch(const FactorVector* vector) {
  __builtin_prefetch(vector);
  __builtin_prefetch(&vector->squares);
}

// What scoring a row in one block leaves for its update.
struct Desk {
  static size_t Size(size_t tiles) { return tiles * (3 * kEight + 1); }

  Desk(Eight* room, size_t tiles)
      : sums(room),
        columns(sums + tiles * kEight),
        pulls(columns + tiles * kEight),
        own_pairs(pulls + tiles * kEight) {}

  Eight* sums;       // s, by field.
  Eight* columns;    // The same, with each tile transposed.
  Eight* pulls;      // t, by field.
  Eight* own_pairs;  // q, by tile.
};

HWY_INLINE Eight* Aligned(float* room) {
  const size_t past = reinterpret_cast<uintptr_t>(room) % sizeof(Eight);
  return reinterpret_cast<Eight*>(room +
                                  (sizeof(Eight) - past) / sizeof(float));
}

HWY_INLINE Eight* RoomFor(size_t count, Buffer<float>& scratch) {
  scratch.Clear();
  return Aligned(scratch.Room((count + 1) * kEight));
}

HWY_INLINE void FindFields(Features row, const uint16_t* places, size_t tiles,
                           RowFields& fields) {
  constexpr size_t kWordBits = 64;
  fields.count = 0;
  fields.tiles = 0;
  for (size_t word = 0; word * kWordBits < tiles * kEight; ++word) {
    uint64_t present = 0;
    for (const FactorFeature& feature : row) {
      const size_t place = places[feature.field];
      present |= uint64_t{place / kWordBits == word} << place % kWordBits;
    }
    for (size_t k = 0; k < kWordBits / kEight; ++k)
      fields.tiles |= uint64_t{(present >> kEight * k & 0xFF) != 0}
                      << (word * kEight + k);
    size_t count = fields.count;
    for (; present != 0; present &= present - 1)
      fields.places[count++] =
          static_cast<uint16_t>(word * kWordBits + __builtin_ctzll(present));
    fields.count = count;
  }
  fields.has_lists = fields.count < row.size();
}

// Sets the sums; and with lists, the pulls to the sums of squares.
HWY_INLINE void Gather(const FactorVector* table, Features row,
                       const uint16_t* places, const RowFields& fields,
                       const Desk& desk) {
  for (uint64_t left = fields.tiles; left != 0; left &= left - 1) {
    const size_t first = kEight * __builtin_ctzll(left);
    Store(Tile{}, desk.sums + first);
    if (fields.has_lists) Store(Tile{}, desk.pulls + first);
  }
  for (const FactorFeature& feature : row) {
    Prefetch(table + (&feature)[kVectorsAhead].slot);
    const Eight term = Load(table[feature.slot].values) * feature.value;
    const size_t place = places[feature.field];
    if (fields.has_lists) {
      desk.sums[place] += term;
      desk.pulls[place] += term * term;
    } else {
      desk.sums[place] = term;
    }
  }
}

template <bool kToLearn>
HWY_INLINE MarginSum ScoreBlock(const FactorBlock& block, Features row,
                                const uint16_t* places, const RowFields& fields,
                                const Desk& desk) {
  Gather(block.vectors().data(), row, places, fields, desk);
  const PairWeights& pairs = block.pairs;
  float total = 0;
  for (uint64_t left = fields.tiles; left != 0; left &= left - 1) {
    const size_t tile = __builtin_ctzll(left);
    const size_t first = tile * kEight;
    const PairWeights::Line* const weights =
        &pairs.weights[pairs.LineOf(tile, 0)];
    // Lanes are fields here, and the index is the factor.
    Tile pulls = {};
    for (size_t i = 0; i < fields.count; ++i) {
      const size_t g = fields.places[i];
      const Eight weight = Load(weights[g].of);
      const auto* const sum = reinterpret_cast<const float*>(desk.sums + g);
      FTRL_EACH_OF_EIGHT(k) pulls[k] += weight * sum[k];
    }
    const Tile columns = Transposed(LoadTile(desk.sums + first));
    Eight terms = Dot(columns, pulls) * 0.5F;
    if (fields.has_lists) {
      Tile excess = Transposed(LoadTile(desk.pulls + first));
      FTRL_EACH_OF_EIGHT(k) excess[k] = columns[k] * columns[k] - excess[k];
      desk.own_pairs[tile] = Sum(excess) * 0.5F;
      terms += Load(weights[pairs.own_line()].of) * desk.own_pairs[tile];
    }
    FTRL_EACH_OF_EIGHT(k) total += terms[k];
    if constexpr (kToLearn) {
      Store(columns, desk.columns + first);
      Store(Transposed(pulls), desk.pulls + first);
    }
  }
  return ToTerm(total);
}

HWY_NOINLINE void StartVector(uint64_t seed, uint32_t slot, Eight& values) {
  for (size_t half = 0; half < 2; ++half) {
    uint64_t bits = MixBits(seed + uint64_t{2} * slot + half);
    for (size_t k = 0; k < kEight / 2; ++k, bits >>= 16) {
      values[kEight / 2 * half + k] =
          (static_cast<float>(static_cast<int16_t>(bits)) + 0.5F) *
          (kStartSize / 0x8000);
    }
  }
}

// The steps of up to eight vectors.
struct Steps {
  Tile gradients;
  Tile starts;
  Eight squares;
  std::array<FactorVector*, kEight> vectors;
};

HWY_INLINE void TakeSteps(const Steps& steps, size_t count, float rate) {
  Tile squared;
  FTRL_EACH_OF_EIGHT(k) squared[k] = steps.gradients[k] * steps.gradients[k];
  const Eight squares = AtMost(
      steps.squares +
          (Sum(Transposed(squared)) * (1.0F / kEight) + kSmallestSquares),
      kLargestSquares);
  const Eight rates = rate / SquareRoots(squares + kDamping);
  for (size_t k = 0; k < count; ++k) {
    FactorVector& vector = *steps.vectors[k];
    Store(ZeroIfBelow(steps.starts[k] - steps.gradients[k] * rates[k],
                      kSmallestValue),
          vector.values);
    vector.squares = squares[k];
  }
}

HWY_INLINE void LearnVectors(const FactorPass::State& state, size_t index,
                             Features row, float residual, const Desk& desk) {
  FactorBlock& block = state.blocks[index];
  FactorVector* const table = block.vectors().data();
  const PairWeights& pairs = block.pairs;
  const bool has_lists = state.fields.has_lists;
  const uint16_t* const places = state.rows.places;
  Steps steps = {};
  for (const FactorFeature *next = row.data(), *end = next + row.size();
       next != end;) {
    size_t count = 0;
    for (; count < kEight && next != end; ++count) {
      const uint32_t slot = next->slot;
      FactorVector& vector = table[slot];
      const Eight values = Load(vector.values);
      Eight gradient = {};
      do {
        const size_t f = places[next->field];
        Eight pull = desk.pulls[f];
        if (has_lists) {
          const float own =
              pairs.weights[pairs.LineOf(f / kEight, pairs.own_line())]
                  .of[f % kEight];
          pull += (desk.sums[f] - values * next->value) * own;
        }
        gradient += pull * (residual * next->value);
      } while (++next != end && next->slot == slot);
      steps.starts[count] = values;
      if (!vector.in_use()) [[unlikely]]
        StartVector(MixBits(state.seed + state.first_block + index), slot,
                    steps.starts[count]);
      steps.gradients[count] = gradient + steps.starts[count] * kDecay;
      steps.squares[count] = vector.squares;
      steps.vectors[count] = &vector;
    }
    TakeSteps(steps, count, state.rate);
  }
}

HWY_INLINE void AddPairGradients(PairWeights& pairs, const RowFields& fields,
                                 float residual, const Desk& desk) {
  size_t reach = 0;  // The fields up to the tile's last.
  for (uint64_t left = fields.tiles; left != 0; left &= left - 1) {
    const size_t tile = __builtin_ctzll(left);
    while (reach < fields.count && fields.places[reach] / kEight <= tile)
      ++reach;
    PairWeights::Line* const gradients =
        &pairs.gradients[pairs.LineOf(tile, 0)];
    const Tile columns = LoadTile(desk.columns + tile * kEight);
    for (size_t i = 0; i < reach; ++i) {
      const size_t g = fields.places[i];
      const auto* const sum = reinterpret_cast<const float*>(desk.sums + g);
      Tile products;
      FTRL_EACH_OF_EIGHT(k) products[k] = columns[k] * sum[k];
      Store(Load(gradients[g].of) + Sum(products) * residual, gradients[g].of);
    }
    if (fields.has_lists) {
      auto& own = gradients[pairs.own_line()].of;
      Store(Load(own) + desk.own_pairs[tile] * residual, own);
    }
    pairs.waiting[tile] |= fields.tiles;
  }
}

// Returns the new weights.
HWY_INLINE Eight StepLine(PairWeights& pairs, size_t line) {
  const Eight gradient = Load(pairs.gradients[line].of);
  const Eight squares = AtMost(
      Load(pairs.squares[line].of) + gradient * gradient, kLargestSquares);
  const Eight weights = Load(pairs.weights[line].of) -
                        gradient * kPairRate / SquareRoots(squares + kDamping);
  Store(Eight{}, pairs.gradients[line].of);
  Store(squares, pairs.squares[line].of);
  Store(weights, pairs.weights[line].of);
  return weights;
}

void StepPairs(PairWeights& pairs) {
  for (size_t tile = 0; tile < pairs.tiles(); ++tile) {
    const uint64_t waiting = std::exchange(pairs.waiting[tile], 0);
    if (waiting == 0) continue;
    // What has gathered there is |s|^2, which is no gradient.
    FTRL_EACH_OF_EIGHT(k)
    pairs.gradients[pairs.LineOf(tile, tile * kEight + k)].of[k] = 0;
    StepLine(pairs, pairs.LineOf(tile, pairs.own_line()));
    for (uint64_t left = waiting & ((uint64_t{2} << tile) - 1); left != 0;
         left &= left - 1) {
      const size_t other = __builtin_ctzll(left);
      Tile weights;
      FTRL_EACH_OF_EIGHT(k)
      weights[k] = StepLine(pairs, pairs.LineOf(tile, other * kEight + k));
      weights = Transposed(weights);
      FTRL_EACH_OF_EIGHT(k)
      Store(weights[k],
            pairs.weights[pairs.LineOf(other, tile * kEight + k)].of);
    }
  }
}

}  // namespace

MarginSum SumPairs(const Factors& factors, PlacedRows rows, size_t r,
                   Buffer<float>& scratch) {
  const Features row = rows.rows[r];
  if (r == 0) {
    for (const FactorBlock& block : factors.blocks) {
      for (const FactorFeature& feature :
           row.first(std::min(row.size(), kVectorsAhead)))
        Prefetch(&block.vectors()[feature.slot]);
    }
  }
  const size_t tiles = factors.blocks[0].pairs.tiles();
  RowFields fields;
  FindFields(row, rows.places, tiles, fields);
  const Desk desk(RoomFor(Desk::Size(tiles), scratch), tiles);
  MarginSum sum = 0;
  for (const FactorBlock& block : factors.blocks)
    sum += ScoreBlock<false>(block, row, rows.places, fields, desk);
  return sum;
}

MarginSum ScoreToLearn(FactorPass::State& state, size_t r) {
  const Features row = state.rows.rows[r];
  const size_t tiles = state.blocks[0].pairs.tiles();
  FindFields(row, state.rows.places, tiles, state.fields);
  Eight* room = RoomFor(state.blocks.size() * Desk::Size(tiles), state.scratch);
  MarginSum sum = 0;
  for (const FactorBlock& block : state.blocks) {
    sum += ScoreBlock<true>(block, row, state.rows.places, state.fields,
                            {room, tiles});
    room += Desk::Size(tiles);
  }
  return sum;
}

void LearnScored(FactorPass::State& state, size_t r, float residual,
                 bool ends_group) {
  residual = std::clamp(residual, -kLargestResidual, kLargestResidual);
  const size_t tiles = state.blocks[0].pairs.tiles();
  for (size_t index = 0; index < state.blocks.size(); ++index) {
    PairWeights& pairs = state.blocks[index].pairs;
    if (residual != 0) {
      const Desk desk(Aligned(state.scratch.data()) + index * Desk::Size(tiles),
                      tiles);
      LearnVectors(state, index, state.rows.rows[r], residual, desk);
      AddPairGradients(pairs, state.fields, residual, desk);
    }
    if (ends_group) StepPairs(pairs);
  }
}

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(SumPairs);
HWY_EXPORT(ScoreToLearn);
HWY_EXPORT(LearnScored);

MarginSum SumPairs(const Factors& factors, PlacedRows rows, size_t r,
                   Buffer<float>& scratch) {
  return HWY_DYNAMIC_DISPATCH(SumPairs)(factors, rows, r, scratch);
}

FactorPass::FactorPass(const LearningSettings& settings, Factors& factors,
                       Share share, PlacedRows rows, size_t first_row,
                       Buffer<float>& scratch)
    : first_row_(first_row),
      state_{{},
             rows,
             scratch,
             static_cast<float>(settings.factor_rate()),
             MixBits(settings.seed()),
             factors.blocks.size() * share.index / share.count,
             {}} {
  const size_t end = factors.blocks.size() * (share.index + 1) / share.count;
  state_.blocks = std::span(factors.blocks)
                      .subspan(state_.first_block, end - state_.first_block);
}

MarginSum FactorPass::Score(size_t r, const Row& row) {
  if (state_.blocks.empty() ||
      (state_.rows.rows.skips_unweighted && row.weight == 0))
    return 0;
  return HWY_DYNAMIC_DISPATCH(ScoreToLearn)(state_, first_row_ + r);
}

void FactorPass::Learn(size_t r, float residual, uint64_t number) {
  if (state_.blocks.empty()) return;
  HWY_DYNAMIC_DISPATCH(LearnScored)(state_, first_row_ + r, residual,
                                    (number + 1) % kPairStepRows == 0);
}

}  // namespace ftrl
#endif
