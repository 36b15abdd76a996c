// The pass over the table that forgetting makes, in SIMD code that is chosen
// for the CPU at run time.

#ifndef FTRL_MODEL_LEARNING_FADE_SLOTS_H_
#define FTRL_MODEL_LEARNING_FADE_SLOTS_H_

#include <span>

#include "model/table/slot_table.h"

namespace ftrl {

inline constexpr float kFade = 0.917004043F;  // 2^(-1/8).
inline constexpr float kFadeOfSquares = kFade * kFade;
// Less than this becomes 0, long before it would be a slow denormal.
inline constexpr float kMinFaded = 1e-30F;

// Fades each z and n, and clears a slot if |z| and sqrt(n) are then both below
// `least`. Memory that was never written stays so.
void FadeSlots(std::span<FtrlSlot> slots, float threshold);

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_FADE_SLOTS_H_
