// A bitmap index that maps a slot to the rank of its weight, which is its
// position among the nonzero weights.

#ifndef FTRL_MODEL_WEIGHTS_WEIGHT_RANKS_H_
#define FTRL_MODEL_WEIGHTS_WEIGHT_RANKS_H_

#include <cstdint>

namespace ftrl {

// The index entry for 32 consecutive slots.
struct SlotGroup {
  static constexpr uint32_t kSlots = 32;

  uint32_t used = 0;   // A bit for each slot that has a weight.
  uint32_t first = 0;  // The rank of the first such slot.
};

// Returns the slot's rank, counting from 1, or 0 if it has no weight. The code
// is branch-free.
[[gnu::always_inline]] inline uint32_t RankOf(const SlotGroup* groups,
                                              uint32_t slot) {
  const SlotGroup group = groups[slot / SlotGroup::kSlots];
  // Shift the slot's bit to the top, which drops the bits of later slots.
  const uint32_t up_to_slot = group.used << ~slot % SlotGroup::kSlots;
  return (group.first + __builtin_popcount(up_to_slot) - 1) &
         -(up_to_slot >> 31);
}

}  // namespace ftrl

#endif  // FTRL_MODEL_WEIGHTS_WEIGHT_RANKS_H_
