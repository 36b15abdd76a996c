// Floats of 16 bits. bfloat16 keeps a float's range, so that the small weight
// of a large value does not vanish.

#ifndef FTRL_MODEL_FILES_HALVES_H_
#define FTRL_MODEL_FILES_HALVES_H_

#include <bit>
#include <cstdint>

namespace ftrl {

inline uint16_t ToHalf(float weight) {
  const auto bits = std::bit_cast<uint32_t>(weight);
  return static_cast<uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

inline float FromHalf(uint16_t half) {
  return std::bit_cast<float>(uint32_t{half} << 16);
}

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_HALVES_H_
