// Writes and reads the records that hold factors in model files and exports.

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

// What a file keeps: the full learning state, only the weights, or the weights
// with the vectors rounded to 16 bits.
enum class FactorDetail : uint8_t { kState, kWeights, kHalves };

absl::Status WriteFactors(const Factors& factors, FactorDetail detail,
                          RecordWriter& records);

// Allocates the factors that a file's header describes. `settings` must have
// passed CheckSettings.
absl::Status StartFactors(
    const LearningSettings& settings,
    const google::protobuf::RepeatedPtrField<std::string>& fields,
    Factors& factors);

// Reads one record into factors that StartFactors has allocated. Any other kind
// of record is reported as coming from a newer release.
absl::Status ReadFactorRecord(const RecordReader::Record& record,
                              Factors& factors);

// The limit is far above what learning can reach, and low enough that no sum
// overflows.
inline bool IsSoundFactor(float value) { return std::abs(value) <= 1e9F; }

// Exports store no sums of squares, but a vector needs a positive one to count
// as in use.
inline constexpr float kUnknownSquares = 1;

struct FactorTally {
  uint64_t vectors = 0;  // The number in use in the fullest block.
  uint64_t checksum = 0;
};
FactorTally TallyOf(const Factors& factors);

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
