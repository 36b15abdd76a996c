// Hashes the buckets of one column's numbers, the usual ones from a table.

#ifndef FTRL_IO_TABLES_BUCKET_HASHER_H_
#define FTRL_IO_TABLES_BUCKET_HASHER_H_

#include <array>
#include <cstdint>
#include <span>

namespace ftrl {

class BucketHasher {
 public:
  static constexpr size_t kMaxNumbers = 64;
  // The table has the powers of two from the first, and below the second.
  static constexpr int kMinPower = -10;
  static constexpr int kEndPower = 32;
  // NaN, 0, 1, 2 and then the powers, each before its negative.
  static constexpr int kFirstPowerStep = 4;

  explicit BucketHasher(uint64_t field_seed);

  // Of a finite number.
  uint64_t Hash(double number) const;

  // For the first `count` numbers, none infinite. NaN is no feature, and gives
  // 0. The hashes lie `stride` apart.
  void Hash(std::span<const double, kMaxNumbers> numbers, size_t count,
            uint64_t* out, size_t stride) const;

 private:
  uint64_t field_seed_;
  std::array<uint64_t, size_t{2} * (kFirstPowerStep + kEndPower - kMinPower)>
      hashes_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_BUCKET_HASHER_H_
