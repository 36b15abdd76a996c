// Hashes the bucket features of a numeric column. The hashes of the common
// buckets are computed once, so most numbers cost only a table lookup.

#ifndef FTRL_IO_TABLES_BUCKET_HASHER_H_
#define FTRL_IO_TABLES_BUCKET_HASHER_H_

#include <array>
#include <cstdint>
#include <span>

namespace ftrl {

// Computes HashFeature(field_seed, BucketName(number)) for one field. It is
// immutable after construction.
class BucketHasher {
 public:
  static constexpr size_t kMaxNumbers = 64;
  // The table covers the buckets 2^K with kMinPower <= K < kEndPower.
  static constexpr int kMinPower = -10;
  static constexpr int kEndPower = 32;
  // The table has one step each for NaN, 0, 1 and 2, and then one for each
  // power. A step is two entries: the positive bucket, then the negative one.
  static constexpr int kFirstPowerStep = 4;

  explicit BucketHasher(uint64_t field_seed);

  // Returns the hash of the bucket of `number`, which must be finite.
  uint64_t Hash(double number) const;

  // Writes the hash of `numbers[i]` to `out[i]` for each i < `count`.
  // No number may be infinite. NaN is a missing value, and gives the hash 0.
  void Hash(std::span<const double, kMaxNumbers> numbers, size_t count,
            uint64_t* out) const;

 private:
  uint64_t field_seed_;
  std::array<uint64_t, size_t{2} * (kFirstPowerStep + kEndPower - kMinPower)>
      hashes_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_BUCKET_HASHER_H_
