#include "io/table_parser.h"

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "io/cell_hasher.h"
#include "io/cells.h"
#include "io/feature_hash.h"
#include "io/limits.h"
#include "io/numbers.h"
#include "io/scan.h"
#include "io/text.h"

namespace ftrl {
namespace {

// Cell i lies after ends[i] and before ends[i + 1].
struct RowText {
  absl::string_view operator[](size_t i) const {
    const uint32_t begin = ends[i] + 1;
    return {text + begin, ends[i + 1] - begin};
  }

  const char* text;
  const uint32_t* ends;
  size_t cells;
};

struct FeatureColumn {
  Column::Role role = Column::IGNORED;
  uint32_t field = 0;
  uint64_t seed = 0;
};

class TableParser final : public TextParser {
 public:
  TableParser(const FileLayout& layout, ParseOptions options,
              FieldTable& fields);

  void Parse(size_t most_rows, RowBatch& batch, FeatureRows& features) override;

 private:
  void ParseQuoted(size_t most_rows, RowBatch& batch, FeatureRows& features);
  void ParseMarked(RowBatch& batch, FeatureRows& features);
  void AddRow(RowText cells, bool is_text, bool tidy, RowBatch& batch,
              FeatureRows& features);

  // These return false after setting `fault_`.
  bool ReadLabelAndWeight(RowText cells, Row& row);
  bool ReadCounts(RowText cells, Row& row);
  bool AddCells(RowText cells, const Buffer<uint32_t>& which,
                FeatureRows& features);
  bool AddNumber(uint32_t cell, absl::string_view text, FeatureRows& features);
  bool AddList(uint32_t cell, absl::string_view text, FeatureRows& features);
  bool Fail(size_t cell, std::string cause);

  bool IsHeader(RowText cells) const;
  void SetKeys(RowText cells, RowBatch& batch) const;

  const FileLayout& layout_;
  const ParseOptions options_;
  std::optional<uint32_t> label_, impressions_, weight_, id_;
  std::vector<FeatureColumn> columns_;  // By cell.
  CellHasher hasher_;
  Buffer<uint32_t> slow_cells_;  // Of the columns that `hasher_` does not have.
  Buffer<uint32_t> left_over_;
  Marks marks_;
  Cells quoted_;
  BadRow fault_;
};

TableParser::TableParser(const FileLayout& layout, ParseOptions options,
                         FieldTable& fields)
    : layout_(layout), options_(options), columns_(layout.columns.size()) {
  for (uint32_t cell = 0; cell < layout.columns.size(); ++cell) {
    const Column::Role role = layout.columns[cell].role();
    if (role == Column::LABEL) label_ = cell;
    if (role == Column::IMPRESSIONS) impressions_ = cell;
    if (role == Column::WEIGHT) weight_ = cell;
    if (role == Column::ID && options.ids) id_ = cell;
    if (!IsFeature(role)) continue;
    const FieldTable::Field& field = fields.Find(layout.columns[cell].name());
    columns_[cell] = {role, field.index, field.seed};
    if (role == Column::CATEGORY) hasher_.AddCategory(cell, field);
    if (role == Column::BUCKET) hasher_.AddBucket(cell, field);
    if (role == Column::NUMERIC || role == Column::MULTI || options.names) {
      slow_cells_.Add(cell);
    }
  }
}

void TableParser::Parse(size_t most_rows, RowBatch& batch,
                        FeatureRows& features) {
  ScanTable(rest_, layout_.delimiter, most_rows, marks_);
  if (!marks_.tidy && layout_.quotes &&
      absl::StrContains(rest_.substr(0, marks_.bytes), '"')) {
    ParseQuoted(most_rows, batch, features);
  } else {
    ParseMarked(batch, features);
  }
}

void TableParser::ParseQuoted(size_t most_rows, RowBatch& batch,
                              FeatureRows& features) {
  for (size_t i = 0; i < most_rows && !done(); ++i) {
    const size_t bytes = quoted_.Split(rest_, layout_.delimiter, true);
    const bool spans_lines = quoted_.lines() > 1;
    const bool unclosed = quoted_.fault() == Cells::Fault::kUnclosedQuote;
    if (quoted_.fault() != Cells::Fault::kNone ||
        (spans_lines && quoted_.size() != layout_.columns.size())) {
      AddBadRow({"",
                 absl::StrCat(unclosed      ? "a quote is never closed"
                              : spans_lines ? "a quote runs into other rows"
                                            : "text follows a closing quote",
                              "; if quotes are plain text here, give "
                              "--no-quotes"),
                 unclosed || spans_lines},
                batch, features);
    } else {
      AddRow({quoted_.text(), quoted_.ends(), quoted_.size()},
             IsUtf8Text(rest_.substr(0, bytes)), false, batch, features);
    }
    line_ += quoted_.lines();
    rest_.remove_prefix(bytes);
  }
}

void TableParser::ParseMarked(RowBatch& batch, FeatureRows& features) {
  const char* text = rest_.data();
  uint32_t* const offsets = marks_.offsets.data();
  uint32_t first = 0;
  for (const uint32_t last : marks_.line_ends) {
    const uint32_t begin = offsets[first] + 1;
    const uint32_t feed = offsets[last];
    if (feed > begin && text[feed - 1] == '\r') --offsets[last];
    const bool is_text =
        marks_.ascii || IsUtf8Text({text + begin, feed - begin});
    AddRow({text, offsets + first, last - first}, is_text, marks_.tidy, batch,
           features);
    offsets[last] = feed;
    first = last;
    ++line_;
  }
  rest_.remove_prefix(marks_.bytes);
}

void TableParser::AddRow(RowText cells, bool is_text, bool tidy,
                         RowBatch& batch, FeatureRows& features) {
  size_t filled = 0;
  while (filled < cells.cells && Trim(cells[filled]).empty()) ++filled;
  if (filled == cells.cells) [[unlikely]] {
    batch.delimiter_only_rows += cells.cells > 1;
    return;
  }
  Row row = {.line = line_};
  if (!is_text) {
    fault_ = NotText();
  } else if (cells.cells != layout_.columns.size()) {
    fault_ = {"", absl::StrCat("the row has ", Counted(cells.cells, "cell"),
                               ", but the file has ",
                               Counted(layout_.columns.size(), "column"))};
  } else if (!label_ && IsHeader(cells)) {
    Fail(0, "");
  } else if (ReadLabelAndWeight(cells, row)) {
    if (!options_.names) {
      hasher_.HashRow(cells.text, cells.ends, tidy, options_.fields, features,
                      left_over_);
    }
    if ((left_over_.empty() || AddCells(cells, left_over_, features)) &&
        (slow_cells_.empty() || AddCells(cells, slow_cells_, features))) {
      if (id_) batch.ids.Set(batch.rows.size(), cells[*id_]);
      if (!layout_.keys.empty()) SetKeys(cells, batch);
      batch.rows.Add(row);
      features.EndRow();
      return;
    }
  }
  if (is_text && cells.cells == layout_.columns.size()) {
    if (IsHeader(cells)) {
      fault_ = {"",
                "the row repeats the header; name the files one by one "
                "instead of joining them"};
    } else if (id_) {
      batch.ids.Set(batch.rows.size(), cells[*id_]);
    }
  }
  AddBadRow(std::exchange(fault_, {}), batch, features);
}

void TableParser::SetKeys(RowText cells, RowBatch& batch) const {
  batch.keys.resize(layout_.keys.size());
  for (size_t k = 0; k < layout_.keys.size(); ++k) {
    const uint32_t cell = layout_.keys[k].cell;
    const absl::string_view text = Trim(cells[cell]);
    if (text.empty()) continue;
    if (columns_[cell].role != Column::BUCKET) {
      batch.keys[k].Set(batch.rows.size(), CanonicalCategory(text));
    } else if (!IsMissing(text)) {
      batch.keys[k].Set(batch.rows.size(),
                        BucketName(ParseNumber(text).value_or(0)));
    }
  }
}

bool TableParser::ReadCounts(RowText cells, Row& row) {
  const std::optional<double> clicks = ParseCount(Trim(cells[*label_]));
  if (!clicks) return Fail(*label_, WhyNotCount(Trim(cells[*label_])));
  const std::optional<double> shown = ParseCount(Trim(cells[*impressions_]));
  if (!shown)
    return Fail(*impressions_, WhyNotCount(Trim(cells[*impressions_])));
  return row.SetCounts(*clicks, *shown) ||
         Fail(*label_, std::string(kTooManyClicks));
}

bool TableParser::ReadLabelAndWeight(RowText cells, Row& row) {
  if (label_ && impressions_) {
    if (!ReadCounts(cells, row)) return false;
  } else if (label_) {
    const absl::string_view text = Trim(cells[*label_]);
    if (const std::optional<float> label = ParseLabel(text)) {
      row.label = *label;
    } else if (layout_.needs_label || !IsMissing(text)) {
      return Fail(*label_, WhyNotLabel(text));
    }
  }
  if (weight_) {
    const absl::string_view text = Trim(cells[*weight_]);
    const std::optional<float> weight = ParseWeight(text);
    if (!weight) return Fail(*weight_, WhyNotWeight(text));
    row.weight = *weight;
  }
  return true;
}

bool TableParser::AddCells(RowText cells, const Buffer<uint32_t>& which,
                           FeatureRows& features) {
  for (const uint32_t cell : which) {
    const FeatureColumn& column = columns_[cell];
    const absl::string_view text = Trim(cells[cell]);
    if (text.empty()) continue;
    if (column.role == Column::CATEGORY) {
      const absl::string_view name = CanonicalCategory(text);
      if (options_.names) features.names.Set(features.hashes.size(), name);
      features.Add(column.field, HashFeature(column.seed, name));
    } else if (!(column.role == Column::MULTI
                     ? AddList(cell, text, features)
                     : AddNumber(cell, text, features))) {
      return false;
    }
  }
  return true;
}

bool TableParser::AddNumber(uint32_t cell, absl::string_view text,
                            FeatureRows& features) {
  if (IsMissing(text)) return true;
  const FeatureColumn& column = columns_[cell];
  if (column.role == Column::NUMERIC) {
    const std::optional<float> value = ParseValue(text);
    if (!value) return Fail(cell, WhyNotValue(text));
    if (*value != 0)
      features.Add(column.field, HashFeature(column.seed, ""), *value);
    return true;
  }
  const std::optional<double> number = ParseNumber(text);
  if (!number || !std::isfinite(*number)) return Fail(cell, WhyNotValue(text));
  if (options_.names)
    features.names.Set(features.hashes.size(), BucketName(*number));
  features.Add(column.field, hasher_.HashBucket(cell, column.seed, *number));
  return true;
}

bool TableParser::AddList(uint32_t cell, absl::string_view text,
                          FeatureRows& features) {
  const FeatureColumn& column = columns_[cell];
  for (const absl::string_view item :
       absl::StrSplit(text, layout_.multi_separator)) {
    const absl::string_view trimmed = Trim(item);
    if (trimmed.empty()) continue;
    if (features.open_row_size() >= kMaxRowFeatures)
      return Fail(cell, TooManyFeatures());
    const absl::string_view name = CanonicalCategory(trimmed);
    if (options_.names) features.names.Set(features.hashes.size(), name);
    features.Add(column.field, HashFeature(column.seed, name));
  }
  return true;
}

bool TableParser::Fail(size_t cell, std::string cause) {
  fault_ = {absl::StrCat("column ", cell + 1, " (",
                         Quoted(layout_.columns[cell].name()), ")"),
            std::move(cause)};
  return false;
}

bool TableParser::IsHeader(RowText cells) const {
  if (!layout_.has_header || cells.cells < 2) return false;
  // Backwards, since a byte-order mark may spoil the first cell.
  for (size_t i = cells.cells - 1; i > 0; --i) {
    if (!absl::EqualsIgnoreCase(Trim(cells[i]), layout_.columns[i].name())) {
      return false;
    }
  }
  return absl::EqualsIgnoreCase(
      Trim(absl::StripPrefix(cells[0], kByteOrderMark)),
      layout_.columns[0].name());
}

}  // namespace

std::unique_ptr<Parser> MakeTableParser(const FileLayout& layout,
                                        ParseOptions options,
                                        FieldTable& fields) {
  return std::make_unique<TableParser>(layout, options, fields);
}

}  // namespace ftrl
