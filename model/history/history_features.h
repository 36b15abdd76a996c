// Connects rows of features with a History. It finds the value that a row has
// for each key, and writes the row anew with the features of those keys'
// fields. Training, files and requests all use it, so they give the same
// features.

#ifndef FTRL_MODEL_HISTORY_HISTORY_FEATURES_H_
#define FTRL_MODEL_HISTORY_HISTORY_FEATURES_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "io/rows/row_batch.h"
#include "model/history/history.h"

namespace ftrl {

// Rows must have their fields, numbered by the FieldTable of the constructor.
// Not thread-safe.
class HistoryFeatures {
 public:
  // Adds the keys' columns and fields to `fields`. If that is cleared, this
  // object must be replaced.
  HistoryFeatures(const Schema& schema, FieldTable& fields);

  size_t keys() const { return keys_.size(); }

  // Sets `values[k]` to the value of key k in row `r`, or to 0 if a column of
  // the key is empty. Any context that was given to AppendRow counts as part of
  // it.
  void FindValues(const FeatureRows& rows, size_t r, uint64_t* values);

  // These two append to the open row of `out`. The first copies the features of
  // row `r`, except those of ignored columns that were read only for a key.
  void AppendColumns(const FeatureRows& rows, size_t r, bool with_names,
                     FeatureRows& out) const;
  // The second adds the fields of the keys that have a value.
  void AppendFields(const uint64_t* values, const HistoryCodes* codes,
                    bool with_names, FeatureRows& out) const;

  // Appends row `r` to `out` as a row of the step after those in `history`.
  void AppendRow(const History& history, const FeatureRows& rows, size_t r,
                 bool is_context, FeatureRows& out);

 private:
  static constexpr size_t kMaxCodes = 64;

  struct Field {
    uint32_t index;  // In the FieldTable.
    uint32_t shift;  // Its place in HistoryCodes.
    uint32_t mask;
    bool is_rate;
    std::array<uint64_t, kMaxCodes> hashes;  // By code.
  };
  struct Key {
    std::vector<uint32_t> columns;  // Indices into `sums_`.
    std::vector<Field> fields = {};
    bool is_in_context = false;
  };

  // Takes the first row of `context`, and sets `values` for it alone.
  // FindValues then gives 0 for the keys that the context has settled.
  void SetContext(const FeatureRows& context, uint64_t* values);
  static std::string NameOfCode(const Field& field, uint32_t code);
  // Returns the index in `sums_` for a field of the FieldTable.
  uint32_t ColumnOf(uint32_t field) const {
    return column_of_field_[std::min<size_t>(field,
                                             column_of_field_.size() - 1)];
  }

  std::vector<Key> keys_;
  // The last item stands for all later fields. Column 0 is that of every field
  // which is in no key.
  std::vector<uint32_t> column_of_field_;
  std::vector<uint8_t> is_dropped_;  // By column.
  bool drops_any_ = false;
  // The sum of the hashes in each column, for the context and for a row.
  std::vector<uint64_t> context_sums_;
  std::vector<uint64_t> sums_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_HISTORY_HISTORY_FEATURES_H_
