// Rows of a table that may have quoted cells (RFC 4180). A quote is special
// only at the start of a cell, after any padding.

#ifndef FTRL_IO_ROWS_CELLS_H_
#define FTRL_IO_ROWS_CELLS_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

// The cells of one row, without their quotes.
class Cells {
 public:
  enum class Fault : uint8_t { kNone, kUnclosedQuote, kTextAfterQuote };

  // Splits the first row of `text`, which is not empty, and returns how many
  // bytes it takes with its line end. An `escape` makes plain text of a quote,
  // a delimiter, a line end or itself; before anything else, it is plain text.
  size_t Split(absl::string_view text, char delimiter, bool quotes,
               char escape = 0);

  size_t size() const { return ends_.size() - 1; }
  absl::string_view operator[](size_t i) const {
    const uint32_t begin = ends_[i] + 1;
    return {text_.data() + begin, ends_[i + 1] - begin};
  }
  Fault fault() const { return fault_; }
  uint32_t lines() const { return lines_; }
  // Whether the row reached a line end of its own.
  bool ended() const { return ended_; }

 private:
  // Keeps the bytes from `at` to the first of which `stops` is true, and
  // returns its place or the end of `text`.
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

// The commonest of , ; | and tab outside quotes in `line`. A tab wins if it is
// `expected`, and so does any `expected` in a tie.
char DelimiterOfLine(absl::string_view line, char expected);

// Appends `text` as one cell, in quotes if it needs them.
void AppendCell(absl::string_view text, char delimiter, std::string& out);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_CELLS_H_
