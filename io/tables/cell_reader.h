// Converts the cells of a table into features, labels and timestamps, according
// to the role of each column. Text, Arrow, JSON, tensors and single rows all
// use this code, so they produce the same features. The vectorized readers of
// text and Arrow are tested against it.

#ifndef FTRL_IO_TABLES_CELL_READER_H_
#define FTRL_IO_TABLES_CELL_READER_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "io/base/limits.h"
#include "io/base/text.h"
#include "io/rows/block.h"
#include "io/rows/cell_value.h"
#include "io/rows/feature_hash.h"
#include "io/rows/numbers.h"
#include "io/rows/parser.h"
#include "io/tables/bucket_hasher.h"

namespace ftrl {

// To read a row, call ReadTime. If the row is in_window(), then call
// ReadTargets, AddCell for each feature cell, AddDerived, and AddRow.
//
// A `cell` argument is a column index. In the templates, `cells[i]` must return
// cell i of the row, as text or as a CellValue. A derived column is one whose
// value comes from a folder name or from the timestamp instead of a cell.
//
// The methods that read a value return false if it is invalid, and fault() then
// describes the error. This class is not thread-safe.
class CellReader {
 public:
  // What is needed to hash the values of one column.
  struct FeatureColumn {
    Column::Role role = Column::IGNORED;
    uint32_t field = 0;
    uint64_t seed = 0;
    const BucketHasher* buckets = nullptr;  // Set only for the BUCKET role.
    // If set, text is split at these bytes and not at `--multi-separator`.
    const ByteSet* separators = nullptr;
    bool lenient = false;         // See Column.lenient in io/input.proto.
    float max_value = kMaxValue;  // The largest that a numeric column takes.
  };

  // `layout` and `fields` must outlive the reader.
  CellReader(const FileLayout& layout, ParseOptions options,
             FieldTable& fields);

  const FeatureColumn& column(uint32_t cell) const { return columns_[cell]; }
  // The indices of the columns with these roles, if there are any. id() is also
  // unset unless ParseOptions::ids was set.
  const std::optional<uint32_t>& label() const { return label_; }
  const std::optional<uint32_t>& time() const { return time_; }
  const std::optional<uint32_t>& id() const { return id_; }
  // Returns true if rows have a label, but no impression count, weight, base
  // margin or id.
  bool reads_only_labels() const {
    return label_ && !impressions_ && !weight_ && !base_margin_ && !id_;
  }
  const BadRow& fault() const { return fault_; }

  // Returns the index of the column called `name`, for rows that name their
  // columns. A name that is not in the layout gets the next free index. If the
  // name is not allowed or exceeds a limit, sets fault() and returns nullopt.
  std::optional<uint32_t> FindColumn(const std::string& name);
  // Like FindColumn, but rejects the name of a derived column. Use it for JSON
  // keys and tensor names.
  std::optional<uint32_t> FindCell(const std::string& name);

  // Returns the value of any column of the layout. Columns that are derived
  // from the timestamp are valid only after ReadTime.
  template <typename Cells>
  CellValue Value(Cells& cells, uint32_t cell) const {
    return cell < layout_.cells ? CellValue(cells[cell]) : derived(cell);
  }
  // Returns the text of a derived column. The 64 bytes after it are readable.
  absl::string_view derived(uint32_t cell) const {
    return derived_[cell - layout_.cells];
  }

  // Reads the row's timestamp, if the layout has a time column.
  template <typename Cells>
  bool ReadTime(Cells& cells) {
    return !time_ || SetTime(Value(cells, *time_));
  }
  // These set timestamp() and the columns derived from it. The layout must have
  // a time column. A missing time is an error only if a time window is set. In
  // a lenient column, a time that cannot be read is missing.
  bool SetTime(const CellValue& value);
  bool SetTime(const WrittenTime& time);
  void SetTime(Timestamp timestamp) {
    timestamp_ = timestamp;
    const ZoneClock::Parts& parts = clock_->PartsOf(timestamp);
    if (hour_) derived_[*hour_] = parts.hour;
    if (weekday_) derived_[*weekday_] = parts.weekday;
  }
  Timestamp timestamp() const { return timestamp_; }
  bool in_window() const { return layout_.window.Holds(timestamp_); }

  // Reads the label, impression count, weight and base margin into `row`, where
  // the layout has them. `skip_label` leaves out the first two, for callers
  // that get their labels separately.
  template <typename Cells>
  bool ReadTargets(Cells& cells, Row& row, bool skip_label = false) {
    if (label_ && !skip_label) {
      if (impressions_) {
        const std::optional<double> clicks =
            ReadCount(*label_, Value(cells, *label_));
        if (!clicks || !SetCounts(*clicks, Value(cells, *impressions_), row))
          return false;
      } else if (!SetLabel(Value(cells, *label_), row)) {
        return false;
      }
    }
    return (!weight_ || SetWeight(Value(cells, *weight_), row)) &&
           (!base_margin_ || SetBaseMargin(Value(cells, *base_margin_), row));
  }

  bool SetBaseMargin(const CellValue& value, Row& row);

  // Adds the features of a cell to the open row of `features`. The column must
  // have a feature role. A missing value adds nothing.
  bool AddCell(uint32_t cell, const CellValue& value, FeatureRows& features);
  // Adds one category, without splitting it, with `times` as its feature value.
  bool AddItem(uint32_t cell, const CellValue& value, FeatureRows& features,
               float times = 1) {
    const absl::string_view name = CategoryName(cell, value);
    if (name.empty()) return true;
    if (features.open_row_size() >= kMaxRowFeatures) [[unlikely]]
      return Fail(cell, TooManyFeatures());
    if (options_.names) features.names.Set(features.hashes.size(), name);
    features.Add(columns_[cell].field, HashFeature(columns_[cell].seed, name),
                 times);
    return true;
  }
  // Adds one element of a list of numbers. `index` is the name of its feature.
  bool AddElement(uint32_t cell, size_t index, const CellValue& value,
                  FeatureRows& features);
  // Adds the features of all derived columns.
  bool AddDerived(FeatureRows& features);
  // Adds the item at `index` of a list with AddItem or AddElement, depending on
  // the column's role. Fails if the role does not accept lists.
  bool AddListItem(uint32_t cell, size_t index, const CellValue& value,
                   FeatureRows& features);

  // Returns the feature name of `value` as a category, or an empty string if it
  // is missing. The result is valid until the reader reads another value.
  absl::string_view CategoryName(uint32_t cell, const CellValue& value) {
    // `float32_exponents` does not apply to columns outside the layout, such as
    // the keys of a map.
    const absl::string_view text = Present(
        value, layout_.float32_exponents && cell < layout_.columns.size());
    return text.empty() ? text : CanonicalCategory(text);
  }

  // Appends `row` to `batch`, with its id, timestamp, and slice or group keys.
  template <typename Cells>
  void AddRow(Cells& cells, const Row& row, RowBatch& batch) {
    SetId(cells, batch);
    for (size_t k = 0; k < layout_.keys.size(); ++k) {
      if (layout_.keys[k].kind == KeySource::Kind::kCell)
        SetKey(k, Value(cells, layout_.keys[k].cell), batch);
    }
    if (options_.times && time_) batch.SetTime(timestamp_);
    batch.rows.Add(row);
  }
  // Sets the id of the next row that is appended to `batch`.
  template <typename Cells>
  void SetId(Cells& cells, RowBatch& batch) {
    if (id_) batch.ids.Set(batch.rows.size(), Value(cells, *id_).Text(digits_));
  }

  // Sets fault() to an error in column `cell`, and returns false.
  bool Fail(size_t cell, std::string cause);

 private:
  void AddColumn(const std::string& name, Column::Role role, bool lenient);
  // Returns the trimmed text of `value`, or an empty string if it is listed in
  // `--missing`. The result is valid until the next call.
  absl::string_view Present(const CellValue& value,
                            bool float32_exponents = false) {
    const absl::string_view text = Trim(value.Text(digits_, float32_exponents));
    return layout_.spelling.IsMissing(text) ? "" : text;
  }
  // Sets `text` to Present(value), with the input's decimal and thousands marks
  // converted to the form that ParseNumber accepts.
  bool Normalize(uint32_t cell, const CellValue& value,
                 absl::string_view& text) {
    text = Present(value);
    return !value.is_plain_text() || (text.size() == 1 && IsDigit(text[0])) ||
           RespellMarks(cell, text);
  }
  bool RespellMarks(uint32_t cell, absl::string_view& text);
  bool SetMissingTime();
  bool SetLabel(const CellValue& value, Row& row);
  std::optional<double> ReadCount(uint32_t cell, const CellValue& value);
  bool SetCounts(double clicks, const CellValue& impressions, Row& row);
  bool SetWeight(const CellValue& value, Row& row);
  bool AddNumber(uint32_t cell, absl::string_view name, const CellValue& value,
                 FeatureRows& features);
  // Handles a value that is not missing, but that AddNumber cannot use.
  bool AddNonNumber(uint32_t cell, const CellValue& value,
                    FeatureRows& features);
  // Like Fail, for the rejected number `text`. The error is fatal if `text`
  // shows that the file's other numbers may have been misread.
  bool FailOnNumber(uint32_t cell, absl::string_view text, std::string cause);
  void SetKey(size_t k, const CellValue& value, RowBatch& batch);

  const FileLayout& layout_;
  const ParseOptions options_;
  FieldTable& fields_;
  std::optional<uint32_t> label_, impressions_, weight_, base_margin_, id_,
      time_;
  std::vector<FeatureColumn> columns_;  // Indexed by cell.
  std::deque<BucketHasher> buckets_;
  // These two are used if FileLayout::names_columns is set. `late_names_` holds
  // the names of the columns that rows have added to those of the layout.
  std::deque<std::string> late_names_;
  HashMap<absl::string_view, uint32_t> by_name_;

  Buffer<char> folder_text_;
  std::vector<absl::string_view> derived_;
  std::optional<uint32_t> hour_, weekday_;  // Indices into `derived_`.
  std::optional<ZoneClock> clock_;
  LastMinute last_minute_;
  Timestamp timestamp_;
  CellValue::Digits digits_ = {};
  Buffer<char> respelled_;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_CELL_READER_H_
