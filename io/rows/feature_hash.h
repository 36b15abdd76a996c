// Hashes a feature, which is a pair (field, name), to 64 bits. Stored models
// depend on every detail here; docs/algorithm.md has test vectors.
//
//   HashFeature(FieldSeed("site"), CanonicalCategory("news"))

#ifndef FTRL_IO_ROWS_FEATURE_HASH_H_
#define FTRL_IO_ROWS_FEATURE_HASH_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ftrl {

// The version of the hashing scheme, which files record.
inline constexpr uint32_t kHashRule = 1;

[[gnu::always_inline]] inline uint64_t HashFeature(uint64_t field_seed,
                                                   absl::string_view name) {
  return XXH3_64bits_withSeed(name.data(), name.size(), field_seed);
}

inline uint64_t FieldSeed(absl::string_view field) {
  return XXH3_64bits(field.data(), field.size());
}

inline constexpr uint64_t kCrossMultiplier = 0x9E3779B97F4A7C15;

// Returns the hash of a cross, given the wrapping sum of its features' hashes.
// Using the sum makes their order irrelevant.
constexpr uint64_t HashCross(uint64_t sum) {
  return (sum ^ (sum >> 32)) * kCrossMultiplier;
}

namespace internal {
absl::string_view RewriteCategory(absl::string_view text);
}  // namespace internal

// Returns false if `text` cannot be `true` or `false` in any letter case.
// `text` must not be empty.
inline bool MayBeBoolean(absl::string_view text) {
  return (text.size() - 4 < 2) & ((text.back() | 0x20) == 'e');
}

// Returns the canonical name of a category: `731.0` becomes `731`, and `True`
// becomes `true`. `text` must be trimmed and not empty.
inline absl::string_view CanonicalCategory(absl::string_view text) {
  const size_t size = text.size();
  const bool may_have_zero_fraction =
      size > 2 && ((text[size - 1] == '0') &
                   ((text[size - 2] == '.') | (text[size - 2] == '0')));
  if (may_have_zero_fraction || MayBeBoolean(text)) [[unlikely]] {
    return internal::RewriteCategory(text);
  }
  return text;
}

// Returns the name of a finite number's bucket: `0`, `1`, `2`, `-1` or `-2` for
// those values, and otherwise `2^K` or `-2^K` with K = floor(log2 |number|).
std::string BucketName(double number);

// A fast filter for repeated keys within a row. It has false positives, but no
// false negatives.
class RepeatFilter {
 public:
  // The filter for one row. It is small enough to stay in registers.
  class Pass {
   public:
    Pass(uint8_t* stamps, uint8_t stamp) : stamps_(stamps), stamp_(stamp) {}

    // Records `key`, and returns true if the row already had a key with the
    // same low bits.
    bool MayRepeat(uint64_t key) const {
      uint8_t& stamp = stamps_[key % kSize];
      const bool seen = stamp == stamp_;
      stamp = stamp_;
      return seen;
    }

   private:
    uint8_t* stamps_;
    uint8_t stamp_;
  };

  Pass StartRow() {
    if (++stamp_ == 0) {
      std::fill(stamps_.begin(), stamps_.end(), 0);
      stamp_ = 1;
    }
    return {stamps_.data(), stamp_};
  }

 private:
  // A larger table would give fewer false positives, but not fit in the L1
  // cache.
  static constexpr size_t kSize = size_t{1} << 14;

  std::vector<uint8_t> stamps_ = std::vector<uint8_t>(kSize);
  uint8_t stamp_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_FEATURE_HASH_H_
