// The kernels that score and learn factors. The SIMD code is chosen for the CPU
// at run time, and every choice gives identical results.
//
//   const MarginSum pairs = pass.Score(r, row);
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

// Pair weights are updated once per this many rows of a model's life, from the
// sum of their gradients, because the update costs more than the rest of a row.
inline constexpr uint64_t kPairStepRows = 8;

// Rows, together with the places of their fields in a model.
struct PlacedRows {
  const FactorRows& rows;
  const uint16_t* places;  // Indexed by the field registry's numbers.
};

// Returns the part of row `r`'s margin that comes from pairs. `factors` must
// not be empty.
MarginSum SumPairs(const Factors& factors, PlacedRows rows, size_t r,
                   Buffer<float>& scratch);

// One row, laid out by the places of its fields.
struct ArrangedRow {
  bool teaches_pairs;
  static constexpr size_t kWords = kMaxFactorFields / 64;

  // The slots and values of the singles. The other places in the row's tiles
  // have the spare slot and the value 0.
  alignas(32) std::array<uint32_t, kMaxFactorFields> slots;
  alignas(32) std::array<float, kMaxFactorFields> values;
  std::span<const FactorFeature> rest;  // The features that are not singles.
  const uint16_t* places;
  // Bit sets of the row's fields, of the tiles that contain them, and of the
  // tiles that contain the fields of `rest`.
  std::array<uint64_t, kWords> fields;
  uint64_t tiles;
  uint64_t rest_tiles;
  std::span<const FactorFeature> upcoming;  // The next row, to prefetch.
};

// Scores and learns consecutive rows on one thread, in blocks of factors that
// no other thread uses.
class FactorPass {
 public:
  struct Share {
    size_t index = 0;
    size_t count = 1;
  };

  // The pass works on its `share` of the blocks. Its row 0 is row `first_row`
  // of `rows`. `factors`, `rows` and `scratch` must outlive it.
  FactorPass(const LearningSettings& settings, Factors& factors, Share share,
             PlacedRows rows, size_t first_row, Buffer<float>& scratch);

  // Call Score and then Learn for each row in turn. `number` is how many rows
  // the model learned before this one.
  MarginSum Score(size_t r, const Row& row);
  void Learn(float residual, uint64_t number);

  // The state that is passed to the SIMD kernels.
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
