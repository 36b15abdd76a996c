// What the text of a table's cell means under its column's role, whether it
// came from a file or from memory.

#ifndef FTRL_IO_TABLES_CELL_READER_H_
#define FTRL_IO_TABLES_CELL_READER_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "io/base/text.h"
#include "io/rows/block.h"
#include "io/rows/numbers.h"
#include "io/rows/parser.h"
#include "io/tables/bucket_hasher.h"

namespace ftrl {

// For each row: ReadTime, and if it is in_window(), ReadTargets, AddCell for
// its cells, AddDerived, and AddRow. `cells[i]` gives the text of cell i.
// Methods that return false have set fault(). One thread at a time.
class CellReader {
 public:
  struct FeatureColumn {
    Column::Role role = Column::IGNORED;
    uint32_t field = 0;
    uint64_t seed = 0;
    const BucketHasher* buckets = nullptr;  // For that role.
    bool typed = false;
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
  // Says that a cell's text is of a number that its source gave as such, and so
  // is not in the file's spelling.
  void SetTyped(uint32_t cell, bool typed) { columns_[cell].typed = typed; }

  // Of any column of the layout; those that a time gives, after ReadTime.
  template <typename Cells>
  absl::string_view Text(Cells& cells, uint32_t cell) const {
    return cell < layout_.cells ? cells[cell] : derived(cell);
  }
  // Of a column that is no cell. 64 bytes past it may be read.
  absl::string_view derived(uint32_t cell) const {
    return derived_[cell - layout_.cells];
  }

  template <typename Cells>
  bool ReadTime(Cells& cells) {
    return !time_ || SetTime(Text(cells, *time_));
  }
  bool SetTime(absl::string_view text);
  bool SetTime(const WrittenTime& time);
  void SetTime(Moment moment) {
    moment_ = moment;
    const ZoneClock::Parts& parts = clock_->PartsOf(moment);
    if (hour_) derived_[*hour_] = parts.hour;
    if (weekday_) derived_[*weekday_] = parts.weekday;
  }
  Moment moment() const { return moment_; }
  bool in_window() const { return layout_.window.Holds(moment_); }

  // The label, unless `label_beside`, and any counts, weight and base margin.
  template <typename Cells>
  bool ReadTargets(Cells& cells, Row& row, bool label_beside = false) {
    if (label_ && !label_beside) {
      if (impressions_) {
        const std::optional<double> clicks =
            ReadCount(*label_, Text(cells, *label_));
        if (!clicks || !SetCounts(*clicks, Text(cells, *impressions_), row))
          return false;
      } else if (!SetLabel(Text(cells, *label_), row)) {
        return false;
      }
    }
    return (!weight_ || SetWeight(Text(cells, *weight_), row)) &&
           (!base_margin_ || SetBaseMargin(Text(cells, *base_margin_), row));
  }

  // These add features to the open row: of a cell, of one item of a list of
  // categories, of one of a list of numbers, and of the columns that are no
  // cells.
  bool AddCell(uint32_t cell, absl::string_view text, FeatureRows& features);
  bool AddItem(uint32_t cell, absl::string_view text, FeatureRows& features);
  bool AddElement(uint32_t cell, size_t index, absl::string_view text,
                  FeatureRows& features);
  bool AddDerived(FeatureRows& features);

  // Adds `row` to `batch`, with its id, keys and time.
  template <typename Cells>
  void AddRow(Cells& cells, const Row& row, RowBatch& batch) {
    SetId(cells, batch);
    for (size_t k = 0; k < layout_.keys.size(); ++k) {
      if (layout_.keys[k].kind == KeySource::Kind::kCell)
        SetKey(k, Text(cells, layout_.keys[k].cell), batch);
    }
    if (options_.times && time_) batch.SetTime(moment_);
    batch.rows.Add(row);
  }
  // Of the row that `batch` gets next.
  template <typename Cells>
  void SetId(Cells& cells, RowBatch& batch) const {
    if (id_) batch.ids.Set(batch.rows.size(), Text(cells, *id_));
  }

  bool Fail(size_t cell, std::string cause);

 private:
  void AddColumn(const std::string& name, Column::Role role);
  // Trimmed, and empty if it is one of `--missing`.
  absl::string_view Present(absl::string_view text) const {
    text = Trim(text);
    return layout_.spelling.IsMissing(text) ? "" : text;
  }
  // Makes `text` present, and spelt as ParseNumber takes it, until the next
  // call.
  bool Respell(uint32_t cell, absl::string_view& text) {
    text = Present(text);
    return !layout_.spelling.respells_numbers() || RespellMarks(cell, text);
  }
  bool RespellMarks(uint32_t cell, absl::string_view& text);

  bool SetLabel(absl::string_view text, Row& row);
  std::optional<double> ReadCount(uint32_t cell, absl::string_view text);
  bool SetCounts(double clicks, absl::string_view shown, Row& row);
  bool SetWeight(absl::string_view text, Row& row);
  bool SetBaseMargin(absl::string_view text, Row& row);
  bool AddNumber(uint32_t cell, absl::string_view name, absl::string_view text,
                 FeatureRows& features);
  void SetKey(size_t k, absl::string_view text, RowBatch& batch);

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
  Moment moment_;
  Buffer<char> respelt_;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_CELL_READER_H_
