// Factors as models and exports hold them.

#ifndef FTRL_MODEL_FILES_FACTOR_RECORDS_H_
#define FTRL_MODEL_FILES_FACTOR_RECORDS_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "io/files/records.h"
#include "model/factors/factors.h"

namespace ftrl {

// How much of them a file keeps.
enum class FactorDetail : uint8_t { kState, kWeights, kHalves };

absl::Status WriteFactors(const Factors& factors, FactorDetail detail,
                          RecordWriter& records);

// Makes room for what a header announces. Its settings have been checked.
absl::Status StartFactors(
    const LearningSettings& settings,
    const google::protobuf::RepeatedPtrField<std::string>& fields,
    Factors& factors);

// Into factors that have been started. A record that holds no factors is a
// newer release's.
absl::Status ReadFactorRecord(const RecordReader::Record& record,
                              Factors& factors);

// Far above what learning can reach, and low enough that no sum overflows.
inline bool IsSoundFactor(float value) { return std::abs(value) <= 1e9F; }

// An export's vector needs some sum of squares to count as in use.
inline constexpr float kUnknownSquares = 1;

struct FactorTally {
  uint64_t vectors = 0;  // In use, in the fullest block.
  uint64_t checksum = 0;
};
FactorTally TallyOf(const Factors& factors);

// Floats of 16 bits. bfloat16 keeps a float's range, so that the small weight
// of a large value does not vanish.
inline uint16_t ToHalf(float weight) {
  const auto bits = std::bit_cast<uint32_t>(weight);
  return static_cast<uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

inline float FromHalf(uint16_t half) {
  return std::bit_cast<float>(uint32_t{half} << 16);
}

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_FACTOR_RECORDS_H_
