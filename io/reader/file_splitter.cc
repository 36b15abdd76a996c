#include "io/reader/file_splitter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "io/base/bytes.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/records.h"
#include "io/formats/format_table.h"
#include "io/schema/header_finder.h"
#include "io/schema/sniffer.h"

namespace ftrl {
namespace {

// Detects classic Mac OS text, whose lines end with a carriage return alone.
bool EndsLinesWithReturns(absl::string_view head) {
  const size_t end = head.find_first_of("\r\n");
  const size_t next = head.find_first_not_of('\r', end);
  return next != absl::string_view::npos && head[end] == '\r' &&
         !absl::StrContains(head, '\n');
}

// Returns `text` without the lines at its end that hold only `mark` and spaces.
absl::string_view WithoutTrailingLinesOf(char mark, absl::string_view text) {
  const size_t last = text.find_last_not_of(std::string(" \t\r\n") + mark);
  if (last == absl::string_view::npos) return "";
  const size_t newline = text.find('\n', last);
  return newline == absl::string_view::npos ? text
                                            : text.substr(0, newline + 1);
}

}  // namespace

absl::StatusOr<Flow> FileSplitter::ReadHead() {
  while (stage_ != Stage::kRows) {
    absl::StatusOr<Flow> flow = stage_ == Stage::kMagic ? ReadMagic()
                                : stage_ == Stage::kFirstLine
                                    ? ReadFirstLine()
                                    : ReadPackedHeader();
    if (!flow.ok() || *flow != Flow::kData) return flow;
  }
  return Flow::kData;
}

absl::StatusOr<Flow> FileSplitter::ReadMagic() {
  FTRL_RETURN_IF_ERROR(window_.Fill(kHeadBytes));
  const absl::string_view head = window_.bytes();
  if (head.size() < kPreambleBytes && !window_.ended() &&
      !absl::StrContains(head, '\n')) {
    return Flow::kIdle;
  }
  if (head.empty()) return Flow::kEnd;
  if (absl::StartsWith(kPackedFile.magic,
                       head.substr(0, kPackedFile.magic.size()))) {
    FTRL_ASSIGN_OR_RETURN(packed_version_, TakePreamble(kPackedFile, window_));
    stage_ = Stage::kPackedHeader;
    return Flow::kData;
  }
  FTRL_RETURN_IF_ERROR(CheckLooksLikeText(head));
  if (absl::StartsWith(head, kByteOrderMark)) {
    window_.Drop(kByteOrderMark.size());
  }
  title_lines_ = binder_.input().dialect.skip_lines();
  stage_ = Stage::kFirstLine;
  return Flow::kData;
}

absl::StatusOr<Flow> FileSplitter::ReadPackedHeader() {
  size_t size = 0;
  FTRL_ASSIGN_OR_RETURN(const Flow flow, FillRecord(window_, size));
  if (flow != Flow::kData) return flow;
  const auto record = LoadBytes<RecordHeader>(window_.bytes().data());
  const absl::string_view payload =
      window_.bytes().substr(sizeof(record), record.size);
  FTRL_RETURN_IF_ERROR(CheckPayload(record, payload));
  if (record.kind != RecordKind::kHeader)
    return DamagedError("it has no header");
  FTRL_ASSIGN_OR_RETURN(layout_, binder_.BindPacked(packed_version_, payload));
  window_.Drop(size);
  stage_ = Stage::kRows;
  return Flow::kData;
}

absl::StatusOr<Flow> FileSplitter::ReadFirstLine() {
  const absl::string_view head = window_.bytes();
  const size_t newline = head.find('\n');
  if (newline == absl::string_view::npos && EndsLinesWithReturns(head)) {
    window_.TranslateReturns();
    return Flow::kData;
  }
  if (newline == absl::string_view::npos && !window_.ended()) return ReadMore();
  if (head.empty()) return Flow::kEnd;
  const absl::string_view line = head.substr(0, newline);
  // Excel may write `sep=;` above the header.
  const bool is_filler =
      line.find_first_not_of(" \t\r,;") == absl::string_view::npos ||
      (Trim(line).size() <= 5 && absl::StartsWithIgnoreCase(line, "sep="));
  absl::string_view lines =
      window_.ended() ? head : head.substr(0, head.rfind('\n') + 1);
  const std::optional<size_t> comments =
      CommentBytesAboveJson(binder_.input(), path_, lines);
  if (!comments && !window_.ended()) return ReadMore();
  if (comments > 0) {
    lines_above_ += std::ranges::count(lines.substr(0, *comments), '\n');
    window_.Drop(*comments);
    return Flow::kData;
  }
  if (!is_filler && !found_header_ &&
      SeeksHeader(binder_.input(), path_, line)) {
    const std::optional<size_t> above =
        LinesAboveHeader(binder_.input(), lines);
    if (!above && !window_.ended() && head.size() < kHeadBytes)
      return ReadMore();
    found_header_ = true;
    title_lines_ = lines_above_ + above.value_or(0);
    if (above > 0) binder_.NoteTitle(*above);
  } else if (!is_filler && !found_header_ && lines_above_ < title_lines_ &&
             !binder_.SkipsLine(path_, head)) {
    title_lines_ = 0;
  }
  if (lines_above_ < title_lines_ || is_filler) {
    if (IsCodeFence(Trim(line))) fence_ = Trim(line)[0];
    window_.Drop(std::min(line.size() + 1, head.size()));
    delimiter_only_rows_ +=
        ++lines_above_ > title_lines_ &&
        line.find_first_of("\t,;") != absl::string_view::npos;
    return Flow::kData;
  }
  if (WantsMoreLines(binder_.input(), line)) {
    // The result must not depend on how much of a pipe has arrived, so a run
    // that cannot wait for more rows uses only the first.
    if (binder_.input().request.is_live && window_.origin() == Origin::kPipe) {
      lines = head.substr(0, line.size() + 1);
    } else if (!window_.ended() && WantsMoreLines(binder_.input(), head)) {
      return ReadMore();
    }
  }
  size_t header_bytes = 0;
  absl::StatusOr<SharedLayout> layout =
      binder_.BindText(path_, lines, header_bytes);
  if (absl::IsOutOfRange(layout.status()) && !window_.ended())
    return ReadMore();
  if (!layout.ok()) return layout.status();
  layout_ = *std::move(layout);
  lines_above_ += std::count(head.begin(), head.begin() + header_bytes, '\n');
  window_.Drop(header_bytes);
  head_has_waited_ = window_.paused();
  stage_ = Stage::kRows;
  return Flow::kData;
}

absl::StatusOr<Flow> FileSplitter::ReadMore() {
  const size_t size = window_.bytes().size();
  if (size >= kMaxRowBytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the row exceeds the limit of ", ByteSize(kMaxRowBytes),
                     absl::StrContains(window_.bytes(), '\n')
                         ? ", because a quote is never closed. If quotes are "
                           "plain text here, give --no-quotes"
                         : " without reaching a newline"));
  }
  const size_t wanted = std::clamp(2 * size, kHeadBytes, kMaxRowBytes);
  FTRL_RETURN_IF_ERROR(window_.Fill(wanted));
  const absl::string_view added = window_.bytes().substr(size);
  const bool may_hold_row = window_.ended() || size + added.size() == wanted ||
                            absl::StrContains(added, '\n');
  return may_hold_row ? Flow::kData : Flow::kIdle;
}

absl::StatusOr<Flow> FileSplitter::SkipTo(uint64_t offset, uint64_t lines_above,
                                          size_t size) {
  lines_above_ = lines_above;
  FTRL_ASSIGN_OR_RETURN(const Flow flow, window_.SkipTo(offset));
  if (flow != Flow::kData) return flow;
  disk_offset_ = window_.file_offset();
  FTRL_RETURN_IF_ERROR(window_.Fill(size));
  const bool whole = window_.ended() || window_.bytes().size() >= size;
  return whole ? Flow::kData : Flow::kIdle;
}

absl::StatusOr<Flow> FileSplitter::Next(size_t size, Block& block) {
  const uint64_t offset = window_.offset();
  block.place.checksum_above = window_.checksum();
  if (!gave_block_) {
    block.place.lines_above = lines_above_;
    block.place.delimiter_only_rows_above =
        layout_->has_header ? 0 : delimiter_only_rows_;
  }
  absl::StatusOr<Flow> flow =
      layout_->packed ? TakeRecord(block.bytes) : TakeLines(size, block.bytes);
  if (!flow.ok() || *flow != Flow::kData) return flow;
  block.layout = layout_;
  block.place.offset = offset;
  block.place.disk_begin = std::exchange(disk_offset_, window_.file_offset());
  block.place.disk_end = disk_offset_;
  block.place.paused = window_.paused();
  block.place.may_be_cut = lacked_line_end_ && origin() == Origin::kPipe;
  block.place.ends_file = took_last_row_;
  gave_block_ = true;
  return flow;
}

absl::StatusOr<Flow> FileSplitter::SkipBlock(size_t size, Block& block) {
  if (!layout_->packed) return Next(size, block);
  FTRL_RETURN_IF_ERROR(window_.Await(sizeof(RecordHeader)));
  FTRL_ASSIGN_OR_RETURN(const RecordHeader header,
                        ParseRecordHeader(window_.bytes(), window_.offset()));
  if (header.kind != RecordKind::kRows) return Next(size, block);
  FTRL_RETURN_IF_ERROR(SkipRecord(window_, header));
  disk_offset_ = window_.file_offset();
  gave_block_ = true;
  return Flow::kData;
}

bool FileSplitter::left_empty_rows() const {
  return layout_ && layout_->keeps_empty_rows &&
         absl::StrContains(window_.bytes(), layout_->delimiter);
}

absl::StatusOr<Flow> FileSplitter::Discard() {
  window_.Drop(window_.bytes().size());
  FTRL_RETURN_IF_ERROR(window_.Fill(size_t{1} << 20));
  return window_.ended() ? Flow::kEnd : Flow::kData;
}

absl::StatusOr<Flow> FileSplitter::TakeRecord(Buffer<char>& out) {
  size_t size = 0;
  FTRL_ASSIGN_OR_RETURN(const Flow flow, FillRecord(window_, size));
  if (flow != Flow::kData) return flow;
  const auto header = LoadBytes<RecordHeader>(window_.bytes().data());
  if (header.kind == RecordKind::kRows) {
    window_.Take(size, out);
    return Flow::kData;
  }
  FTRL_RETURN_IF_ERROR(CheckPayload(
      header, window_.bytes().substr(sizeof(header), header.size)));
  if (header.kind != RecordKind::kFooter) return NewerReleaseError();
  FTRL_RETURN_IF_ERROR(window_.Fill(size + 1));
  if (window_.bytes().size() > size) {
    return DamagedError(
        "there is extra data after its end. Give each packed file as a "
        "separate input instead of joining them");
  }
  return window_.ended() ? Flow::kEnd : Flow::kIdle;
}

absl::StatusOr<Flow> FileSplitter::TakeLines(size_t size, Buffer<char>& out) {
  if (!std::exchange(head_has_waited_, false))
    FTRL_RETURN_IF_ERROR(window_.Fill(size));
  const bool finds_end =
      layout_->may_end_in_total &&
      !(binder_.input().request.is_live && origin() == Origin::kPipe);
  while (true) {
    absl::string_view text = window_.bytes();
    // A line that may close the code block stays in the window until a row
    // follows it.
    if (fence_ && text.size() < kMaxRowBytes)
      text = WithoutTrailingLinesOf(*fence_, text);
    // Spreadsheets pad the end of a file with empty rows, so such rows stay in
    // the window until a row with content follows.
    if (layout_->keeps_empty_rows && text.size() < kMaxRowBytes)
      text = WithoutTrailingLinesOf(layout_->delimiter, text);
    const auto whole_rows = [&](size_t max_bytes) {
      return layout_->whole_rows(text.substr(0, max_bytes), *layout_);
    };
    size_t whole = whole_rows(size);
    for (size_t max_bytes = size; whole == 0 && max_bytes < text.size();) {
      whole = whole_rows(max_bytes *= 2);
    }
    if (whole == 0 && window_.ended()) whole = text.size();
    // A block that may hold the last row waits until that is known.
    const bool may_be_last =
        finds_end && text.size() < kMaxRowBytes &&
        WithoutTrailingLinesOf(layout_->delimiter, text).size() <= whole;
    if (whole > 0 && (!may_be_last || window_.ended())) {
      took_last_row_ = may_be_last;
      window_.Take(whole, out);
      lacked_line_end_ = out.back() != '\n';
      if (lacked_line_end_) out.Add('\n');
      return Flow::kData;
    }
    if (window_.ended()) return Flow::kEnd;
    if (window_.bytes().size() < size) return Flow::kIdle;
    FTRL_ASSIGN_OR_RETURN(const Flow flow, ReadMore());
    if (flow == Flow::kIdle) return flow;
  }
}

}  // namespace ftrl
