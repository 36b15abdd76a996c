// Assigns numbers to the fields that have factors. All the parse workers of a
// run share one registry.

#ifndef FTRL_MODEL_TABLE_FIELD_REGISTRY_H_
#define FTRL_MODEL_TABLE_FIELD_REGISTRY_H_

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/rows/late_columns.h"
#include "model/model.pb.h"

namespace ftrl {

// Thread-safe. New fields are numbered in the order in which workers see them,
// which varies from run to run, so no result may depend on the numbers.
class FieldRegistry {
 public:
  // The number of a field that has no factors.
  static constexpr uint32_t kExcluded = ~uint32_t{0};

  // Whether fields that the model does not have yet get factors.
  enum class NewFields : uint8_t { kJoin, kExclude };

  // `known` lists the model's fields. Each is numbered by its position there.
  FieldRegistry(const LearningSettings& settings, const Schema& schema,
                std::span<const std::string> known, NewFields new_fields);

  // Returns the field's number, registering it if necessary, or kExcluded.
  // Fails if there would be more than kMaxFactorFields.
  absl::StatusOr<uint32_t> NumberOf(const std::string& field);

  size_t size() const;
  std::string name(uint32_t number) const;

 private:
  const NewFields new_fields_;
  const bool has_globs_;
  GlobList globs_;
  LateRoles roles_;

  mutable std::mutex mutex_;  // Guards the members below.
  std::vector<std::string> names_;
  HashMap<std::string, uint32_t> numbers_;
};

// Returns an error if a `--factor-fields` glob matches no feature column. It
// checks only schemas whose columns are all known in advance.
absl::Status CheckFactorFields(const LearningSettings& given,
                               const Schema& schema);

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_FIELD_REGISTRY_H_
