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
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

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
// Rows with fewer features do not update the pair weights. The vectors alone
// can fit such rows, and the pair weights would fall to 0 while the vectors are
// still noise.
constexpr size_t kMinToTeachPairs = 4;
constexpr size_t kWordBits = 64;

HWY_INLINE void Prefetch(const FactorVector* table, Features features) {
  for (const FactorFeature& feature : features) {
    __builtin_prefetch(&table[feature.slot]);
    __builtin_prefetch(&table[feature.slot].squares);
  }
}

// The intermediate results that scoring a row in one block keeps for its
// update. Columns are transposed tiles: their lanes are the fields, and their
// index is the factor.
struct ThreadBuffers {
  static size_t Size(size_t tiles) { return tiles * (5 * kEight + 1); }

  ThreadBuffers(Eight* room, size_t tiles)
      : sums(room),
        sum_columns(sums + tiles * kEight),
        vector_columns(sum_columns + tiles * kEight),
        pull_columns(vector_columns + tiles * kEight),
        pulls(pull_columns + tiles * kEight),
        own_pairs(pulls + tiles * kEight) {}

  Eight* sums;  // s, by field.
  Eight* sum_columns;
  Eight* vector_columns;  // v of the singles.
  Eight* pull_columns;    // t.
  // These two are valid only in the row's `rest_tiles`.
  Eight* pulls;      // t, by field; until then, the sums of (x v)^2.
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

HWY_INLINE size_t LowestOf(uint64_t bits) { return __builtin_ctzll(bits); }

HWY_INLINE void Arrange(PlacedRows rows, size_t r, const FactorBlock& block,
                        ArrangedRow& row) {
  const Features all = rows.rows[r];
  const size_t singles = rows.rows.singles[r];
  const uint16_t* const places = rows.places;
  row.rest = all.subspan(singles);
  row.teaches_pairs = all.size() >= kMinToTeachPairs;
  row.places = places;
  row.upcoming = r + 1 < rows.rows.ends.size() ? rows.rows[r + 1] : Features();

  uint64_t tiles = 0;
  for (size_t word = 0; word * kEight < block.pairs.tiles(); ++word) {
    uint64_t fields = 0;
    for (const FactorFeature& feature : all) {
      const size_t place = places[feature.field];
      fields |= uint64_t{place / kWordBits == word} << place % kWordBits;
    }
    row.fields[word] = fields;
    FTRL_EACH_OF_EIGHT(k)
    tiles |= uint64_t{(fields >> kEight * k & 0xFF) != 0}
             << (word * kEight + k);
  }
  row.tiles = tiles;
  row.rest_tiles = 0;
  for (const FactorFeature& feature : row.rest)
    row.rest_tiles |= uint64_t{1} << places[feature.field] / kEight;

  const auto spare = static_cast<uint32_t>(block.vectors().size());
  for (; tiles != 0; tiles &= tiles - 1) {
    std::fill_n(&row.slots[kEight * LowestOf(tiles)], kEight, spare);
    std::fill_n(&row.values[kEight * LowestOf(tiles)], kEight, 0.0F);
  }
  // Loads first, then stores. The last group repeats its last feature.
  for (size_t i = 0; i < singles; i += kEight) {
    std::array<size_t, kEight> at;
    FTRL_EACH_OF_EIGHT(k)
    at[k] = places[all[std::min(i + k, singles - 1)].field];
    FTRL_EACH_OF_EIGHT(k) {
      const FactorFeature& feature = all[std::min(i + k, singles - 1)];
      row.slots[at[k]] = feature.slot;
      row.values[at[k]] = feature.value;
    }
  }
}

// Fills in `sums`, `sum_columns` and `own_pairs`, and with kToLearn also
// `vector_columns`.
template <bool kToLearn>
HWY_INLINE void Gather(const FactorVector* table, const ArrangedRow& row,
                       const ThreadBuffers& desk) {
  for (uint64_t left = row.tiles; left != 0; left &= left - 1) {
    const size_t first = kEight * LowestOf(left);
    Tile vectors;
    FTRL_EACH_OF_EIGHT(k) vectors[k] = Load(table[row.slots[first + k]].values);
    FTRL_EACH_OF_EIGHT(k)
    desk.sums[first + k] = vectors[k] * row.values[first + k];
    vectors = Transposed(vectors);
    if constexpr (kToLearn) Store(vectors, desk.vector_columns + first);
    const Eight values = *reinterpret_cast<const Eight*>(&row.values[first]);
    FTRL_EACH_OF_EIGHT(k) desk.sum_columns[first + k] = vectors[k] * values;
  }
  for (uint64_t left = row.rest_tiles; left != 0; left &= left - 1) {
    const size_t first = kEight * LowestOf(left);
    FTRL_EACH_OF_EIGHT(k)
    desk.pulls[first + k] = desk.sums[first + k] * desk.sums[first + k];
  }
  for (const FactorFeature& feature : row.rest) {
    const Eight term = Load(table[feature.slot].values) * feature.value;
    const size_t f = row.places[feature.field];
    desk.sums[f] += term;
    desk.pulls[f] += term * term;
  }
  for (uint64_t left = row.rest_tiles; left != 0; left &= left - 1) {
    const size_t first = kEight * LowestOf(left);
    Store(Transposed(LoadTile(desk.sums + first)), desk.sum_columns + first);
    Tile excess;
    FTRL_EACH_OF_EIGHT(k)
    excess[k] =
        desk.sums[first + k] * desk.sums[first + k] - desk.pulls[first + k];
    desk.own_pairs[first / kEight] = Sum(Transposed(excess)) * 0.5F;
  }
}

template <bool kToLearn>
HWY_INLINE MarginSum ScoreBlock(const FactorBlock& block,
                                const ArrangedRow& row,
                                const ThreadBuffers& desk) {
  Gather<kToLearn>(block.vectors().data(), row, desk);
  const PairWeights& pairs = block.pairs;
  Features upcoming = row.upcoming;
  float total = 0;
  for (uint64_t left = row.tiles; left != 0; left &= left - 1) {
    // Prefetch a few vectors at a time, so that the prefetches do not stall.
    const size_t fetched = left == (left & -left)
                               ? upcoming.size()
                               : std::min(upcoming.size(), kEight);
    Prefetch(block.vectors().data(), upcoming.first(fetched));
    upcoming = upcoming.subspan(fetched);

    const size_t tile = LowestOf(left);
    const size_t first = tile * kEight;
    const PairWeights::Line* const weights =
        &pairs.weights[pairs.LineOf(tile, 0)];
    Tile pulls = {};
    for (size_t base = 0; base < pairs.own_line(); base += kWordBits) {
      for (uint64_t fields = row.fields[base / kWordBits]; fields != 0;
           fields &= fields - 1) {
        const size_t g = base + LowestOf(fields);
        const Eight weight = Load(weights[g].of);
        const auto* const sum = reinterpret_cast<const float*>(desk.sums + g);
        FTRL_EACH_OF_EIGHT(k) pulls[k] += weight * sum[k];
      }
    }
    if constexpr (kToLearn) Store(pulls, desk.pull_columns + first);
    Eight terms = Dot(LoadTile(desk.sum_columns + first), pulls) * 0.5F;
    if ((row.rest_tiles >> tile & 1) != 0)
      terms += Load(weights[pairs.own_line()].of) * desk.own_pairs[tile];
    FTRL_EACH_OF_EIGHT(k) total += terms[k];
  }
  return ToTerm(total);
}

// The parameters for updating the vectors of one block.
struct VectorRule {
  FactorVector* table;
  uint64_t seed;
  float rate;
};

// Gives pseudo-random initial values to the vectors that are not yet in use.
HWY_NOINLINE void StartVectors(const VectorRule& rule, const uint32_t* slots,
                               Eight* columns) {
  for (size_t lane = 0; lane < kEight; ++lane) {
    if (rule.table[slots[lane]].in_use()) continue;
    for (size_t half = 0; half < 2; ++half) {
      uint64_t bits = MixBits(rule.seed + uint64_t{2} * slots[lane] + half);
      for (size_t k = 0; k < kEight / 2; ++k, bits >>= 16) {
        columns[kEight / 2 * half + k][lane] =
            (static_cast<float>(static_cast<int16_t>(bits)) + 0.5F) *
            (kStartSize / 0x8000);
      }
    }
  }
}

// Updates the vectors in eight slots, whose values are `columns`. Their
// gradients are `pulls`, in columns too, times `scales`.
HWY_INLINE void StepVectors(const VectorRule& rule, const uint32_t* slots,
                            Eight* columns, const Eight* pulls, Eight scales) {
  std::array<FactorVector*, kEight> vectors;
  Eight squares;
  FTRL_EACH_OF_EIGHT(k) vectors[k] = rule.table + slots[k];
  FTRL_EACH_OF_EIGHT(k) squares[k] = vectors[k]->squares;
  if (HasZero(squares)) StartVectors(rule, slots, columns);
  Tile gradients;
  FTRL_EACH_OF_EIGHT(k) gradients[k] = pulls[k] * scales + columns[k] * kDecay;
  squares = AtMost(squares + (Dot(gradients, gradients) * (1.0F / kEight) +
                              kSmallestSquares),
                   kLargestSquares);
  const Eight rates = rule.rate / SquareRoots(squares + kDamping);
  Tile values;
  FTRL_EACH_OF_EIGHT(k)
  values[k] = ZeroIfBelow(columns[k] - gradients[k] * rates, kSmallestValue);
  values = Transposed(values);
  FTRL_EACH_OF_EIGHT(k) {
    Store(values[k], vectors[k]->values);
    vectors[k]->squares = squares[k];
  }
}

// Updates the vectors of `row.rest`. Features that share a slot sum their
// gradients.
HWY_INLINE void LearnRest(const VectorRule& rule, const FactorBlock& block,
                          const ArrangedRow& row, float residual,
                          const ThreadBuffers& desk) {
  for (uint64_t left = row.rest_tiles; left != 0; left &= left - 1) {
    const size_t first = kEight * LowestOf(left);
    Store(Transposed(LoadTile(desk.pull_columns + first)), desk.pulls + first);
  }
  const PairWeights& pairs = block.pairs;
  const auto spare = static_cast<uint32_t>(block.vectors().size());
  for (auto next = row.rest.begin(), end = row.rest.end(); next != end;) {
    std::array<uint32_t, kEight> slots;
    Tile vectors;
    Tile gradients;
    for (size_t k = 0; k < kEight; ++k) {
      const uint32_t slot = slots[k] = next == end ? spare : next->slot;
      const Eight values = vectors[k] = Load(rule.table[slot].values);
      Eight gradient = {};
      for (; next != end && next->slot == slot; ++next) {
        const size_t f = row.places[next->field];
        const float own =
            pairs.weights[pairs.LineOf(f / kEight, pairs.own_line())]
                .of[f % kEight];
        gradient +=
            (desk.pulls[f] + (desk.sums[f] - values * next->value) * own) *
            (next->value * residual);
      }
      gradients[k] = gradient;
    }
    vectors = Transposed(vectors);
    gradients = Transposed(gradients);
    StepVectors(rule, slots.data(), vectors.lines, gradients.lines,
                Eight{} + 1);
  }
}

HWY_INLINE void AddPairGradients(PairWeights& pairs, size_t tile,
                                 const ArrangedRow& row, float residual,
                                 const ThreadBuffers& desk) {
  PairWeights::Line* const gradients = &pairs.gradients[pairs.LineOf(tile, 0)];
  const Tile columns = LoadTile(desk.sum_columns + tile * kEight);
  const size_t end = (tile + 1) * kEight;
  for (size_t base = 0; base < end; base += kWordBits) {
    const uint64_t reach =
        ~uint64_t{0} >> (kWordBits - std::min(end - base, kWordBits));
    for (uint64_t fields = row.fields[base / kWordBits] & reach; fields != 0;
         fields &= fields - 1) {
      const size_t g = base + LowestOf(fields);
      const auto* const sum = reinterpret_cast<const float*>(desk.sums + g);
      Tile products;
      FTRL_EACH_OF_EIGHT(k) products[k] = columns[k] * sum[k];
      Store(Load(gradients[g].of) + Sum(products) * residual, gradients[g].of);
    }
  }
  if ((row.rest_tiles >> tile & 1) != 0) {
    auto& own = gradients[pairs.own_line()].of;
    Store(Load(own) + desk.own_pairs[tile] * residual, own);
  }
  pairs.waiting[tile] |= row.tiles;
}

HWY_INLINE void LearnBlock(const VectorRule& rule, FactorBlock& block,
                           const ArrangedRow& row, float residual,
                           const ThreadBuffers& desk) {
  for (uint64_t left = row.tiles; left != 0; left &= left - 1) {
    const size_t first = kEight * LowestOf(left);
    const Eight values = *reinterpret_cast<const Eight*>(&row.values[first]);
    StepVectors(rule, &row.slots[first], desk.vector_columns + first,
                desk.pull_columns + first, values * residual);
    if (row.teaches_pairs)
      AddPairGradients(block.pairs, first / kEight, row, residual, desk);
  }
  if (!row.rest.empty()) LearnRest(rule, block, row, residual, desk);
}

// Applies the accumulated gradients of one line, and returns its new weights.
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
    // The diagonal has accumulated |s|^2, which is not a gradient.
    FTRL_EACH_OF_EIGHT(k)
    pairs.gradients[pairs.LineOf(tile, tile * kEight + k)].of[k] = 0;
    StepLine(pairs, pairs.LineOf(tile, pairs.own_line()));
    for (uint64_t left = waiting & ((uint64_t{2} << tile) - 1); left != 0;
         left &= left - 1) {
      const size_t other = LowestOf(left);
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
  if (r == 0) {
    for (const FactorBlock& block : factors.blocks)
      Prefetch(block.vectors().data(), rows.rows[0]);
  }
  ArrangedRow row;
  Arrange(rows, r, factors.blocks[0], row);
  const size_t tiles = factors.blocks[0].pairs.tiles();
  const ThreadBuffers desk(RoomFor(ThreadBuffers::Size(tiles), scratch), tiles);
  MarginSum sum = 0;
  for (const FactorBlock& block : factors.blocks)
    sum += ScoreBlock<false>(block, row, desk);
  return sum;
}

MarginSum ScoreToLearn(FactorPass::State& state, size_t r) {
  Arrange(state.rows, r, state.blocks[0], state.row);
  const size_t tiles = state.blocks[0].pairs.tiles();
  Eight* room =
      RoomFor(state.blocks.size() * ThreadBuffers::Size(tiles), state.scratch);
  MarginSum sum = 0;
  for (const FactorBlock& block : state.blocks) {
    sum += ScoreBlock<true>(block, state.row, {room, tiles});
    room += ThreadBuffers::Size(tiles);
  }
  return sum;
}

void LearnScored(FactorPass::State& state, float residual, bool ends_group) {
  residual = std::clamp(residual, -kLargestResidual, kLargestResidual);
  const size_t tiles = state.blocks[0].pairs.tiles();
  for (size_t k = 0; k < state.blocks.size(); ++k) {
    FactorBlock& block = state.blocks[k];
    if (residual != 0) {
      LearnBlock(
          {block.vectors().data(), MixBits(state.seed + state.first_block + k),
           state.rate},
          block, state.row, residual,
          {Aligned(state.scratch.data()) + k * ThreadBuffers::Size(tiles),
           tiles});
    }
    if (ends_group) StepPairs(block.pairs);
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

void FactorPass::Learn(float residual, uint64_t number) {
  if (state_.blocks.empty()) return;
  HWY_DYNAMIC_DISPATCH(LearnScored)(state_, residual,
                                    (number + 1) % kPairStepRows == 0);
}

}  // namespace ftrl
#endif
