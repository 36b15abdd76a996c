// The fields that take part in factors, under numbers that all the lanes of a
// run share.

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

// Thread-safe. New fields are numbered as lanes meet them, so no result may
// depend on a number.
class FieldRegistry {
 public:
  static constexpr uint32_t kNoPart = ~uint32_t{0};

  enum class NewFields : uint8_t { kJoin, kTakeNoPart };

  // The fields that a model has are `known`, and keep their places as numbers.
  FieldRegistry(const LearningSettings& settings, const Schema& schema,
                std::span<const std::string> known, NewFields new_fields);

  // An error once there are too many.
  absl::StatusOr<uint32_t> NumberOf(const std::string& field);

  size_t size() const;
  std::string name(uint32_t number) const;

 private:
  const NewFields new_fields_;
  const bool has_globs_;
  GlobList globs_;
  LateRoles roles_;

  mutable std::mutex mutex_;  // Guards the rest.
  std::vector<std::string> names_;
  HashMap<std::string, uint32_t> numbers_;
};

// Refuses a `--factor-fields` that no column of a table can match.
absl::Status CheckFactorFields(const LearningSettings& given,
                               const Schema& schema);

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_FIELD_REGISTRY_H_
