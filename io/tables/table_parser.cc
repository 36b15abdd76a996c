#include "io/tables/table_parser.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/base/text.h"
#include "io/rows/cells.h"
#include "io/tables/cell_reader.h"
#include "io/tables/column_hasher.h"
#include "io/tables/table_tile.h"

namespace ftrl {
namespace {

template <typename RowCells>
bool IsEmptyRow(const RowCells& cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!Trim(cells[i]).empty()) return false;
  }
  return true;
}

// Rows go a tile at a time. Any that is out of the ordinary is read again by
// ParseCarefully, which alone finds faults and words them.
class TableParser final : public TextParser {
 public:
  TableParser(const FileLayout& layout, ParseOptions options,
              FieldTable& fields)
      : layout_(layout),
        options_(options),
        reader_(layout, options, fields),
        tile_(layout),
        hasher_(layout, reader_),
        only_labels_(reader_.reads_only_labels() && layout.keys.empty() &&
                     !options.names) {}

  absl::Status Start(const Block& block) override {
    next_row_ = tile_.rows();
    return TextParser::Start(block);
  }
  void Parse(size_t most_rows, RowBatch& batch, FeatureRows& features) override;

 private:
  // Sets `labels_`, with NaN for any that needs care.
  void ReadLabels();
  // Adds all of a row of the tile but its features, or else returns false and
  // adds nothing. With names, it does add the features.
  bool AddOrdinary(const TableTile::RowText& text, size_t bytes,
                   RowBatch& batch, FeatureRows& features);
  // Takes one row off `rest_`.
  void ParseCarefully(RowBatch& batch, FeatureRows& features);
  void AddCarefully(bool is_text, RowBatch& batch, FeatureRows& features);

  // Returns false after a fault of `reader_`.
  template <typename RowCells>
  bool AddCells(const RowCells& cells, FeatureRows& features);
  template <typename RowCells>
  void AddRow(const RowCells& cells, const Row& row, RowBatch& batch);

  template <typename RowCells>
  bool IsHeader(const RowCells& cells) const;
  void NoteIfDoubtful(absl::string_view several_lines, RowBatch& batch);
  // Whether the first two lines of `text` would be rows, were quotes plain
  // text.
  bool StartsLikeTwoRows(absl::string_view text);

  const FileLayout& layout_;
  const ParseOptions options_;
  CellReader reader_;
  TableTile tile_;
  ColumnHasher hasher_;
  // Whether a row is just a label and its features.
  const bool only_labels_;
  Pieces label_cells_;
  std::array<float, TableTile::kMostRows> labels_ = {};  // By place.
  size_t next_row_ = 0;
  uint64_t doubtful_places_ = 0;
  Cells cells_;
  Cells unquoted_;
};

void TableParser::Parse(size_t most_rows, RowBatch& batch,
                        FeatureRows& features) {
  if (next_row_ == tile_.rows()) {
    tile_.Load(rest_);
    next_row_ = 0;
    if (tile_.rows() == 0) return ParseCarefully(batch, features);
    if (!options_.names) doubtful_places_ = hasher_.Hash(tile_);
    if (only_labels_) ReadLabels();
  }
  // The places of the rows whose features are still to be added.
  size_t begin = 0;
  size_t end = 0;
  const auto add_features = [&] {
    if (begin == end || options_.names) return;
    hasher_.features().AppendRows(begin, end, options_.fields, features);
    features.EndRow();
    begin = end;
  };
  const size_t last = std::min(tile_.rows(), next_row_ + most_rows);
  for (size_t r = std::exchange(next_row_, last); r < last; ++r) {
    const TableTile::RowText& text = tile_.row(r);
    const size_t bytes = text.end - (r == 0 ? 0 : tile_.row(r - 1).end);
    if (AddOrdinary(text, bytes, batch, features)) [[likely]] {
      if (begin == end) begin = text.place;
      end = text.place + 1;
      line_ += text.lines;
      rest_.remove_prefix(bytes);
    } else {
      add_features();
      ParseCarefully(batch, features);
    }
  }
  add_features();
}

void TableParser::ReadLabels() {
  tile_.ReadColumn(reader_.label().value_or(0), label_cells_);
  for (size_t place = 0; place < tile_.places(); ++place)
    labels_[place] = LabelOrNan(label_cells_[place]);
}

inline bool TableParser::AddOrdinary(const TableTile::RowText& text,
                                     size_t bytes, RowBatch& batch,
                                     FeatureRows& features) {
  if (text.place == TableTile::kIrregular ||
      (doubtful_places_ >> text.place & 1) != 0)
    return false;
  if (only_labels_ && text.lines == 1 && !std::isnan(labels_[text.place])) {
    batch.rows.Add({.label = labels_[text.place], .line = line_});
    return true;
  }
  const TableTile::RowCells cells = tile_.cells(text.place);
  // An id is given back as it was written.
  if (text.mended && reader_.id() && absl::EndsWith(cells[*reader_.id()], " "))
    return false;
  Row row = {.line = line_};
  if (!reader_.ReadLabel(cells, row) || !reader_.ReadWeight(cells, row))
    return false;
  if (std::isnan(row.label) && (IsEmptyRow(cells) || IsHeader(cells)))
    return false;
  if (options_.names) {
    if (!AddCells(cells, features)) {
      features.AbandonRow();
      return false;
    }
    features.EndRow();
  }
  if (text.lines > 1) NoteIfDoubtful(rest_.substr(0, bytes), batch);
  AddRow(cells, row, batch);
  return true;
}

void TableParser::ParseCarefully(RowBatch& batch, FeatureRows& features) {
  const size_t bytes = cells_.Split(rest_, layout_.delimiter, layout_.quotes);
  const bool spans_lines = cells_.lines() > 1;
  const bool unclosed = cells_.fault() == Cells::Fault::kUnclosedQuote;
  if (cells_.fault() != Cells::Fault::kNone ||
      (spans_lines && cells_.size() != layout_.columns.size())) {
    AddBadRow(
        {"",
         absl::StrCat(unclosed      ? "a quote is never closed"
                      : spans_lines ? "a quote runs into other rows"
                                    : "text follows a closing quote",
                      "; if quotes are plain text here, give --no-quotes"),
         unclosed || spans_lines},
        batch, features);
  } else {
    const absl::string_view text = rest_.substr(0, bytes);
    if (spans_lines) NoteIfDoubtful(text, batch);
    // That is how a table of one column writes an empty cell.
    const bool is_empty_cell = layout_.columns.size() == 1 &&
                               Trim(absl::StripSuffix(text, "\n")) == "\"\"";
    if (is_empty_cell || !IsEmptyRow(cells_)) {
      AddCarefully(IsUtf8Text(text), batch, features);
    } else {
      batch.delimiter_only_rows += cells_.size() > 1;
    }
  }
  line_ += cells_.lines();
  rest_.remove_prefix(bytes);
}

void TableParser::AddCarefully(bool is_text, RowBatch& batch,
                               FeatureRows& features) {
  if (!is_text) return AddBadRow(NotText(), batch, features);
  if (cells_.size() != layout_.columns.size()) {
    return AddBadRow(
        {"", absl::StrCat("the row has ", Counted(cells_.size(), "cell"),
                          ", but the file has ",
                          Counted(layout_.columns.size(), "column"))},
        batch, features);
  }
  Row row = {.line = line_};
  if ((reader_.label() || !IsHeader(cells_)) &&
      reader_.ReadLabel(cells_, row) && reader_.ReadWeight(cells_, row) &&
      AddCells(cells_, features)) {
    features.EndRow();
    return AddRow(cells_, row, batch);
  }
  if (IsHeader(cells_)) {
    return AddBadRow({"",
                      "the row repeats the header; name the files one by one "
                      "instead of joining them"},
                     batch, features);
  }
  if (reader_.id()) batch.ids.Set(batch.rows.size(), cells_[*reader_.id()]);
  AddBadRow(reader_.fault(), batch, features);
}

template <typename RowCells>
bool TableParser::AddCells(const RowCells& cells, FeatureRows& features) {
  for (uint32_t cell = 0; cell < cells.size(); ++cell) {
    if (IsFeature(reader_.column(cell).role) &&
        !reader_.AddCell(cell, cells[cell], features))
      return false;
  }
  return true;
}

template <typename RowCells>
inline void TableParser::AddRow(const RowCells& cells, const Row& row,
                                RowBatch& batch) {
  if (reader_.id()) batch.ids.Set(batch.rows.size(), cells[*reader_.id()]);
  for (size_t k = 0; k < layout_.keys.size(); ++k)
    reader_.SetKey(k, cells[layout_.keys[k].cell], batch);
  batch.rows.Add(row);
}

void TableParser::NoteIfDoubtful(absl::string_view several_lines,
                                 RowBatch& batch) {
  if (!batch.doubtful_quote_line && StartsLikeTwoRows(several_lines))
    batch.doubtful_quote_line = line_;
}

bool TableParser::StartsLikeTwoRows(absl::string_view text) {
  if (layout_.columns.size() < 2) return false;
  const std::optional<uint32_t>& label = reader_.label();
  Cells& cells = unquoted_;
  for (int rows = 0; rows < 2;) {
    if (text.empty()) return false;
    text.remove_prefix(cells.Split(text, layout_.delimiter, false));
    if (cells.size() == 1 && Trim(cells[0]).empty()) continue;
    if (cells.size() != layout_.columns.size() ||
        (label && !ParseNumber(Trim(cells[*label])) &&
         !ParseLabel(Trim(cells[*label]))))
      return false;
    ++rows;
  }
  return true;
}

template <typename RowCells>
bool TableParser::IsHeader(const RowCells& cells) const {
  if (!layout_.has_header || cells.size() < 2) return false;
  // Backwards, since a byte-order mark may spoil the first cell.
  for (size_t i = cells.size() - 1; i > 0; --i) {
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

size_t WholeTableRows(absl::string_view text, const FileLayout& layout) {
  return WholeRowBytes(text, layout.delimiter, layout.quotes);
}

bool LooksLikeTsv(absl::string_view line) {
  return DelimiterOfLine(line, '\t') == '\t' && absl::StrContains(line, '\t');
}

bool LooksLikeCsv(absl::string_view line) {
  const char delimiter = DelimiterOfLine(line, '\t');
  return delimiter == ',' || delimiter == ';';
}

}  // namespace ftrl
