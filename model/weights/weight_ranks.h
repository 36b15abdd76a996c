// From a slot to its weight's place among the nonzero weights.

#ifndef FTRL_MODEL_WEIGHTS_WEIGHT_RANKS_H_
#define FTRL_MODEL_WEIGHTS_WEIGHT_RANKS_H_

#include <cstdint>

namespace ftrl {

struct SlotGroup {
  static constexpr uint32_t kSlots = 32;

  uint32_t used = 0;   // A bit for each slot that has a weight.
  uint32_t first = 0;  // The rank of the lowest.
};

// From 1; or 0 if the slot has no weight. It takes no branch.
[[gnu::always_inline]] inline uint32_t RankOf(const SlotGroup* groups,
                                              uint32_t slot) {
  const SlotGroup group = groups[slot / SlotGroup::kSlots];
  // The slot's own bit goes to the top, and those of later slots fall off.
  const uint32_t up_to_slot = group.used << ~slot % SlotGroup::kSlots;
  return (group.first + __builtin_popcount(up_to_slot) - 1) &
         -(up_to_slot >> 31);
}

}  // namespace ftrl

#endif  // FTRL_MODEL_WEIGHTS_WEIGHT_RANKS_H_
