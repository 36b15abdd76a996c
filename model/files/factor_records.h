// Writes and reads the records that hold factors in model files and exports.

#ifndef FTRL_MODEL_FILES_FACTOR_RECORDS_H_
#define FTRL_MODEL_FILES_FACTOR_RECORDS_H_

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/files/records.h"
#include "model/files/stored_factors.h"

namespace ftrl {

// What a file keeps: the full learning state, only the weights, or the weights
// with the vectors rounded to 16 bits.
enum class FactorDetail : uint8_t { kState, kWeights, kHalves };

// Sums up the factors as a model file stores them, for its footer.
class FactorTally {
 public:
  void AddFields(const FieldChunk& chunk);
  void AddVector(size_t group, uint64_t slot, const StoredVector& vector);
  void Merge(const FactorTally& other);

  // Returns the number of vectors in use in the fullest group.
  uint64_t vectors() const;
  uint64_t ChecksumWith(const std::vector<std::string>& fields) const;

 private:
  struct Group {
    std::string field_bytes;
    uint64_t vectors = 0;
    uint64_t checksum = 0;
  };

  Group& GroupAt(size_t group);

  std::vector<Group> groups_;
};

// Writes the records of `factors` unless `records` is null. Under kState, it
// also returns their tally.
absl::StatusOr<FactorTally> WriteFactors(const Factors& factors,
                                         FactorDetail detail, int threads,
                                         RecordWriter* records);

// Reads one record into factors that StartFactors has allocated, and into
// `tally` unless that is null. Any other kind of record is reported as coming
// from a newer release.
absl::Status ReadFactorRecord(const RecordReader::Record& record,
                              Factors& factors, FactorTally* tally = nullptr);

// These convert to and from bfloat16. It has the range of a float, so the small
// weight of a feature with large values does not round to zero.
inline uint16_t ToHalf(float weight) {
  const auto bits = std::bit_cast<uint32_t>(weight);
  return static_cast<uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

inline float FromHalf(uint16_t half) {
  return std::bit_cast<float>(uint32_t{half} << 16);
}

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_FACTOR_RECORDS_H_
