// Decays all the slots of a table, for Forget in forgetting.h. It uses SIMD
// code that is chosen for the CPU at run time.

#ifndef FTRL_MODEL_LEARNING_FADE_SLOTS_H_
#define FTRL_MODEL_LEARNING_FADE_SLOTS_H_

#include <span>

#include "model/table/slot_table.h"

namespace ftrl {

inline constexpr float kFade = 0.917004043F;  // 2^(-1/8).
inline constexpr float kFadeOfSquares = kFade * kFade;
// Smaller values are set to 0, long before they would become slow denormals.
inline constexpr float kMinFaded = 1e-30F;

// Multiplies each z by kFade and each n by kFadeOfSquares. Clears a slot if |z|
// and sqrt(n) are then both below `threshold`. Pages that hold only zeros are
// not written, so untouched memory stays unallocated.
void FadeSlots(std::span<FtrlSlot> slots, float threshold);

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_FADE_SLOTS_H_
