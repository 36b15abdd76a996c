// NamedRow lists the features of one row, including its crosses, with
// human-readable names.

#ifndef FTRL_IO_CROSSES_NAMED_ROW_H_
#define FTRL_IO_CROSSES_NAMED_ROW_H_

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/crosses/crosser.h"

namespace ftrl {

// Not thread-safe.
class NamedRow {
 public:
  struct Feature {
    uint64_t hash;
    // The same for all features of one field, or of one cross of fields.
    uint64_t field_key;
    float value;
    uint32_t first_part;
    uint32_t parts;
  };

  explicit NamedRow(const SharedSchema& schema)
      : has_crosses_(!schema->crosses().empty()), crosser_(schema, fields_) {}

  // Loads row `row` of `rows`, and sums the values of repeated features. `rows`
  // must have names, its fields must be indices into `field_names`, and it must
  // stay alive while names are requested.
  absl::Status Read(const FeatureRows& rows,
                    std::span<const std::string> field_names, size_t row);

  const std::vector<Feature>& features() const { return features_; }
  // Appends the feature's name: "site=news", "price" for a numeric column, or
  // "device=ios & site=news" for a cross.
  void AppendName(const Feature& feature, std::string& out) const;
  // Returns the field and name of part `k` of `feature`. A cross has one part
  // for each feature that it combines; any other feature has one part.
  std::pair<absl::string_view, absl::string_view> Part(const Feature& feature,
                                                       uint32_t k) const {
    const uint32_t i = parts_[feature.first_part + k];
    return {fields_[row_.fields[i]].name, (*names_)[first_name_ + i]};
  }
  // Returns the feature's field, such as "site", or "device:site" for a cross.
  std::string FieldName(const Feature& feature) const;

 private:
  static constexpr uint32_t kEmpty = ~uint32_t{0};

  struct KnownField {
    const FieldTable::Field* field = nullptr;
    // The batch that `field` is valid for. Each parse worker numbers fields
    // differently.
    uint64_t batch = 0;
  };

  uint32_t& IndexOf(uint64_t hash);
  void AppendPart(const Feature& feature, uint32_t k, std::string& out) const;

  const bool has_crosses_;
  FieldTable fields_;
  std::vector<KnownField> known_;  // Indexed like `field_names`.
  uint64_t batches_ = 0;
  Crosser crosser_;
  FeatureRows row_;
  const StringList* names_ = nullptr;
  size_t first_name_ = 0;
  // An open-addressing hash table of indices into `features_`.
  std::vector<uint32_t> by_hash_;
  std::vector<Feature> features_;
  std::vector<uint32_t> parts_;  // Indices into `row_`.
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_NAMED_ROW_H_
