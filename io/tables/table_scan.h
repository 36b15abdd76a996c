// Finds the rows, cells and list items of a table with SIMD. Quotes mean what
// they do to Cells::Split, which is the slow and obvious form.

#ifndef FTRL_IO_TABLES_TABLE_SCAN_H_
#define FTRL_IO_TABLES_TABLE_SCAN_H_

#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "io/rows/text_spans.h"

namespace ftrl {

// The marks are the delimiters and line feeds outside quotes, so a line here is
// a whole row.
struct TableMarks : Marks {
  bool quoted = false;  // If not set, no cell is in quotes.
  // Cells in quotes that have a quote or a line feed within, or anything around
  // them: the place in `offsets` of the mark before each, rising.
  Buffer<uint32_t> unusual_cells;
};

// Scans up to `max_rows` rows of `text`, which ends with a line feed and lies
// in a Buffer. It stops short of a row whose quote is never closed.
void ScanTable(absl::string_view text, char delimiter, bool quotes,
               size_t max_rows, TableMarks& marks);

// The length of the whole rows at the start of `text`.
size_t WholeRowBytes(absl::string_view text, char delimiter, bool quotes);

// Replaces `cells` with those of `column`, quotes and all, in the rows whose
// marks start at `first_marks`.
void CellsAfter(const char* text, std::span<const uint32_t* const> first_marks,
                size_t column, TextSpans& cells);

// Replaces `items` with the pieces of `cells` between separators, and writes
// `first_item` plus the place of each cell's first to `starts`.
void SplitItems(const TextSpans& cells, char separator, uint32_t first_item,
                uint32_t* starts, TextSpans& items);

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_TABLE_SCAN_H_
