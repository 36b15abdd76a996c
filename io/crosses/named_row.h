// The features of one row, crosses too, with the names that people know them
// by.

#ifndef FTRL_IO_CROSSES_NAMED_ROW_H_
#define FTRL_IO_CROSSES_NAMED_ROW_H_

#include <span>
#include <string>
#include <vector>

#include "io/base/hash_tables.h"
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
  std::string Name(const Feature& feature) const;
  // "site", "device:site".
  std::string FieldName(const Feature& feature) const;

 private:
  const bool has_crosses_;
  FieldTable fields_;
  // By place in the last `field_names`; a guess, since each lane has its own.
  std::vector<const FieldTable::Field*> known_;
  Crosser crosser_;
  FeatureRows row_;
  const StringList* names_ = nullptr;
  size_t first_name_ = 0;
  HashMap<uint64_t, uint32_t> by_hash_;  // Places in `features_`.
  std::vector<Feature> features_;
  std::vector<uint32_t> parts_;  // Places in `row_`.
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_NAMED_ROW_H_
