// The rule that turns a feature, a pair (field, name), into 64 bits. Stored
// models depend on every detail here; docs/algorithm.md has test vectors.
//
//   HashFeature(FieldSeed("site"), CanonicalCategory("news"))

#ifndef FTRL_IO_ROWS_FEATURE_HASH_H_
#define FTRL_IO_ROWS_FEATURE_HASH_H_

#include <bit>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ftrl {

inline constexpr uint32_t kHashRule = 1;

[[gnu::always_inline]] inline uint64_t HashFeature(uint64_t field_seed,
                                                   absl::string_view name) {
  return XXH3_64bits_withSeed(name.data(), name.size(), field_seed);
}

inline uint64_t FieldSeed(absl::string_view field) {
  return XXH3_64bits(field.data(), field.size());
}

// HashFeature for names of 4 to 8 bytes, which most ids are, with no branch and
// with the work on the seed done once. It follows the XXH3 specification.
class ShortNameHasher {
 public:
  static constexpr uint64_t kMultiplier = 0x9FB21C651E98DF25;

  explicit ShortNameHasher(uint64_t field_seed) {
    const uint64_t low = __builtin_bswap32(static_cast<uint32_t>(field_seed));
    key_ = kSecret - (field_seed ^ (low << 32));
  }

  // `word` holds the name's bytes, and anything after them.
  uint64_t operator()(uint64_t word, uint64_t size) const {
    const auto last = static_cast<uint32_t>(word >> ((size * 8 - 32) & 63));
    uint64_t x = (word << 32 | last) ^ key_;
    x = (x ^ std::rotl(x, 49) ^ std::rotl(x, 24)) * kMultiplier;
    x = (x ^ ((x >> 35) + size)) * kMultiplier;
    return x ^ (x >> 28);
  }

  uint64_t key() const { return key_; }

 private:
  static constexpr uint64_t kSecret = 0x1CAD21F72C81017C ^ 0xDB979083E96DD4DE;

  uint64_t key_;
};

// The hash of a cross, from the wrapping sum of its features' hashes, which
// makes their order irrelevant.
constexpr uint64_t HashCross(uint64_t sum) {
  return (sum ^ (sum >> 32)) * 0x9E3779B97F4A7C15;
}

namespace internal {
absl::string_view RewriteCategory(absl::string_view text);
}  // namespace internal

// Whether `text`, which is not empty, could be `true` or `false` in some case.
inline bool MayBeBoolean(absl::string_view text) {
  return (text.size() - 4 < 2) & ((text.back() | 0x20) == 'e');
}

// The name of a category whose trimmed text, not empty, is `text`: `731.0`
// becomes `731`, and `True` becomes `true`.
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

// The name of the bucket of a finite number: `0`, `1`, `2`, `-1` or `-2` for
// those values, and otherwise `2^K` or `-2^K` with K = floor(log2 |number|).
std::string BucketName(double number);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_FEATURE_HASH_H_
