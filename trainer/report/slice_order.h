// The order in which people read slices.

#ifndef FTRL_TRAINER_REPORT_SLICE_ORDER_H_
#define FTRL_TRAINER_REPORT_SLICE_ORDER_H_

#include <vector>

#include "trainer/summary.h"

namespace ftrl {

// Whether the values have an order of their own: they are hours or other small
// whole numbers, dates or buckets, or pairs with one of those in the same half.
bool HasNaturalOrder(const Slicing& slicing);

// In that order, with the empty value last; or else the largest first.
std::vector<const Slice*> InDisplayOrder(const Slicing& slicing);

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_SLICE_ORDER_H_
