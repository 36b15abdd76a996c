// The functions of kernels.h for any rule of rule_table.h, in scalar code.
// kernels.h calls them for all but the default rule.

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

// The rest serves the default rule too.

// Learns row `r` in steps, counts it as one row, and returns the margin from
// before the first step. The settings must fit aggregated rows.
Margin LearnAggregatedRow(const Row& row, const SlotRows& features, size_t r,
                          Model& model, Buffer<float>& scratch);

// The sum of eta_i |x_i| over row `r` and the bias: McMahan et al.'s bound on
// how far learning the row could move its margin.
double Uncertainty(const Model& model, const SlotRows& features, size_t r);

// Rewrites the slots and the bias so that their weights stay as they are under
// the rate and box of `next`, and charges any penalties that they owe.
void KeepWeightsUnder(const LearningSettings& next, Model& model);

}  // namespace ftrl::scalar

#endif  // FTRL_MODEL_LEARNING_SCALAR_KERNELS_H_
