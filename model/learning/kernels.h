// The kernels: the loops that score rows and update the model.
//
// If IsDefaultRule is true, they run the update in
// model/rules/ftrl_proximal-inl.h, in SIMD code that is chosen for the CPU at
// run time. All instruction sets give the same bits. Otherwise they forward to
// scalar_kernels.h.
//
// Every SlotRows argument must be sealed. Several threads may work on one model
// at once, provided that none reads a slot that another updates.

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

// Scores and then learns each row of `range` in order, writes its margin to
// `margins`, and advances `model.rows_learned`. `rows`, `margins` and `factors`
// use the same row indices as `features`. `factors` is required if the model
// has factors.
//
// If `step` is not null, the caller is one of several threads that learn the
// same rows in lock step, which requires the default rule. `features` then
// holds only this thread's slots, and only the leading thread writes `margins`,
// the bias and the row count.
void LearnRows(const Row* rows, const SlotRows& features, RowRange range,
               Model& model, Margin* margins, Buffer<float>& scratch,
               FactorPass* factors = nullptr, LockStep::Part* step = nullptr);

// Says how many of the slots for SumRows have been prefetched. Long rows are
// limited by memory access, so UpdateRows can keep memory busy by prefetching
// half of the slots for the SumRows that follows it.
enum class Prefetched : uint8_t { kNone, kHalf };

// Scores the rows of `range` without learning them. Writes the sum of each
// row's terms to `sums`, starting at index 0, and replaces `weights` with the
// weight of each feature. `rows_applied` is the number of rows whose updates
// have been applied, which matters if the learning rate decays with it.
void SumRows(const Model& model, uint64_t rows_applied,
             const SlotRows& features, RowRange range, Prefetched prefetched,
             MarginSum* sums, Buffer<float>& weights);

// These return the current weight of the bias, and of a slot of `model.table`.
float BiasWeight(const Model& model, uint64_t rows_applied);
float SlotWeight(const Model& model, uint64_t slot);

// Applies the updates of rows that were scored earlier, including the bias's if
// `with_bias`. `upcoming` is only prefetched: it is either empty, or the tail
// of a SlotRows' slots, starting at those to be scored next.
void UpdateRows(const ScoredRows& rows, bool with_bias,
                std::span<const uint32_t> upcoming, Model& model);

// Returns the name of the instruction set in use, such as "AVX2".
std::string SimdTargetName();

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_KERNELS_H_
