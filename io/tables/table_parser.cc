#include "io/tables/table_parser.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "io/base/text.h"
#include "io/rows/cells.h"
#include "io/rows/numbers.h"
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

// Returns advice to append to an error message if the first line of `row`
// suggests that `--escape` is missing or is the cause, or else an empty string.
std::string EscapeHint(absl::string_view row, const FileLayout& layout) {
  row = row.substr(0, row.find('\n') + 1);
  const auto has = [&](char next) {
    return absl::StrContains(row, std::string{'\\', next});
  };
  if (layout.escape != 0) {
    return absl::StrContains(row, std::string{layout.escape, '\n'})
               ? ". It ends with the --escape character, which joins it to the "
                 "next line"
               : "";
  }
  return (has('"') || has(layout.delimiter) || has('\n'))
             ? ". If a backslash escapes what follows it, give --escape '\\'"
             : "";
}

// Parses rows a tile at a time with SIMD. Any row that this fast path cannot
// handle is read again by ParseRowSlowly, which is the only code that reports
// errors.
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
    next_escape_ = nullptr;
    return TextParser::Start(block);
  }
  void Parse(size_t max_rows, RowBatch& batch, FeatureRows& features) override;
  ColumnRows ParseColumns(size_t max_rows, RowBatch& batch) override {
    return FillTile() ? AddRows(RowLimit(max_rows), batch, nullptr)
                      : ColumnRows();
  }

 private:
  // Loads and hashes the next tile, unless this one has rows left. Returns
  // false if the next row cannot be part of a tile.
  bool FillTile();
  size_t RowLimit(size_t max_rows) const {
    return std::min(tile_.rows(), next_row_ + max_rows);
  }
  size_t BytesOf(size_t r) const {
    return tile_.row(r).end - (r == 0 ? 0 : tile_.row(r - 1).end);
  }
  // Consumes rows of the tile with TryAddRow, until it fails or they reach row
  // `limit`. Returns their places.
  ColumnRows AddRows(size_t limit, RowBatch& batch, FeatureRows* named);
  // Returns the lines of `rest_` before the first one with an escape character,
  // which a tile cannot read.
  absl::string_view BeforeEscape();
  // Sets `labels_`, with NaN for each label that is left to `reader_`.
  void ReadLabels();
  // Appends a row of the tile to `batch`, or returns false and adds nothing if
  // the row needs the slow path. The caller adds the row's features, unless
  // ParseOptions::names is set, in which case they are added to `named`.
  bool TryAddRow(const TableTile::RowText& text, size_t bytes, RowBatch& batch,
                 FeatureRows* named);
  // Consumes one row of `rest_`, splitting it byte by byte into `cells_`.
  void ParseRowSlowly(RowBatch& batch, FeatureRows& features);
  // Appends the row in `cells_`, whose source is `text`, or reports it as bad.
  void AddRowSlowly(absl::string_view text, RowBatch& batch,
                    FeatureRows& features);

  // Adds all features of a row. On an error, returns false and leaves the cause
  // in `reader_.fault()`.
  template <typename RowCells>
  bool AddCells(const RowCells& cells, FeatureRows& features);

  template <typename RowCells>
  bool IsHeader(const RowCells& cells) const;
  // Returns true if two consecutive lines of `text` would be valid rows with
  // quotes read as plain text. A stray quote has then probably joined them.
  bool LooksLikeSeveralRows(absl::string_view text);

  const FileLayout& layout_;
  const ParseOptions options_;
  CellReader reader_;
  TableTile tile_;
  ColumnHasher hasher_;
  // True if a row needs nothing but its label, its features and its timestamp.
  const bool only_labels_;
  TextSpans label_cells_;
  std::array<float, TableTile::kMaxRows> labels_ = {};  // Indexed by place.
  size_t next_row_ = 0;       // The next row of `tile_` to parse.
  uint64_t slow_places_ = 0;  // A mask of the places that TryAddRow rejects.
  // The next escape character, or the end of the block if there is none. It is
  // null until the block has been searched.
  const char* next_escape_ = nullptr;
  Cells cells_;
  Cells unquoted_;
};

void TableParser::Parse(size_t max_rows, RowBatch& batch,
                        FeatureRows& features) {
  if (!FillTile()) return ParseRowSlowly(batch, features);
  for (const size_t limit = RowLimit(max_rows);; ++next_row_) {
    const ColumnRows added = AddRows(limit, batch, &features);
    if (!options_.names) added.AppendTo(options_.fields, features);
    if (next_row_ == limit) return;
    const TableTile::RowText& text = tile_.row(next_row_);
    if (text.place != TableTile::kIrregular && text.lines == 1 &&
        (hasher_.out_of_window() >> text.place & 1) != 0) {
      SkipOutsideWindow(batch, features);
      ++line_;
      rest_.remove_prefix(BytesOf(next_row_));
    } else {
      ParseRowSlowly(batch, features);
    }
  }
}

bool TableParser::FillTile() {
  if (next_row_ < tile_.rows()) return true;
  const absl::string_view text = layout_.escape == 0 ? rest_ : BeforeEscape();
  if (text.empty()) return false;
  tile_.Load(text);
  next_row_ = 0;
  if (tile_.rows() == 0) return false;
  if (!options_.names) {
    slow_places_ = hasher_.Hash(tile_);
    slow_places_ |= hasher_.out_of_window();
  }
  if (only_labels_) ReadLabels();
  return true;
}

ColumnRows TableParser::AddRows(size_t limit, RowBatch& batch,
                                FeatureRows* named) {
  const size_t first = next_row_;
  size_t r = first;
  for (; r < limit; ++r) {
    const size_t bytes = BytesOf(r);
    if (!TryAddRow(tile_.row(r), bytes, batch, named)) break;
    line_ += tile_.row(r).lines;
    rest_.remove_prefix(bytes);
  }
  next_row_ = r;
  if (r == first) return {};
  const size_t place = tile_.row(first).place;
  return {&hasher_.features(), place, place + r - first};
}

absl::string_view TableParser::BeforeEscape() {
  if (next_escape_ == nullptr || next_escape_ < rest_.data())
    next_escape_ =
        rest_.data() + std::min(rest_.find(layout_.escape), rest_.size());
  const absl::string_view before = rest_.substr(0, next_escape_ - rest_.data());
  return before.substr(0, before.rfind('\n') + 1);
}

void TableParser::ReadLabels() {
  hasher_.ReadColumn(tile_, *reader_.label(), label_cells_);
  // With custom number marks, `1.000` may be a thousand and `.0` may be
  // invalid, so only labels of one character are read here.
  const size_t longest = layout_.spelling.respells_numbers() ? 1 : SIZE_MAX;
  for (size_t place = 0; place < tile_.places(); ++place)
    labels_[place] = label_cells_.sizes[place] > longest
                         ? kNoLabel
                         : LabelOrNan(label_cells_[place]);
}

inline bool TableParser::TryAddRow(const TableTile::RowText& text, size_t bytes,
                                   RowBatch& batch, FeatureRows* named) {
  if (text.place == TableTile::kIrregular ||
      (slow_places_ >> text.place & 1) != 0)
    return false;
  if (only_labels_ && text.lines == 1 && !std::isnan(labels_[text.place])) {
    if (options_.times && reader_.time())
      batch.SetTime(hasher_.timestamp(text.place));
    batch.rows.Add({.label = labels_[text.place], .line = line_});
    return true;
  }
  if (text.lines > 1 && LooksLikeSeveralRows(rest_.substr(0, bytes)))
    return false;
  const TableTile::RowCells cells = tile_.cells(text.place);
  // An id must be output exactly as written, but a repair may have padded it.
  if (text.repaired && reader_.id() && *reader_.id() < cells.size() &&
      absl::EndsWith(cells[*reader_.id()], " "))
    return false;
  Row row = {.line = line_};
  if (reader_.time() && !options_.names) {
    reader_.SetTime(hasher_.timestamp(text.place));
  } else if (!reader_.ReadTime(cells) || !reader_.in_window()) {
    return false;
  }
  if (!reader_.ReadTargets(cells, row)) return false;
  if (std::isnan(row.label) && (IsEmptyRow(cells) || IsHeader(cells)))
    return false;
  if (options_.names) {
    if (!AddCells(cells, *named)) {
      named->AbandonRow();
      return false;
    }
    named->EndRow();
  }
  reader_.AddRow(cells, row, batch);
  return true;
}

void TableParser::ParseRowSlowly(RowBatch& batch, FeatureRows& features) {
  const size_t bytes =
      cells_.Split(rest_, layout_.delimiter, layout_.quotes, layout_.escape);
  const absl::string_view text = rest_.substr(0, bytes);
  const uint32_t lines = cells_.lines();
  const bool spans_lines = lines > 1;
  const bool unclosed = cells_.fault() == Cells::Fault::kUnclosedQuote;
  // A table with one column writes an empty cell as `""`.
  const bool is_empty_cell =
      layout_.cells == 1 && Trim(absl::StripSuffix(text, "\n")) == "\"\"";
  if (cells_.fault() != Cells::Fault::kNone ||
      (spans_lines && cells_.size() != layout_.cells)) {
    AddBadRow(
        {"",
         absl::StrCat(unclosed      ? "a quote is never closed"
                      : spans_lines ? "a quote runs into other rows"
                                    : "text follows a closing quote",
                      EscapeHint(text, layout_),
                      ". If quotes are plain text here, give --no-quotes"),
         unclosed || spans_lines},
        batch, features);
  } else if (spans_lines && LooksLikeSeveralRows(text)) {
    AddBadRow({"",
               absl::StrCat("a quoted cell runs over ", Counted(lines, "line"),
                            " that look like rows of their own. If quotes are "
                            "plain text here, give --no-quotes. If the cell "
                            "really holds those lines, give --quotes"),
               true},
              batch, features);
  } else if (is_empty_cell || !IsEmptyRow(cells_)) {
    AddRowSlowly(text, batch, features);
  } else if (layout_.keeps_empty_rows &&
             (cells_.size() > 1 || layout_.cells == 1)) {
    // Treat it as a full row of empty cells, however many delimiters it has.
    cells_.Split(std::string(layout_.cells - 1, layout_.delimiter) + '\n',
                 layout_.delimiter, false);
    AddRowSlowly(text, batch, features);
  } else {
    batch.delimiter_only_rows += cells_.size() > 1;
  }
  line_ += lines;
  rest_.remove_prefix(bytes);
}

void TableParser::AddRowSlowly(absl::string_view text, RowBatch& batch,
                               FeatureRows& features) {
  if (!IsUtf8Text(text)) return AddBadRow(NotText(text), batch, features);
  if (cells_.size() != layout_.cells) {
    return AddBadRow(
        {"",
         absl::StrCat("the row has ", Counted(cells_.size(), "cell"),
                      ", but the file has ", Counted(layout_.cells, "column"),
                      EscapeHint(text, layout_))},
        batch, features);
  }
  Row row = {.line = line_};
  if ((reader_.label() || !IsHeader(cells_)) && reader_.ReadTime(cells_)) {
    if (!reader_.in_window()) return SkipOutsideWindow(batch, features);
    if (reader_.ReadTargets(cells_, row) && AddCells(cells_, features)) {
      features.EndRow();
      return reader_.AddRow(cells_, row, batch);
    }
  }
  if (IsHeader(cells_)) {
    return AddBadRow({"",
                      "the row repeats the header. Give each file as a "
                      "separate input instead of joining them"},
                     batch, features);
  }
  reader_.SetId(cells_, batch);
  AddBadRow(reader_.fault(), batch, features);
  // A total may have a word for its time, and is then known by its counts.
  if (layout_.may_end_in_total)
    reader_.ReadTargets(cells_, batch.rows[batch.rows.size() - 1]);
}

template <typename RowCells>
bool TableParser::AddCells(const RowCells& cells, FeatureRows& features) {
  for (uint32_t cell = 0; cell < cells.size(); ++cell) {
    if (IsFeature(reader_.column(cell).role) &&
        !reader_.AddCell(cell, cells[cell], features))
      return false;
  }
  return reader_.AddDerived(features);
}

bool TableParser::LooksLikeSeveralRows(absl::string_view text) {
  if (layout_.cells < 2 || layout_.trusts_quotes) return false;
  const std::optional<uint32_t>& label = reader_.label();
  Cells& cells = unquoted_;
  for (int rows = 0; rows < 2;) {
    if (text.empty()) return false;
    text.remove_prefix(cells.Split(text, layout_.delimiter, false));
    if (cells.size() == 1 && Trim(cells[0]).empty()) continue;
    const bool is_row =
        cells.size() == layout_.cells &&
        (!label || *label >= cells.size() || ParseNumber(Trim(cells[*label])) ||
         ParseLabel(Trim(cells[*label])));
    rows = is_row ? rows + 1 : 0;
  }
  return true;
}

template <typename RowCells>
bool TableParser::IsHeader(const RowCells& cells) const {
  if (!layout_.has_header || cells.size() < 2) return false;
  // The first cell is compared last, since it may start with a byte-order mark.
  for (size_t i = cells.size() - 1; i > 0; --i) {
    if (!absl::EqualsIgnoreCase(Trim(cells[i]), layout_.columns[i].name()))
      return false;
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
  if (layout.escape == 0 || !absl::StrContains(text, layout.escape))
    return WholeRowBytes(text, layout.delimiter, layout.quotes);
  Cells cells;
  size_t whole = 0;
  while (whole < text.size()) {
    const absl::string_view rest = text.substr(whole);
    const size_t plain = WholeRowBytes(rest.substr(0, rest.find(layout.escape)),
                                       layout.delimiter, layout.quotes);
    whole += plain;
    if (whole == text.size()) break;
    const size_t bytes = cells.Split(rest.substr(plain), layout.delimiter,
                                     layout.quotes, layout.escape);
    if (!cells.ended()) break;
    whole += bytes;
  }
  return whole;
}

bool LooksLikeTsv(absl::string_view line) {
  return DelimiterOfLine(line, '\t') == '\t' && absl::StrContains(line, '\t');
}

bool LooksLikeCsv(absl::string_view line) {
  const char delimiter = DelimiterOfLine(line, '\t');
  return delimiter == ',' || delimiter == ';';
}

bool LooksLikeCriteo(absl::string_view line) {
  const std::vector<absl::string_view> cells =
      absl::StrSplit(line, absl::MaxSplits('\t', 64));
  return cells.size() == 1 + kCriteoCounts + kCriteoCategories &&
         ParseLabel(Trim(cells[0])) &&
         std::all_of(cells.begin() + 1, cells.begin() + 1 + kCriteoCounts,
                     [](absl::string_view cell) {
                       return IsMissing(Trim(cell)) || ParseNumber(Trim(cell));
                     });
}

std::vector<std::string> CriteoColumns() {
  std::vector<std::string> names = {"label"};
  for (int i = 1; i <= kCriteoCounts; ++i)
    names.push_back(absl::StrCat("i", i));
  for (int i = 1; i <= kCriteoCategories; ++i)
    names.push_back(absl::StrCat("c", i));
  return names;
}

Column::Role CriteoRole(absl::string_view column) {
  const bool is_count =
      column.size() > 1 && column[0] == 'i' && IsDigit(column[1]);
  return is_count ? Column::BUCKET : Column::CATEGORY;
}

}  // namespace ftrl
