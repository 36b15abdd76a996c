// Scalar versions of the functions in kernels.h, with the same contracts, for
// any rule in model/rules/rule_table.h. The kernels forward to them when
// IsDefaultRule is false.

#ifndef FTRL_MODEL_LEARNING_SCALAR_KERNELS_H_
#define FTRL_MODEL_LEARNING_SCALAR_KERNELS_H_

#include <cstdint>

#include "io/rows/row_batch.h"
#include "model/learning/model.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"

namespace ftrl::scalar {

void LearnRows(const Row* rows, const SlotRows& features, RowRange range,
               Model& model, Margin* margins, Buffer<float>& scratch);

void SumRows(const Model& model, uint64_t rows_applied,
             const SlotRows& features, RowRange range, MarginSum* sums,
             Buffer<float>& weights);

float BiasWeight(const Model& model, uint64_t rows_applied);

void UpdateRows(const ScoredRows& rows, bool with_bias, Model& model);

float SlotWeight(const Model& model, uint64_t slot);

// The remaining functions have no SIMD version, so they are used with the
// default rule too.

// Learns the aggregated row `r` in one or more steps, and counts it as one row.
// Returns its margin before the first step. The settings must pass
// CheckFitsAggregatedRows.
Margin LearnAggregatedRow(const Row& row, const SlotRows& features, size_t r,
                          Model& model, Buffer<float>& scratch);

// Returns the sum of eta_i |x_i| over the features of row `r` and the bias,
// where eta_i is a feature's learning rate and x_i is its value. This is
// McMahan et al.'s bound on how far learning the row could move its margin.
double Uncertainty(const Model& model, const SlotRows& features, size_t r);

// Rewrites the slots and the bias so that their weights stay the same under the
// learning rate and maximum weight of `next`, and applies any outstanding
// penalties. It does not change `model.settings`.
void KeepWeightsUnder(const LearningSettings& next, Model& model);

}  // namespace ftrl::scalar

#endif  // FTRL_MODEL_LEARNING_SCALAR_KERNELS_H_
