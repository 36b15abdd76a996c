// Hashes of one column's cells, with the usual cells taking no branch: whether
// a cell is empty cannot be predicted, and a miss costs more than a hash.
// Eight bytes from the start of each cell must be readable.

#ifndef FTRL_IO_COLUMN_HASHER_H_
#define FTRL_IO_COLUMN_HASHER_H_

#include <array>
#include <bit>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "io/bytes.h"
#include "io/feature_hash.h"

namespace ftrl {

class NameHasher {
 public:
  explicit NameHasher(uint64_t field_seed)
      : seed_(field_seed), short_names_(field_seed) {}

  // HashFeature, or junk for an empty name.
  [[gnu::always_inline]] uint64_t operator()(absl::string_view name) const {
    const size_t size = name.size();
    constexpr uint32_t kShortSizes = 0b1'1111'0001;
    if (size > 8 || ((kShortSizes >> size) & 1) == 0) [[unlikely]] {
      return HashFeature(seed_, name);
    }
    return short_names_(LoadBytes<uint64_t>(name.data()), size);
  }

 private:
  uint64_t seed_;
  ShortNameHasher short_names_;
};

class BucketHasher {
 public:
  explicit BucketHasher(uint64_t field_seed) : seed_(field_seed) {
    for (const bool negative : {false, true}) {
      for (uint32_t size = 0; size < 1U << 28;
           size = size < 4 ? size + 1 : size * 2) {
        const double number = size;
        known_[Index(size, negative)] =
            HashFeature(seed_, BucketName(negative ? -number : number));
      }
    }
  }

  // If `cell` is an integer of at most eight bytes, or empty, sets `hash` (to
  // junk if empty) and returns true.
  [[gnu::always_inline]] bool HashInteger(absl::string_view cell,
                                          uint64_t& hash) const {
    constexpr uint64_t kEachByte = 0x0101010101010101;
    const uint64_t size = cell.size();
    uint64_t digits = LoadBytes<uint64_t>(cell.data()) ^ (kEachByte * '0');
    const bool negative = (cell.data()[0] == '-') & (size > 1);
    digits ^= static_cast<uint64_t>(negative) * ('-' ^ '0');
    // In two steps, since a shift by 64 is undefined.
    const uint64_t half_shift = (32 - size * 4) & 63;
    digits = digits << half_shift << half_shift;
    const uint64_t not_digits =
        ((digits + kEachByte * 0x76) | digits) & (kEachByte * 0x80);
    if (size > 8 || not_digits != 0) [[unlikely]] {
      return false;
    }
    // Joins neighbours: 8 digits, 4 pairs, 2 fours, 1 number.
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    digits = digits * (uint64_t{10000} << 32 | 1) >> 32;
    hash = known_[Index(static_cast<uint32_t>(digits), negative)];
    return true;
  }

  uint64_t Hash(double number) const {
    const double size = number < 0 ? -number : number;
    if (size <= 2 || size >= 1 << 28) {
      return HashFeature(seed_, BucketName(number));
    }
    return known_[Index(static_cast<uint32_t>(size) | 1, number < 0)];
  }

 private:
  // 0, 1, 2 and 3 have places of their own; then one for each power of two.
  static size_t Index(uint32_t size, bool negative) {
    const uint32_t top_bit = 31 - std::countl_zero(size * 2 + 1);
    return (top_bit + (size > 2)) * 2 + negative;
  }

  uint64_t seed_;
  std::array<uint64_t, 60> known_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_COLUMN_HASHER_H_
