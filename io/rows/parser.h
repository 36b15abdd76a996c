// The interface that the parsers of all formats implement.
//
//   FTRL_RETURN_IF_ERROR(parser.Start(block));
//   while (!parser.done()) parser.Parse(64, batch, features);

#ifndef FTRL_IO_ROWS_PARSER_H_
#define FTRL_IO_ROWS_PARSER_H_

#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "io/rows/block.h"
#include "io/rows/feature_columns.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// Selects what a parser outputs in addition to labels, weights, hashes and
// values.
struct ParseOptions {
  bool fields = false;
  bool names = false;
  bool ids = false;  // Also selects groups.
  bool times = false;
};

// Parses the blocks of one FileLayout. Not thread-safe.
class Parser {
 public:
  virtual ~Parser() = default;

  // Starts parsing `block`, which must stay alive until done() returns true.
  virtual absl::Status Start(const Block& block) = 0;

  // Appends up to `max_rows` rows to both `batch` and `features`. A bad row is
  // appended too, with no features, and is recorded in `batch.bad_rows`.
  virtual void Parse(size_t max_rows, RowBatch& batch,
                     FeatureRows& features) = 0;

  virtual bool done() const = 0;

  // Like Parse, but leaves the features of the rows in a tile of columns, which
  // is valid until the next call. It stops at the end of the tile, or before a
  // row that only Parse can read, so it may return no rows. Requires !done().
  // Columns hold no names, so a caller that set ParseOptions::names must use
  // Parse.
  virtual ColumnRows ParseColumns(size_t /*max_rows*/, RowBatch& /*batch*/) {
    return {};
  }

  // Returns how many lines of the block have been parsed, or how many rows if
  // the block is not text.
  uint32_t lines() const { return line_; }

 protected:
  // Discards the features of the open row, and appends it as a bad row.
  void AddBadRow(BadRow why, RowBatch& batch, FeatureRows& features) const {
    features.AbandonRow();
    features.EndRow();
    batch.bad_rows.emplace(batch.rows.size(), std::move(why));
    batch.rows.Add({.line = line_});
  }

  // Discards and counts a row that is outside the time window.
  void SkipOutsideWindow(RowBatch& batch, FeatureRows& features) const {
    features.AbandonRow();
    ++batch.rows_outside_window;
  }

  uint32_t line_ = 0;
};

// The base class of the parsers that read lines of text.
class TextParser : public Parser {
 public:
  absl::Status Start(const Block& block) override {
    rest_ = View(block.bytes);
    line_ = 0;
    return absl::OkStatus();
  }
  bool done() const final { return rest_.empty(); }

 protected:
  // Returns the error for a row that has a NUL byte or is not valid UTF-8.
  static BadRow NotText(absl::string_view row) {
    if (absl::StrContains(row, '\0'))
      return {"", "the row has a NUL byte, so it is not UTF-8 text"};
    return {
        "",
        "the row is not UTF-8 text. Give --encoding, such as latin1 or cp1252"};
  }

  absl::string_view rest_;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_PARSER_H_
