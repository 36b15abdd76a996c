// Factors as files hold them, in groups of eight, whatever the size of a block
// in memory. This also converts the factors of format versions 1 to 3, which
// had a weight for each pair of fields.

#ifndef FTRL_MODEL_FILES_STORED_FACTORS_H_
#define FTRL_MODEL_FILES_STORED_FACTORS_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "model/factors/factors.h"

namespace ftrl {

inline constexpr size_t kGroupFactors = 8;

inline size_t GroupCount(const Factors& factors) {
  return factors.shape.count / kGroupFactors;
}

// Exports store no sums of squares, but a vector needs a positive one to count
// as in use.
inline constexpr float kUnknownSquares = 1;

// One group of a feature's vector.
struct StoredVector {
  std::array<float, kGroupFactors> values;
  float squares = kUnknownSquares;
};

// Calls `take` with each vector of `slots` that is in use, in increasing order.
void ForEachVector(const Factors& factors, size_t group, SlotRange slots,
                   absl::FunctionRef<void(uint32_t, const StoredVector&)> take);
// Returns the field vectors of a group, with their learning state.
FieldChunk FieldChunkOf(const Factors& factors, size_t group);

// Sets the rank that the factors of a file of `version` need. Call it before
// the settings are checked.
void UpgradeFactorSettings(uint32_t version, size_t fields,
                           LearningSettings& settings);

// Allocates the factors that a file's header describes. `settings` must have
// passed CheckSettings.
absl::Status StartFactors(
    const LearningSettings& settings,
    const google::protobuf::RepeatedPtrField<std::string>& fields,
    Factors& factors);

absl::Status InvalidFactorsError();

// The following return false if their numbers are invalid, or do not fit
// `factors`, which StartFactors has allocated.

bool SetVector(uint64_t group, uint64_t slot, const StoredVector& vector,
               Factors& factors);

// One group of one FieldLines: the eight numbers of a, and then those of b.
using StoredLines = std::span<const float, 2 * kGroupFactors>;
// Sets an item of `list`, which is a member of FieldVectors.
bool SetFieldLines(uint64_t group, uint64_t index, StoredLines numbers,
                   std::vector<FieldLines> FieldVectors::* list,
                   Factors& factors);

// The weight of a pair of fields in a file of versions 1 to 3.
struct StoredPair {
  uint64_t f;
  uint64_t g;
  float weight;
  float squares = 0;
};
// Once every pair has been set, the factors score as those of the file did.
bool SetPair(uint64_t group, const StoredPair& pair, Factors& factors);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_STORED_FACTORS_H_
