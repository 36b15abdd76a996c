// The batch that every front end fills: rows and their hashed features, in flat
// arrays that keep their memory from one use to the next.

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
  // Returns false for more clicks than impressions.
  bool SetCounts(double clicks, double shown) {
    label = static_cast<float>(clicks / std::max(shown, 1.0));
    impressions = static_cast<float>(shown);
    return clicks <= shown;
  }

  float label = kNoLabel;  // 0 or 1; if aggregated, the share of clicks.
  float weight = 1;
  float base_margin = 0;
  float impressions = 1;
  uint32_t line = 0;  // Lines of the block before this row.
};

inline constexpr absl::string_view kTooManyClicks =
    "there are more clicks than impressions";

// Strings by index. Those never set are empty.
class StringList {
 public:
  // Indices must not fall. Setting the last one again replaces it.
  void Set(size_t index, absl::string_view text);
  // Sets all of `more`, from index `first`.
  void Append(size_t first, const StringList& more);
  absl::string_view operator[](size_t index) const;
  bool empty() const { return text_.empty(); }
  void Truncate(size_t size);

 private:
  Buffer<char> text_;
  Buffer<size_t> ends_;
};

// Numbers the fields that a parser has met. Numbers last until Clear.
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

  // The reference stays valid.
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
  // Forgets the features added since the last EndRow.
  void AbandonRow();

  // Appends all the rows of `more`, which has fields and names.
  void AppendNamed(const FeatureRows& more);
  void Clear();

  Buffer<uint32_t> offsets;  // Row r is [offsets[r], offsets[r + 1]).
  Buffer<uint64_t> hashes;
  Buffer<float> values;     // Empty if all are 1.
  Buffer<uint32_t> fields;  // Valid if ParseOptions::fields was set.
  StringList names;         // Valid if ParseOptions::names was set.
};

struct BadRow {
  std::string column;  // Such as "column 3 ('price')"; may be empty.
  std::string cause;
  // Where the next row starts is in doubt, so this one cannot be skipped.
  bool fatal = false;
};

// The cause for a row that is past kMaxRowFeatures.
std::string TooManyFeatures();
// The same for kMaxFields and kMaxKeyBytes.
std::string TooManyKeys();
std::string KeyTooLong(absl::string_view key);

// All that is known of consecutive rows but their features, which pass through
// in smaller slices that stay in the cache.
struct RowBatch {
  void Clear();

  Timestamp time(size_t row) const {
    return row < times.size() ? times[row] : Timestamp();
  }
  // Of the row that is added next.
  void SetTime(Timestamp timestamp) {
    times.Fill(rows.size(), Timestamp());
    times.Add(timestamp);
  }

  Buffer<Row> rows;  // Bad rows hold their place.
  std::map<size_t, BadRow> bad_rows;
  Buffer<Timestamp> times;  // If ParseOptions::times was set.
  StringList ids;
  StringList groups;
  std::vector<StringList> keys;  // One for each of FileLayout::keys.

  uint32_t delimiter_only_rows = 0;  // Left out of `rows`.
  uint32_t rows_out_of_time = 0;     // Likewise.
  // For requests: by column, the rows that had a value which is ignored.
  std::map<uint32_t, uint32_t> ignored_cells;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_ROW_BATCH_H_
