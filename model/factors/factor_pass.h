// The kernel that learns factors. The SIMD code is chosen for the CPU at run
// time, and every choice gives identical results.
//
//   const MarginSum pairs = pass.Score(r, row);
//   pass.Learn(residual, rows_learned);

#ifndef FTRL_MODEL_FACTORS_FACTOR_PASS_H_
#define FTRL_MODEL_FACTORS_FACTOR_PASS_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "io/rows/row_batch.h"
#include "model/factors/factors.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Scores and learns consecutive rows on one thread, in blocks of factors that
// no other thread uses.
class FactorPass {
 public:
  struct Share {
    size_t index = 0;
    size_t count = 1;
  };

  // One thread's working memory, which later passes may reuse.
  struct Scratch {
    struct alignas(32) Group {
      std::array<float, 8> lanes;
    };

    std::vector<FieldLines> sums;  // A and B, for each block and term.
    // The following have an item for each distinct vector of the row.
    std::vector<uint32_t> slots;
    std::vector<Line> gradients;
    std::vector<Group> gradient_squares;
    std::vector<Group> rates;    // Eight to an item.
    std::vector<Group> squares;  // Eight to an item.
  };

  // The pass works on its `share` of the blocks. Its row 0 is row `first_row`
  // of `rows`. `factors`, `rows` and `scratch` must outlive it.
  FactorPass(const LearningSettings& settings, Factors& factors, Share share,
             PlacedRows rows, size_t first_row, Scratch& scratch);

  // Call Score and then Learn for each row in turn. Score agrees with SumPairs
  // (pair_sums.h) apart from rounding. `number` is how many rows the model
  // learned before this one.
  MarginSum Score(size_t r, const Row& row);
  void Learn(float residual, uint64_t number);

  // The state that is passed to the SIMD code.
  struct State {
    Factors& factors;
    size_t first_block;
    size_t last_block;  // One past the last.
    PlacedRows rows;
    Scratch& scratch;
    float rate;
    std::span<const FactorFeature> row;
    FactorRows::Norm norm;
  };

 private:
  const size_t first_row_;
  State state_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_FACTOR_PASS_H_
