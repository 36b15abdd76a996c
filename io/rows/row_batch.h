// The output of a parser: rows (RowBatch) and their hashed features
// (FeatureRows). Both use flat arrays that keep their memory when they are
// reused.

#ifndef FTRL_IO_ROWS_ROW_BATCH_H_
#define FTRL_IO_ROWS_ROW_BATCH_H_

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/base/buffer.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/rows/timestamp.h"

namespace ftrl {

inline constexpr float kNoLabel = std::numeric_limits<float>::quiet_NaN();

struct Row {
  bool aggregated() const { return impressions != 1; }
  // Sets the label and impressions of an aggregated row. Returns false if there
  // are more clicks than impressions.
  bool SetCounts(double clicks, double shown) {
    label = static_cast<float>(clicks / std::max(shown, 1.0));
    impressions = static_cast<float>(shown);
    return clicks <= shown;
  }

  float label = kNoLabel;  // 0 or 1; if aggregated, the share of clicks.
  float weight = 1;
  float base_margin = 0;
  float impressions = 1;
  uint32_t line = 0;  // The number of lines before this row in its block.
};

inline constexpr absl::string_view kTooManyClicks =
    "there are more clicks than impressions";

// A list of strings in one buffer. An index that was never set reads as empty.
class StringList {
 public:
  // Sets the string at `index`, and removes any strings after it.
  void Set(size_t index, absl::string_view text);
  // Replaces the strings from index `first` onwards with those of `more`.
  void Append(size_t first, const StringList& more);
  absl::string_view operator[](size_t index) const;
  // Returns true if every string is empty.
  bool empty() const { return text_.empty(); }
  void Truncate(size_t size);

 private:
  Buffer<char> text_;
  Buffer<size_t> ends_;
};

// Assigns consecutive indices to the fields that a parser has seen. Indices and
// references stay valid until Clear. Not thread-safe.
class FieldTable {
 public:
  struct Field {
    std::string name;
    uint64_t seed;
    uint32_t index;
    bool ignored;
  };

  // Fields that match one of the globs are marked as ignored.
  explicit FieldTable(GlobList ignored = {}) : ignored_(std::move(ignored)) {}
  FieldTable(const FieldTable&) = delete;
  FieldTable& operator=(const FieldTable&) = delete;

  // Returns the field called `name`, and adds it if it is new.
  const Field& Find(absl::string_view name);
  const Field& operator[](size_t index) const { return fields_[index]; }
  size_t size() const { return fields_.size(); }
  size_t name_bytes() const { return name_bytes_; }

  void Clear();

 private:
  GlobList ignored_;
  size_t name_bytes_ = 0;
  std::deque<Field> fields_;
  HashMap<absl::string_view, const Field*> by_name_;
};

// The features of consecutive rows. A row may repeat a feature. No value is 0.
struct FeatureRows {
  FeatureRows() { offsets.Add(0); }

  size_t rows() const { return offsets.size() - 1; }
  size_t open_row_size() const { return hashes.size() - offsets.back(); }
  float value(size_t i) const { return i < values.size() ? values[i] : 1; }

  // Adds a feature to the row that EndRow will close.
  void Add(uint32_t field, uint64_t hash, float value = 1) {
    if (value != 1) {
      values.Fill(hashes.size(), 1);
      values.Add(value);
    }
    hashes.Add(hash);
    fields.Add(field);
  }
  void EndRow() {
    if (!values.empty()) values.Fill(hashes.size(), 1);
    offsets.Add(static_cast<uint32_t>(hashes.size()));
  }
  // Discards the features added since the last EndRow.
  void AbandonRow();

  // Appends all rows of `more`, which must have fields and names.
  void AppendNamed(const FeatureRows& more);
  void Clear();

  Buffer<uint32_t> offsets;  // Row r is [offsets[r], offsets[r + 1]).
  Buffer<uint64_t> hashes;
  Buffer<float> values;     // Empty if all are 1.
  Buffer<uint32_t> fields;  // Valid if ParseOptions::fields was set.
  StringList names;         // Valid if ParseOptions::names was set.
};

// Says why a row could not be read.
struct BadRow {
  std::string column;  // Such as "column 3 ('price')"; may be empty.
  std::string cause;
  // The start of the next row is uncertain, so this row cannot be skipped.
  bool fatal = false;
  // The row is a report's total, which is left out without counting as bad.
  bool is_total = false;
};

// These return the error messages for exceeding kMaxRowFeatures, kMaxFields and
// kMaxKeyBytes, in that order.
std::string TooManyFeatures();
std::string TooManyKeys();
std::string KeyTooLong(absl::string_view key);

// Holds everything about consecutive rows except their features, which are
// processed in smaller slices that stay in the cache.
struct RowBatch {
  void Clear();

  Timestamp time(size_t row) const {
    return row < times.size() ? times[row] : Timestamp();
  }
  // Sets the time of the row that will be added next.
  void SetTime(Timestamp timestamp) {
    times.Fill(rows.size(), Timestamp());
    times.Add(timestamp);
  }

  Buffer<Row> rows;  // Includes a placeholder for each bad row.
  std::map<size_t, BadRow> bad_rows;
  Buffer<Timestamp> times;  // Filled if ParseOptions::times was set.
  StringList ids;
  StringList groups;
  std::vector<StringList> keys;  // One for each of FileLayout::keys.

  // These two count rows that were skipped and are not in `rows`.
  uint32_t delimiter_only_rows = 0;
  uint32_t rows_outside_window = 0;
  // For requests only: how many rows had a value in each ignored column.
  std::map<uint32_t, uint32_t> ignored_cells;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_ROW_BATCH_H_
