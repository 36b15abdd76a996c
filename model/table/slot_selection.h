// Picks the features whose slots one thread or rank owns.

#ifndef FTRL_MODEL_TABLE_SLOT_SELECTION_H_
#define FTRL_MODEL_TABLE_SLOT_SELECTION_H_

#include <cstdint>

#include "model/table/slot_rows.h"

namespace ftrl {

// Appends the rows `range` of `in` to `out`, without sealing it. It keeps only
// the features whose slots are in `owned`, and subtracts `origin` from each
// slot.
void SelectSlots(const SlotRows& in, RowRange range, SlotRange owned,
                 uint32_t origin, SlotRows& out);

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_SLOT_SELECTION_H_
