// Little-endian numbers in byte strings, and the checksum of every format.

#ifndef FTRL_IO_BASE_BYTES_H_
#define FTRL_IO_BASE_BYTES_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/string_view.h"

namespace ftrl {

static_assert(std::endian::native == std::endian::little);

template <typename T>
T LoadBytes(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(value));
  return value;
}

template <typename T>
void AppendBytes(const T& value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// XXH3, 64 bits.
uint64_t Checksum(absl::string_view bytes, uint64_t seed = 0);

// SplitMix64's output for step `index`: 64 well-mixed bits from a counter.
constexpr uint64_t MixBits(uint64_t index) {
  uint64_t x = (index + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

}  // namespace ftrl

#endif  // FTRL_IO_BASE_BYTES_H_
