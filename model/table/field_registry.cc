#include "model/table/field_registry.h"

#include <algorithm>

#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/open_schema.h"
#include "io/schema/roles.h"

namespace ftrl {

FieldRegistry::FieldRegistry(const LearningSettings& settings,
                             const Schema& schema,
                             std::span<const std::string> known,
                             NewFields new_fields)
    : new_fields_(new_fields),
      has_globs_(!settings.factor_fields().empty()),
      roles_(RolesOfAll(schema)),
      names_(known.begin(), known.end()) {
  const bool table = IsTable(schema.dialect().format());
  for (const std::string& glob : settings.factor_fields())
    globs_.Add(table ? ColumnName(glob) : glob);
  for (uint32_t i = 0; i < names_.size(); ++i) numbers_[names_[i]] = i;
}

absl::StatusOr<uint32_t> FieldRegistry::NumberOf(const std::string& field) {
  const bool selected =
      has_globs_ ? globs_.Matches(field) : roles_.Of(field) != Column::NUMERIC;
  if (!selected) return kExcluded;
  const std::lock_guard lock(mutex_);
  if (const auto found = numbers_.find(field); found != numbers_.end())
    return found->second;
  if (new_fields_ == NewFields::kExclude) return kExcluded;
  if (names_.size() == kMaxFactorFields) {
    return DataError(
        "the rows exceed the limit of ", Counted(kMaxFactorFields, "field"),
        " for --factors. Choose which take part with --factor-fields");
  }
  names_.push_back(field);
  return numbers_[field] = static_cast<uint32_t>(names_.size() - 1);
}

size_t FieldRegistry::size() const {
  const std::lock_guard lock(mutex_);
  return names_.size();
}

std::string FieldRegistry::name(uint32_t number) const {
  const std::lock_guard lock(mutex_);
  return names_[number];
}

absl::Status CheckFactorFields(const LearningSettings& given,
                               const Schema& schema) {
  if (given.factor_fields().empty() || !HasFixedFields(schema) ||
      !schema.role_globs().empty())
    return absl::OkStatus();
  const Names features = FeatureFields(schema);
  for (const std::string& item : given.factor_fields()) {
    const std::string glob = ColumnName(item);
    if (MatchingNames(glob, features).empty()) {
      return UsageError("--factor-fields ", Quoted(glob),
                        " matches no feature column",
                        DidYouMean(glob, features));
    }
  }
  return absl::OkStatus();
}

}  // namespace ftrl
