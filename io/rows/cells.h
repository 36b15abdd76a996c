// Splits and writes rows of delimited text whose cells may be quoted (RFC
// 4180). A quote is special only at the start of a cell, after any padding.

#ifndef FTRL_IO_ROWS_CELLS_H_
#define FTRL_IO_ROWS_CELLS_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

// Holds a copy of the cells of one row, with their quotes removed.
class Cells {
 public:
  enum class Fault : uint8_t { kNone, kUnclosedQuote, kTextAfterQuote };

  // Splits the first row of `text`, which must not be empty, and returns the
  // row's size in bytes, including its line end. Check fault() afterwards.
  //
  // `escape` makes a following quote, delimiter, line end or escape literal.
  // Before any other character, it is literal itself.
  size_t Split(absl::string_view text, char delimiter, bool quotes,
               char escape = 0);

  size_t size() const { return ends_.size() - 1; }
  absl::string_view operator[](size_t i) const {
    const uint32_t begin = ends_[i] + 1;
    return {text_.data() + begin, ends_[i + 1] - begin};
  }
  Fault fault() const { return fault_; }
  // Returns the number of lines that the row spans.
  uint32_t lines() const { return lines_; }
  // Returns true if the row ended with a line feed that is not part of a cell.
  bool ended() const { return ended_; }

 private:
  // Copies bytes from `at` until `stops` returns true for one. Returns the
  // index of that byte, or the size of `text`.
  template <typename Stops>
  size_t TakeUntil(absl::string_view text, size_t at, const Stops& stops);

  char delimiter_ = 0;
  char escape_ = 0;
  bool ended_ = false;
  Buffer<char> text_;
  Buffer<uint32_t> ends_;
  Fault fault_ = Fault::kNone;
  uint32_t lines_ = 0;
};

// Returns the most frequent of comma, tab, semicolon and `|` outside quotes in
// `line`. `expected` wins a tie, and an expected tab wins if it occurs at all.
char DelimiterOfLine(absl::string_view line, char expected);

// Appends `text` as one cell, in quotes if it needs them.
void AppendCell(absl::string_view text, char delimiter, std::string& out);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_CELLS_H_
