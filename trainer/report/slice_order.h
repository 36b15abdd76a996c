// Chooses the order in which tables and charts show the slices of a column.

#ifndef FTRL_TRAINER_REPORT_SLICE_ORDER_H_
#define FTRL_TRAINER_REPORT_SLICE_ORDER_H_

#include <vector>

#include "trainer/summary.h"

namespace ftrl {

// Returns whether all the values are small whole numbers (such as hours), dates
// or buckets. Pairs qualify if all their first halves do, or all their second.
bool HasNaturalOrder(const Slicing& slicing);

// Returns pointers into `slicing`. They are in the natural order if there is
// one, with the empty value last, and otherwise the largest slice is first.
std::vector<const Slice*> InDisplayOrder(const Slicing& slicing);

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_SLICE_ORDER_H_
