#include "trainer/stream/row_notices.h"

#include "absl/strings/str_join.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {

void RowNotices::CountOmissions(const Batch& batch) {
  const BlockPart& part = batch.part;
  if (part.place.pass > 0) return;

  if (part.starts_block && part.place.may_be_cut)
    observer_.Warn(
        place_.Where(0) +
        ": the pipe ended without a newline, so this row may be cut short");

  delimiter_only_rows_ +=
      batch.rows.delimiter_only_rows +
      (part.starts_block ? part.place.delimiter_only_rows_above : 0);
  rows_outside_window_ += batch.rows.rows_outside_window;
}

absl::Status RowNotices::Skip(const Batch& batch, size_t row,
                              const BadRow& bad) {
  constexpr uint64_t kMaxShown = 10;
  if (batch.part.place.pass > 0) return absl::OkStatus();
  const uint32_t line = batch.rows.rows[row].line;
  const std::string message =
      absl::StrCat(place_.Where(line), bad.column.empty() ? "" : ", ",
                   bad.column, ": ", bad.cause);
  if (bad.is_total) {
    observer_.Note(absl::StrCat("left out a row of totals: ", message));
    return absl::OkStatus();
  }
  if (bad.fatal) return DataError(message);

  const uint64_t limit = options_.max_bad_rows;
  if (skipped_ < limit) {
    if (++skipped_ <= options_.skipped_before + kMaxShown)
      observer_.Warn("skipped " + message);
    return absl::OkStatus();
  }
  if (limit > 0) {
    return DataError(message, ". That is more than the ",
                     Counted(limit, "bad row"), " that --max-bad-rows allows");
  }
  const FileLayout& layout = *batch.part.layout;
  const bool may_be_title =
      place_.IsFirstLine(line) && !layout.packed && !layout.has_header;
  return DataError(message, ". ",
                   may_be_title
                       ? "If this line is a title, skip it with --skip-lines. "
                       : "",
                   "To skip bad rows, give --max-bad-rows N");
}

void RowNotices::Finish(const Schema& schema,
                        const std::vector<int64_t>& matched, uint64_t rows) {
  if (skipped_ > 0)
    observer_.Warn(
        absl::StrCat("skipped ", Counted(skipped_, "bad row"), " in all"));
  if (delimiter_only_rows_ > 0) {
    const std::string message =
        absl::StrCat("left out ", Counted(delimiter_only_rows_, "row"),
                     " with nothing but delimiters");
    // This deserves a warning if the caller may match predictions to rows by
    // position.
    options_.predicts
        ? observer_.Warn(message + ". Such rows get no prediction")
        : observer_.Note(message);
  }
  if (rows_outside_window_ > 0)
    observer_.Note(absl::StrCat("left out ",
                                Counted(rows_outside_window_, "row"),
                                " outside the range of --since and --until"));
  if (rows == 0) return;

  std::vector<const Cross*> unmatched;
  for (int i = 0; i < schema.crosses_size(); ++i) {
    if (matched[i] == 0) unmatched.push_back(&schema.crosses(i));
  }
  if (unmatched.empty()) return;
  observer_.Warn(
      absl::StrCat("--cross never matched in the ", Counted(rows, "row"),
                   " read: ", ShortList(unmatched.size(), [&](size_t i) {
                     return absl::StrJoin(unmatched[i]->fields(), ":");
                   })));
}

}  // namespace ftrl
