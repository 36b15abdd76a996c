// The noise of stochastic rounding.

#ifndef FTRL_MODEL_RULES_DITHER_H_
#define FTRL_MODEL_RULES_DITHER_H_

#include <cstdint>

#include "io/base/bytes.h"

namespace ftrl {

// Noise of up to half a float's last place, as a share of its power of two.
// Added before rounding, it keeps on average the gradients that are too small
// to move an old slot.
struct Dither {
  Dither(uint64_t row_number, uint64_t mixed_seed) {
    const uint64_t bits = MixBits(row_number + mixed_seed);
    z = static_cast<float>(static_cast<int32_t>(bits) >> 8 | 1) * 0x1p-47F;
    n = static_cast<float>(static_cast<int32_t>(bits >> 32) >> 8 | 1) *
        0x1p-47F;
  }

  float z;
  float n;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_RULES_DITHER_H_
