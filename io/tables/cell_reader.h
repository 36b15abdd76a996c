// The one place where a table's cell becomes features, a label or a time, by
// its column's role. Text, Arrow, JSON, tensors and single rows all come here.
// The vectorized readers of text and Arrow are tested against it.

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

// For each row: ReadTime, and if it is in_window(), ReadTargets, AddCell for
// its cells, AddDerived, and AddRow. `cells[i]` gives cell i, as text or a
// CellValue. Methods that return false have set fault(). One thread at a time.
class CellReader {
 public:
  struct FeatureColumn {
    Column::Role role = Column::IGNORED;
    uint32_t field = 0;
    uint64_t seed = 0;
    const BucketHasher* buckets = nullptr;  // For that role.
  };

  // `layout` and `fields` must outlive the reader.
  CellReader(const FileLayout& layout, ParseOptions options,
             FieldTable& fields);

  const FeatureColumn& column(uint32_t cell) const { return columns_[cell]; }
  const std::optional<uint32_t>& label() const { return label_; }
  const std::optional<uint32_t>& time() const { return time_; }
  // If ids are wanted.
  const std::optional<uint32_t>& id() const { return id_; }
  // Whether rows have a label, and no counts, weight, base margin or id.
  bool reads_only_labels() const {
    return label_ && !impressions_ && !weight_ && !base_margin_ && !id_;
  }
  const BadRow& fault() const { return fault_; }

  // The number of a column that a row names, after those of the layout if it is
  // not one of them. Unset after a fault.
  std::optional<uint32_t> FindColumn(const std::string& name);
  // The same for a key of JSON or a tensor, which may not be a derived column.
  std::optional<uint32_t> FindCell(const std::string& name);

  // Of any column of the layout; those that a time gives, after ReadTime.
  template <typename Cells>
  CellValue Value(Cells& cells, uint32_t cell) const {
    return cell < layout_.cells ? CellValue(cells[cell]) : derived(cell);
  }
  // Of a column that is no cell. 64 bytes past it may be read.
  absl::string_view derived(uint32_t cell) const {
    return derived_[cell - layout_.cells];
  }

  template <typename Cells>
  bool ReadTime(Cells& cells) {
    return !time_ || SetTime(Value(cells, *time_));
  }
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

  // The label, unless `skip_label`, and any counts, weight and base margin.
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

  // These add features to the open row: of a cell, of one item of a list of
  // categories that counts `times`, of one element of a list of numbers, and of
  // the columns that are no cells.
  bool AddCell(uint32_t cell, const CellValue& value, FeatureRows& features);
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
  bool AddElement(uint32_t cell, size_t index, const CellValue& value,
                  FeatureRows& features);
  bool AddDerived(FeatureRows& features);
  // Adds the item at `index` of a list, by whichever of those fits the role.
  bool AddListed(uint32_t cell, size_t index, const CellValue& value,
                 FeatureRows& features);

  // The name of the category that `value` is, until the next call. It is empty
  // for a missing value.
  absl::string_view CategoryName(uint32_t cell, const CellValue& value) {
    // The values of maps never had exponents.
    const absl::string_view text = Present(
        value, layout_.float32_exponents && cell < layout_.columns.size());
    return text.empty() ? text : CanonicalCategory(text);
  }

  // Adds `row` to `batch`, with its id, keys and time.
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
  // Of the row that `batch` gets next.
  template <typename Cells>
  void SetId(Cells& cells, RowBatch& batch) {
    if (id_) batch.ids.Set(batch.rows.size(), Value(cells, *id_).Text(digits_));
  }

  bool Fail(size_t cell, std::string cause);

 private:
  void AddColumn(const std::string& name, Column::Role role);
  // The trimmed text, until the next call. It is empty for one of `--missing`.
  absl::string_view Present(const CellValue& value,
                            bool float32_exponents = false) {
    const absl::string_view text = Trim(value.Text(digits_, float32_exponents));
    return layout_.spelling.IsMissing(text) ? "" : text;
  }
  // Sets `text` to the present text, spelt as ParseNumber takes it.
  bool Respell(uint32_t cell, const CellValue& value, absl::string_view& text) {
    text = Present(value);
    return !layout_.spelling.respells_numbers() || !value.is_plain_text() ||
           RespellMarks(cell, text);
  }
  bool RespellMarks(uint32_t cell, absl::string_view& text);
  bool SetLabel(const CellValue& value, Row& row);
  std::optional<double> ReadCount(uint32_t cell, const CellValue& value);
  bool SetCounts(double clicks, const CellValue& impressions, Row& row);
  bool SetWeight(const CellValue& value, Row& row);
  bool AddNumber(uint32_t cell, absl::string_view name, const CellValue& value,
                 FeatureRows& features);
  void SetKey(size_t k, const CellValue& value, RowBatch& batch);

  const FileLayout& layout_;
  const ParseOptions options_;
  FieldTable& fields_;
  std::optional<uint32_t> label_, impressions_, weight_, base_margin_, id_,
      time_;
  std::vector<FeatureColumn> columns_;  // By cell.
  std::deque<BucketHasher> buckets_;
  // With FileLayout::names_columns.
  std::deque<std::string> late_names_;
  HashMap<absl::string_view, uint32_t> by_name_;

  Buffer<char> folder_text_;
  std::vector<absl::string_view> derived_;
  std::optional<uint32_t> hour_, weekday_;  // In `derived_`.
  std::optional<ZoneClock> clock_;
  LastMinute last_minute_;
  Timestamp timestamp_;
  CellValue::Digits digits_ = {};
  Buffer<char> respelled_;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_CELL_READER_H_
