// Finds the rows, cells and list items of delimited text with SIMD. Quotes
// follow the same rules as in Cells::Split, the simple scalar implementation.

#ifndef FTRL_IO_TABLES_TABLE_SCAN_H_
#define FTRL_IO_TABLES_TABLE_SCAN_H_

#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "io/rows/text_spans.h"

namespace ftrl {

// The positions of the delimiters and line feeds that are outside quotes. A
// "line" of Marks is therefore a whole row, even if a cell contains line feeds.
struct TableMarks : Marks {
  bool quoted = false;  // If false, no cell is quoted.
  // The quoted cells that contain a quote or a line feed, or that have text or
  // padding outside their quotes. Each entry is the index in `offsets` of the
  // mark before the cell. The entries are in increasing order.
  Buffer<uint32_t> unusual_cells;
};

// Replaces `marks` with those of the first `max_rows` rows of `text`, or fewer
// if the text ends or a quote is never closed. `text` must end with a line feed
// and be stored in a Buffer, because the scan reads past its end.
void ScanTable(absl::string_view text, char delimiter, bool quotes,
               size_t max_rows, TableMarks& marks);

// Returns the length of the complete rows at the start of `text`.
size_t WholeRowBytes(absl::string_view text, char delimiter, bool quotes);

// Replaces `cells` with the cells of `column`, including their quotes. For each
// row, `first_marks` points to the mark before its first cell.
void CellsAfter(const char* text, std::span<const uint32_t* const> first_marks,
                size_t column, TextSpans& cells);

// Splits each of `cells` at `separator`, and replaces `items` with the pieces.
// Sets `starts[i]` to `first_item` plus the index of cell i's first piece.
void SplitItems(const TextSpans& cells, char separator, uint32_t first_item,
                uint32_t* starts, TextSpans& items);
// Like SplitItems, but splits at any of `separators`. It leaves out empty
// pieces, and may leave out a space at the start of a piece.
void SplitItemsAtAny(const TextSpans& cells, const ByteSet& separators,
                     uint32_t first_item, uint32_t* starts, TextSpans& items);

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_TABLE_SCAN_H_
