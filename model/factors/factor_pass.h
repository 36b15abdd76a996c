// Scoring and learning factors, in SIMD code that is chosen for the CPU at run
// time. Every choice gives the same bits.
//
//   const MarginSum pairs = pass.Score(row);
//   pass.Learn(row, residual, rows_learned);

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

// The fields that a row has, and the tiles that they lie in.
struct RowFields {
  std::array<uint16_t, kMaxFactorFields> places;  // Rising.
  size_t count;
  uint64_t tiles;  // A bit for each.
  bool has_lists;  // Some field has several features.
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
  void Learn(size_t r, float residual, uint64_t number);

  // What the kernels share.
  struct State {
    std::span<FactorBlock> blocks;
    PlacedRows rows;
    Buffer<float>& scratch;
    float rate;
    uint64_t seed;
    size_t first_block;
    RowFields fields;
  };

 private:
  const size_t first_row_;
  State state_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_FACTOR_PASS_H_
