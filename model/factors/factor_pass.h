// Scoring and learning factors, in SIMD code that is chosen for the CPU at run
// time. Every choice gives the same bits.
//
//   const MarginSum pairs = pass.Score(row);
//   pass.Learn(residual, rows_learned);

#ifndef FTRL_MODEL_FACTORS_FACTOR_PASS_H_
#define FTRL_MODEL_FACTORS_FACTOR_PASS_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "io/base/buffer.h"
#include "io/rows/row_batch.h"
#include "model/factors/factors.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Pair weights take a step after every so many rows of a model's life, from the
// sum of their gradients. A step costs more than the rest of a row.
inline constexpr uint64_t kPairStepRows = 8;

// Rows, and where a model has their fields.
struct PlacedRows {
  const FactorRows& rows;
  const uint16_t* places;  // By the roster's number.
};

// The part of row `r`'s margin that comes from pairs.
MarginSum SumPairs(const Factors& factors, PlacedRows rows, size_t r,
                   Buffer<float>& scratch);

// One row, laid out by the places of its fields.
struct ArrangedRow {
  bool teaches_pairs;
  static constexpr size_t kWords = kMaxFactorFields / 64;

  // Of singles. Other places of its tiles have the spare slot, and the value 0.
  alignas(32) std::array<uint32_t, kMaxFactorFields> slots;
  alignas(32) std::array<float, kMaxFactorFields> values;
  std::span<const FactorFeature> rest;  // Those that are not singles.
  const uint16_t* places;
  // A bit for each field that it has, for each tile of those, and for each tile
  // of the rest.
  std::array<uint64_t, kWords> fields;
  uint64_t tiles;
  uint64_t rest_tiles;
  std::span<const FactorFeature> upcoming;  // To prefetch.
};

// One thread's work on consecutive rows, in blocks that no other thread uses.
class FactorPass {
 public:
  struct Share {
    size_t index = 0;
    size_t count = 1;
  };

  // It takes its `share` of the blocks. Its row 0 is row `first_row` of `rows`.
  // The references must outlive it.
  FactorPass(const LearningSettings& settings, Factors& factors, Share share,
             PlacedRows rows, size_t first_row, Buffer<float>& scratch);

  // Call these two for each row in turn. `number` counts the model's rows
  // before this one.
  MarginSum Score(size_t r, const Row& row);
  void Learn(float residual, uint64_t number);

  // What the kernels share.
  struct State {
    std::span<FactorBlock> blocks;
    PlacedRows rows;
    Buffer<float>& scratch;
    float rate;
    uint64_t seed;
    size_t first_block;
    ArrangedRow row;
  };

 private:
  const size_t first_row_;
  State state_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_FACTOR_PASS_H_
