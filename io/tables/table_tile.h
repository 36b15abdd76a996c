// A tile holds up to 64 rows of delimited text, split into cells that can be
// read by row or by column.

#ifndef FTRL_IO_TABLES_TABLE_TILE_H_
#define FTRL_IO_TABLES_TABLE_TILE_H_

#include <array>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "io/rows/block.h"
#include "io/rows/feature_columns.h"
#include "io/rows/text_spans.h"
#include "io/tables/table_scan.h"

namespace ftrl {

// A row is regular if it is UTF-8 text, has one cell for each column, and has
// valid quoting. Only the cells of regular rows can be read. A row's "place" is
// its index among the tile's regular rows. This class is not thread-safe.
class TableTile {
 public:
  static constexpr size_t kMaxRows = FeatureColumns::kMaxRows;
  static constexpr uint32_t kIrregular = ~uint32_t{0};

  struct RowText {
    uint32_t end;    // The offset just past the row's final line feed.
    uint32_t place;  // kIrregular if the row is not regular.
    uint32_t lines;
    // True if a doubled quote or outer padding was removed from a cell, which
    // was then filled to its original length with trailing spaces.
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

  // Replaces the tile with the first rows of `text`, which must end with a line
  // feed, be stored in a Buffer, and stay valid while the tile is read. Loads
  // no rows if the first one has an unclosed quote.
  void Load(absl::string_view text);

  size_t rows() const { return marks_.line_ends.size(); }
  const RowText& row(size_t r) const { return rows_[r]; }

  // Returns the number of regular rows.
  size_t places() const { return places_; }
  RowCells cells(size_t place) const { return {*this, first_marks_[place]}; }
  // Replaces `cells` with the unquoted cells of `column`, indexed by place.
  void ReadColumn(size_t column, TextSpans& cells) const;

 private:
  // Returns the cell after `mark`, without quotes or a final carriage return.
  absl::string_view Cell(const uint32_t* mark, bool is_last) const {
    const uint32_t begin = mark[0] + 1;
    uint32_t end = mark[1];
    if (is_last && end > begin) end -= text_[end - 1] == '\r';
    const uint32_t quoted = marks_.quoted ? text_[begin] == '"' : 0;
    return {text_ + begin + quoted, end - begin - 2 * quoted};
  }

  // Rewrites one of TableMarks::unusual_cells in `copy_` as a simple quoted
  // cell of the same length. Returns false if text follows its closing quote.
  bool Repair(uint32_t mark, bool is_last, RowText& row);

  const size_t columns_;
  const char delimiter_;
  const bool quotes_;

  const char* text_ = nullptr;  // The caller's text, or `copy_`.
  Buffer<char> copy_;
  TableMarks marks_;
  std::array<RowText, kMaxRows> rows_ = {};
  size_t places_ = 0;
  // The mark before the first cell of each regular row, indexed by place.
  std::array<const uint32_t*, kMaxRows> first_marks_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_TABLE_TILE_H_
