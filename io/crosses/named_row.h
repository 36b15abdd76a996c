// The features of one row, crosses too, with the names that people know them
// by.

#ifndef FTRL_IO_CROSSES_NAMED_ROW_H_
#define FTRL_IO_CROSSES_NAMED_ROW_H_

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/crosses/crosser.h"

namespace ftrl {

// One thread at a time.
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

  // Becomes row `row` of `rows`, which has names and whose fields are indices
  // into `field_names`. Repeats are summed. `rows` must last while it is named.
  absl::Status Read(const FeatureRows& rows,
                    std::span<const std::string> field_names, size_t row);

  const std::vector<Feature>& features() const { return features_; }
  // "site=news", "price" for a numeric column, "device=ios & site=news".
  void AppendName(const Feature& feature, std::string& out) const;
  // The field and the name of each of the features that it is a product of.
  std::pair<absl::string_view, absl::string_view> Part(const Feature& feature,
                                                       uint32_t k) const {
    const uint32_t i = parts_[feature.first_part + k];
    return {fields_[row_.fields[i]].name, (*names_)[first_name_ + i]};
  }
  // "site", "device:site".
  std::string FieldName(const Feature& feature) const;

 private:
  static constexpr uint32_t kEmpty = ~uint32_t{0};

  struct KnownField {
    const FieldTable::Field* field = nullptr;
    uint64_t batch = 0;  // Each lane numbers fields in its own way.
  };

  uint32_t& IndexOf(uint64_t hash);
  void AppendPart(uint32_t i, std::string& out) const;

  const bool has_crosses_;
  FieldTable fields_;
  std::vector<KnownField> known_;  // By place in `field_names`.
  uint64_t batches_ = 0;
  Crosser crosser_;
  FeatureRows row_;
  const StringList* names_ = nullptr;
  size_t first_name_ = 0;
  std::vector<uint32_t> by_hash_;  // Places in `features_`, by open addressing.
  std::vector<Feature> features_;
  std::vector<uint32_t> parts_;  // Places in `row_`.
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_NAMED_ROW_H_
