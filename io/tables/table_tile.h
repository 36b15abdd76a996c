// Up to 64 rows of a table, split into cells, to be read by row or by column.

#ifndef FTRL_IO_TABLES_TABLE_TILE_H_
#define FTRL_IO_TABLES_TABLE_TILE_H_

#include <array>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "io/rows/block.h"
#include "io/rows/text_spans.h"
#include "io/tables/table_scan.h"

namespace ftrl {

// A row is regular if it is text, has a cell for each column, and has sound
// quotes. Only those have cells here; they are numbered apart, as places. One
// thread at a time.
class TableTile {
 public:
  static constexpr size_t kMaxRows = 64;
  static constexpr uint32_t kIrregular = ~uint32_t{0};

  struct RowText {
    uint32_t end;  // In the text, after its line feed.
    uint32_t place;
    uint32_t lines;
    // Whether a cell has lost a doubled quote or outer padding, and has gained
    // spaces at its end instead.
    bool repaired;
  };

  // The cells of a regular row, without their quotes.
  struct RowCells {
    absl::string_view operator[](size_t column) const {
      return tile.Cell(marks + column, column + 1 == tile.columns_);
    }
    size_t size() const { return tile.columns_; }

    const TableTile& tile;
    const uint32_t* marks;
  };

  explicit TableTile(const FileLayout& layout)
      : columns_(layout.cells),
        delimiter_(layout.delimiter),
        quotes_(layout.quotes) {}

  // Takes rows from the start of `text`, which ends with a line feed, lies in a
  // Buffer and must last. It takes none if the first has an unclosed quote.
  void Load(absl::string_view text);

  size_t rows() const { return marks_.line_ends.size(); }
  const RowText& row(size_t r) const { return rows_[r]; }

  size_t places() const { return places_; }
  RowCells cells(size_t place) const { return {*this, first_marks_[place]}; }
  // Replaces `cells` with those of one column, by place.
  void ReadColumn(size_t column, TextSpans& cells) const;

 private:
  // The cell after `mark`.
  absl::string_view Cell(const uint32_t* mark, bool is_last) const {
    const uint32_t begin = mark[0] + 1;
    uint32_t end = mark[1];
    if (is_last && end > begin) end -= text_[end - 1] == '\r';
    const uint32_t quoted = marks_.quoted ? text_[begin] == '"' : 0;
    return {text_ + begin + quoted, end - begin - 2 * quoted};
  }

  // Rewrites an unusual cell of `row` in `copy_` as a plain quoted one of the
  // same length. Returns false if text follows its closing quote.
  bool Repair(uint32_t mark, bool is_last, RowText& row);

  const size_t columns_;
  const char delimiter_;
  const bool quotes_;

  const char* text_ = nullptr;  // The caller's, or `copy_`.
  Buffer<char> copy_;
  TableMarks marks_;
  std::array<RowText, kMaxRows> rows_ = {};
  size_t places_ = 0;
  std::array<const uint32_t*, kMaxRows> first_marks_ = {};  // By place.
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_TABLE_TILE_H_
