// Scoring and learning, in SIMD code that is chosen for the CPU at run time.
// Every choice gives the same bits. All SlotRows must be sealed. Threads may
// work on one model at once if none reads a slot that another updates.

#ifndef FTRL_MODEL_LEARNING_KERNELS_H_
#define FTRL_MODEL_LEARNING_KERNELS_H_

#include <span>
#include <string>

#include "io/rows/row_batch.h"
#include "model/factors/factor_pass.h"
#include "model/learning/lock_step.h"
#include "model/learning/model.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Scores and learns the rows of `range`, one after the other, and counts them
// as learned. `rows` and `margins` are indexed as `features` is, and so is
// `factors`, which a model needs if it has any.
//
// With `step`, which needs the default rule, this is one of several threads
// that learn the same rows in lock step. `features` then holds only its own
// slots, and only the leading thread sets `margins`.
void LearnRows(const Row* rows, const SlotRows& features, RowRange range,
               Model& model, Margin* margins, Buffer<float>& scratch,
               FactorPass* factors = nullptr, LockStep::Part* step = nullptr);

// Memory sets the pace for long rows, so it must be kept busy while rows are
// updated as well as while they are scored. UpdateRows can therefore prefetch
// half of the slots for the SumRows that follows it.
enum class Prefetched : uint8_t { kNone, kHalf };

// Sets `sums`, from index 0, to the terms of each row's features, and `weights`
// to their weights. `rows_applied` sets a rate that falls with the rows.
void SumRows(const Model& model, uint64_t rows_applied,
             const SlotRows& features, RowRange range, Prefetched prefetched,
             MarginSum* sums, Buffer<float>& weights);

float BiasWeight(const Model& model, uint64_t rows_applied);
float SlotWeight(const Model& model, uint64_t slot);

// Lands the updates of rows that were scored earlier. `upcoming` is the rest of
// a SlotRows' slots, from those to be scored next; it may be empty.
void UpdateRows(const ScoredRows& rows, bool with_bias,
                std::span<const uint32_t> upcoming, Model& model);

// The instruction set in use, such as "AVX2".
std::string SimdTargetName();

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_KERNELS_H_
