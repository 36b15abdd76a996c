// Helpers for raw bytes: loading and storing little-endian values, the checksum
// that the file formats use, and a bit mixer.

#ifndef FTRL_IO_BASE_BYTES_H_
#define FTRL_IO_BASE_BYTES_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/string_view.h"

namespace ftrl {

static_assert(std::endian::native == std::endian::little);

// Reads a T from an address that need not be aligned.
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

// Returns the 64-bit XXH3 hash of `bytes`.
uint64_t Checksum(absl::string_view bytes, uint64_t seed = 0);

// Turns a counter into 64 well-mixed bits: the output of SplitMix64 at step
// `index`.
constexpr uint64_t MixBits(uint64_t index) {
  uint64_t x = (index + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

}  // namespace ftrl

#endif  // FTRL_IO_BASE_BYTES_H_
