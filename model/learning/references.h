// A feature that every row has had, such as the date in one day's log, cannot
// be told from the bias. If it learned, it would take a share of the intercept,
// and predictions would be far off on the day that it goes. So, like the
// reference level of a regression, it has no weight until a row lacks it.
// InputCounts::references lists such features.

#ifndef FTRL_MODEL_LEARNING_REFERENCES_H_
#define FTRL_MODEL_LEARNING_REFERENCES_H_

#include <cstdint>
#include <span>

#include "io/rows/row_batch.h"
#include "model/learning/model.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Makes these feature hashes the references of an untrained model. It does
// nothing under a delay, or under a rule whose slots have no learning rate of
// their own.
void FreezeReferences(std::span<const uint64_t> hashes, Model& model);

// Lets all the references learn from now on.
void ThawReferences(Model& model);

// Thaws the references that the first row of `range` lacks, and returns the end
// of the rows from there on that have all the others. Rows of weight 0 do not
// count.
size_t ThawMissingReferences(const Row* rows, const SlotRows& features,
                             RowRange range, Model& model);

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_REFERENCES_H_
