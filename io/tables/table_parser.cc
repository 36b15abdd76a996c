#include "io/tables/table_parser.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/base/text.h"
#include "io/rows/cells.h"
#include "io/rows/scan.h"
#include "io/tables/cell_reader.h"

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

inline bool LeaveOutIfEmpty(RowText cells, RowBatch& batch) {
  for (size_t i = 0; i < cells.cells; ++i) {
    if (!Trim(cells[i]).empty()) return false;
  }
  batch.delimiter_only_rows += cells.cells > 1;
  return true;
}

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

  // These return false after a fault of `reader_`.
  bool ReadLabelAndWeight(RowText cells, Row& row);
  bool AddCells(RowText cells, const Buffer<uint32_t>& which,
                FeatureRows& features);

  bool IsHeader(RowText cells) const;
  // Whether the first two lines of `text` would be rows, were quotes plain
  // text.
  bool StartsLikeTwoRows(absl::string_view text) const;

  const FileLayout& layout_;
  const ParseOptions options_;
  CellReader reader_;
  // Of the columns that the hasher does not have.
  Buffer<uint32_t> slow_cells_;
  Buffer<uint32_t> left_over_;
  Marks marks_;
  Cells quoted_;
};

TableParser::TableParser(const FileLayout& layout, ParseOptions options,
                         FieldTable& fields)
    : layout_(layout), options_(options), reader_(layout, options, fields) {
  for (uint32_t cell = 0; cell < layout.columns.size(); ++cell) {
    const Column::Role role = layout.columns[cell].role();
    if (!IsFeature(role)) continue;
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
      const absl::string_view text = rest_.substr(0, bytes);
      if (spans_lines && !batch.doubtful_quote_line && StartsLikeTwoRows(text))
        batch.doubtful_quote_line = line_;
      const RowText cells = {quoted_.text(), quoted_.ends(), quoted_.size()};
      // That is how a table of one column writes an empty cell.
      const bool is_empty_cell = layout_.columns.size() == 1 &&
                                 Trim(absl::StripSuffix(text, "\n")) == "\"\"";
      if (is_empty_cell || !LeaveOutIfEmpty(cells, batch))
        AddRow(cells, IsUtf8Text(text), false, batch, features);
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
    const RowText cells = {text, offsets + first, last - first};
    if (!LeaveOutIfEmpty(cells, batch)) {
      AddRow(cells, marks_.ascii || IsUtf8Text({text + begin, feed - begin}),
             marks_.tidy, batch, features);
    }
    offsets[last] = feed;
    first = last;
    ++line_;
  }
  rest_.remove_prefix(marks_.bytes);
}

void TableParser::AddRow(RowText cells, bool is_text, bool tidy,
                         RowBatch& batch, FeatureRows& features) {
  Row row = {.line = line_};
  if (!is_text) return AddBadRow(NotText(), batch, features);
  if (cells.cells != layout_.columns.size()) {
    return AddBadRow(
        {"", absl::StrCat("the row has ", Counted(cells.cells, "cell"),
                          ", but the file has ",
                          Counted(layout_.columns.size(), "column"))},
        batch, features);
  }
  const auto set_id = [&] {
    if (reader_.id()) batch.ids.Set(batch.rows.size(), cells[*reader_.id()]);
  };
  if ((reader_.label() || !IsHeader(cells)) && ReadLabelAndWeight(cells, row)) {
    if (!options_.names)
      reader_.hasher().HashRow(cells.text, cells.ends, tidy, options_.fields,
                               features, left_over_);
    if ((left_over_.empty() || AddCells(cells, left_over_, features)) &&
        (slow_cells_.empty() || AddCells(cells, slow_cells_, features))) {
      set_id();
      for (size_t k = 0; k < layout_.keys.size(); ++k)
        reader_.SetKey(k, cells[layout_.keys[k].cell], batch);
      batch.rows.Add(row);
      features.EndRow();
      return;
    }
  }
  if (IsHeader(cells)) {
    return AddBadRow({"",
                      "the row repeats the header; name the files one by one "
                      "instead of joining them"},
                     batch, features);
  }
  set_id();
  AddBadRow(reader_.fault(), batch, features);
}

bool TableParser::ReadLabelAndWeight(RowText cells, Row& row) {
  return reader_.ReadLabel(cells, row) && reader_.ReadWeight(cells, row);
}

bool TableParser::AddCells(RowText cells, const Buffer<uint32_t>& which,
                           FeatureRows& features) {
  return std::all_of(which.begin(), which.end(), [&](uint32_t cell) {
    return reader_.AddCell(cell, cells[cell], features);
  });
}

bool TableParser::StartsLikeTwoRows(absl::string_view text) const {
  if (layout_.columns.size() < 2) return false;
  const std::optional<uint32_t>& label = reader_.label();
  Cells cells;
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
