#include "trainer/row_stream.h"

#include <algorithm>
#include <thread>
#include <tuple>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_join.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {
namespace {

constexpr uint64_t kMostShownBadRows = 10;
constexpr int kMostDecoders = 16;
// For a signal, once a pipe has ended.
constexpr std::chrono::milliseconds kWaitAfterRow(10);
constexpr std::chrono::milliseconds kWaitWithinRow(200);

ResumePoint PointOf(const StreamPosition& position) {
  BlockPlace place = {.pass = position.pass(),
                      .file = position.file(),
                      .offset = position.block_offset(),
                      .lines_above = position.lines_above()};
  if (!position.has_disk_end()) place.checksum_above = position.disk_begin();
  return {place, position.block_bytes(), position.block_checksum()};
}

}  // namespace

absl::StatusOr<std::unique_ptr<RowStream>> RowStream::Open(
    std::vector<InputPath> inputs, StreamOptions options,
    const Environment& environment) {
  auto stream =
      absl::WrapUnique(new RowStream(std::move(options), environment));
  const StreamOptions& own = stream->options_;
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(own.run));
  stream->threads_ = threads;
  ReadOptions read;
  read.passes = own.passes;
  read.decoder_threads = threads > 1 ? std::min(threads, kMostDecoders) : 0;
  read.block_bytes = own.run.block_bytes();
  read.checksums = own.lane.checksums;
  Team* const team = environment.team;
  if (team != nullptr) {
    read.rank = team->rank();
    stream->options_.lane.ranks = read.ranks = team->size();
  }
  if (own.resume) {
    if (own.resume->file() >= inputs.size() ||
        own.resume->pass() >= own.passes) {
      return DataError("the checkpoint's place is not in the input");
    }
    read.resume = PointOf(*own.resume);
    stream->position_ = own.resume;
    stream->rows_to_pass_ = own.resume->rows_done();
  }
  stream->skipped_ = own.skipped_before;
  stream->bytes_before_ = {0};
  for (const InputPath& input : inputs) {
    if (!input.size) {
      stream->bytes_before_.clear();
      break;
    }
    stream->bytes_before_.push_back(stream->bytes_before_.back() + *input.size);
  }
  // Ranks must stop together, and their files never make them wait.
  const StopFlag never = false;
  FTRL_ASSIGN_OR_RETURN(
      stream->reader_,
      BlockReader::Open(std::move(inputs), own.input, read,
                        environment.observer,
                        team != nullptr ? never : environment.stop));
  if (own.survey)
    stream->survey_.emplace(stream->reader_->schema(),
                            own.input.stored ? &**own.input.stored : nullptr);
  // A zstd decoder is the slowest stage, so it must not have to share a core.
  const int others = own.lane.shards + stream->reader_->has_zstd();
  const int workers =
      stream->reader_->is_tiny()
          ? 0
          : std::max(threads - others, int{own.lane.shards > 1});
  stream->pipeline_.emplace(*stream->reader_, own.lane, workers, own.survey);
  if (team != nullptr)
    stream->exchange_.emplace(*stream->pipeline_, *team, own.lane.shards);
  return stream;
}

absl::StatusOr<Piece> RowStream::Next(uint64_t most_rows) {
  absl::StatusOr<Piece> piece = NextPiece(most_rows);
  if (piece.ok()) return piece;
  Close();
  if (absl::IsCancelled(piece.status())) return piece;
  return reader_->Blame(piece.status(), batch_->place, environment_.stop);
}

absl::StatusOr<Piece> RowStream::NextPiece(uint64_t most_rows) {
  while (batch_ == nullptr || next_row_ == batch_->rows.rows.size()) {
    const uint32_t pass_before = pass();
    if (batch_ != nullptr && batch_->ends_block &&
        std::exchange(batch_->place.paused, false))
      return Piece{Piece::Kind::kIdle};
    FTRL_ASSIGN_OR_RETURN(const Flow flow, NextBatch());
    if (flow == Flow::kEnd) return Piece{Piece::Kind::kEnd};
    if (pass() != pass_before || batch_ == nullptr ||
        next_row_ == batch_->rows.rows.size()) {
      return Piece{Piece::Kind::kIdle};
    }
  }
  const auto& bad_rows = batch_->rows.bad_rows;
  const auto bad = bad_rows.lower_bound(next_row_);
  const size_t good =
      (bad == bad_rows.end() ? batch_->rows.rows.size() : bad->first) -
      next_row_;
  if (good == 0) FTRL_RETURN_IF_ERROR(Skip(bad->second));
  const size_t count = good == 0 ? 1 : std::min<uint64_t>(good, most_rows);
  const RowRange range = {next_row_, next_row_ + count};
  next_row_ = range.end;
  rows_read_ += count;
  if (position_) position_->set_rows_done(position_->rows_done() + count);
  return Piece{good == 0 ? Piece::Kind::kSkipped : Piece::Kind::kRows, batch_,
               range};
}

absl::StatusOr<Summary> RowStream::Drain(const Take& take, Consumer consumer) {
  Summary summary;
  while (true) {
    const absl::StatusOr<Piece> piece = Next();
    if (AnyRank(environment_.team, environment_.stop)) {
      Close();
      return absl::CancelledError("stopped");
    }
    FTRL_RETURN_IF_ERROR(piece.status());
    if (piece->kind == Piece::Kind::kEnd) break;
    if (piece->kind == Piece::Kind::kRows) summary.rows += piece->range.size();
    FTRL_RETURN_IF_ERROR(take(*piece));
  }
  Finish(consumer, summary);
  return summary;
}

absl::StatusOr<Flow> RowStream::NextBatch() {
  if (batch_ != nullptr && batch_->ends_block) lines_above_ += batch_->lines;
  batch_ = nullptr;
  const Stopwatch watch;
  const Flow flow =
      exchange_ ? exchange_->Next(batch_) : pipeline_->Next(batch_);
  seconds_in_pipeline_ += watch.Seconds();
  if (flow == Flow::kEnd && reader_->ended_in_pipe() &&
      options_.input.purpose != Purpose::kPredict && StopsWithin(kWaitAfterRow))
    return absl::CancelledError("stopped");
  if (flow != Flow::kData) return flow;
  if (batch_->starts_block) {
    lines_above_ = batch_->place.lines_above.value_or(lines_above_);
  }
  if (!batch_->status.ok()) {
    return Located(absl::IsResourceExhausted(batch_->status)
                       ? Where(0)
                       : reader_->inputs()[batch_->place.file].Name(),
                   batch_->status);
  }
  if (batch_->starts_block && batch_->place.may_be_cut) {
    if (StopsWithin(kWaitWithinRow)) return absl::CancelledError("stopped");
    environment_.observer.Warn(
        Where(0) +
        ": the pipe ended with no line end, so this row may be cut short");
  }
  if (batch_->starts_block) EnterBlock();
  next_row_ = std::min<uint64_t>(rows_to_pass_, batch_->rows.rows.size());
  rows_to_pass_ -= next_row_;
  if (batch_->place.pass == 0) NoteOddRows();
  return flow;
}

bool RowStream::StopsWithin(std::chrono::milliseconds wait) const {
  const auto deadline = std::chrono::steady_clock::now() + wait;
  while (!environment_.stop && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return environment_.stop;
}

void RowStream::NoteDisputedRow(uint32_t line) {
  needed_new_rule_ = reader_->reading_rule() == kReadingRule;
  if (needed_new_rule_ || std::exchange(warned_of_rule_, true)) return;
  const bool table = IsTable(batch_->layout->format);
  environment_.observer.Warn(absl::StrCat(
      Where(line), ": ",
      batch_->layout->packed ? "rows near here have " : "this row has ",
      table ? "a float32 category of a million or more"
            : "several unnamed values in a namespace, or a category under a "
              "scale",
      ". The model has learned none as ",
      table ? "pandas writes" : "Vowpal Wabbit reads", " them, ",
      batch_->layout->packed
          ? "which is how they were packed, so they may not match its weights"
      : table ? "so they are read the old way, with no exponent"
              : "so they are read the old way, summed or scaled",
      "; a model that is trained afresh reads them the new way"));
}

void RowStream::NoteOddRows() {
  if (batch_->rows.disputed_line) NoteDisputedRow(*batch_->rows.disputed_line);
  delimiter_only_rows_ +=
      batch_->rows.delimiter_only_rows +
      (batch_->starts_block ? batch_->place.delimiter_only_rows_above : 0);
  const std::optional<uint32_t>& line = batch_->rows.doubtful_quote_line;
  if (!line || std::exchange(warned_of_quote_, true)) return;
  environment_.observer.Warn(
      Where(*line) +
      ": a quoted cell takes in lines that look like rows of their own; if "
      "quotes are plain text here, give --no-quotes");
}

void RowStream::EnterBlock() {
  const BlockPlace& place = batch_->place;
  StreamPosition& position = position_.emplace();
  position.set_pass(place.pass);
  position.set_file(place.file);
  position.set_block_offset(place.offset);
  position.set_block_bytes(batch_->block_bytes);
  position.set_block_checksum(batch_->block_checksum);
  position.set_lines_above(lines_above_);
  position.set_rows_done(rows_to_pass_);
  position.set_disk_begin(place.checksum_above.value_or(place.disk_begin));
  if (!place.checksum_above) position.set_disk_end(place.disk_end);
  disk_end_ = place.disk_end;
  if (!survey_ || !batch_->sample) return;
  if (place.pass == 0 && survey_->Add(*batch_->sample)) return;
  pipeline_->StopCopyingSamples();
  survey_->Report(environment_.observer);
  survey_.reset();
}

std::string RowStream::Where(uint64_t line_in_block) const {
  const bool counts_rows =
      batch_->status.ok() &&
      (batch_->layout->packed || batch_->layout->make_parser != nullptr);
  return absl::StrCat(reader_->inputs()[batch_->place.file].Name(),
                      counts_rows ? ", row " : ", line ",
                      lines_above_ + line_in_block + 1);
}

absl::Status RowStream::Skip(const BadRow& bad) {
  if (batch_->place.pass > 0) return absl::OkStatus();
  const uint32_t line = batch_->rows.rows[next_row_].line;
  const std::string message = absl::StrCat(
      Where(line), bad.column.empty() ? "" : ", ", bad.column, ": ", bad.cause);
  if (bad.fatal) return DataError(message);
  const uint64_t most = options_.run.max_bad_rows();
  if (skipped_ >= most) {
    const FileLayout& layout = *batch_->layout;
    if (most > 0) {
      return DataError(message, "; that is more than the ",
                       Counted(most, "bad row"), " that --max-bad-rows allows");
    }
    const bool may_be_title =
        lines_above_ + line == 0 && !layout.packed && !layout.has_header;
    return DataError(
        message, "; ",
        may_be_title ? "--skip-lines passes over a title, and " : "",
        "--max-bad-rows skips bad rows");
  }
  if (++skipped_ <= options_.skipped_before + kMostShownBadRows) {
    environment_.observer.Warn("skipped " + message);
  }
  return absl::OkStatus();
}

void RowStream::ShowProgress(std::optional<double> log_loss) {
  const double now = watch_.Seconds();
  if (now < next_progress_) return;
  next_progress_ = now + 0.1;
  Progress progress = {rows_read_, log_loss, std::nullopt};
  if (position_ && disk_end_ > 0 && !bytes_before_.empty() &&
      bytes_before_.back() > 0) {
    const uint64_t bytes = bytes_before_[position_->file()] + disk_end_;
    progress.fraction =
        (position_->pass() + static_cast<double>(bytes) /
                                 static_cast<double>(bytes_before_.back())) /
        options_.passes;
  }
  environment_.observer.Advance(progress);
}

void RowStream::Close() {
  if (exchange_) exchange_->Close();
  pipeline_->Close();
}

void RowStream::Finish(Consumer consumer, Summary& summary) {
  Close();
  Observer& observer = environment_.observer;
  reader_->TellWarnings(observer);
  if (survey_) survey_->Report(observer);
  if (skipped_ > 0) {
    observer.Warn(
        absl::StrCat("skipped ", Counted(skipped_, "bad row"), " in all"));
  }
  if (delimiter_only_rows_ > 0) {
    const std::string message =
        absl::StrCat("left out ", Counted(delimiter_only_rows_, "row"),
                     " of delimiters only");
    // A caller may be pairing predictions with rows by their places.
    options_.input.purpose == Purpose::kPredict
        ? observer.Warn(message + ", with no prediction")
        : observer.Note(message);
  }
  WarnOfUnmatchedCrosses();
  summary.skipped_rows = skipped_;
  summary.rows_read = rows_read_;
  NameSlowestStage(consumer, summary);
}

void RowStream::WarnOfUnmatchedCrosses() const {
  const std::vector<bool> matched = pipeline_->MatchedCrosses();
  std::vector<int64_t> ranks_matching(matched.begin(), matched.end());
  if (environment_.team != nullptr)
    environment_.team->StartSum(ranks_matching)->Wait();
  std::vector<const Cross*> unmatched;
  for (int i = 0; i < reader_->schema().crosses_size(); ++i) {
    if (ranks_matching[i] == 0)
      unmatched.push_back(&reader_->schema().crosses(i));
  }
  if (unmatched.empty() || rows_read_ == 0) return;
  environment_.observer.Warn(
      absl::StrCat("--cross never matched in the ", Counted(rows_read_, "row"),
                   " read: ", ShortList(unmatched.size(), [&](size_t i) {
                     return absl::StrJoin(unmatched[i]->fields(), ":");
                   })));
}

void RowStream::NameSlowestStage(Consumer consumer, Summary& summary) const {
  constexpr uint64_t kSmallFileBytes = uint64_t{256} << 10;
  const size_t files = reader_->inputs().size();
  const bool many_small = files >= 100 && !bytes_before_.empty() &&
                          bytes_before_.back() / files < kSmallFileBytes;
  const double seconds = watch_.Seconds();
  const double reading = pipeline_->seconds_reading() / seconds;
  const double consuming = 1 - seconds_in_pipeline_ / seconds;
  const double lone = threads_ == 1 ? 0.5 : 0;
  if (reader_->has_compressed() && reading > std::max(0.25, lone)) {
    summary.limited_by = "decompression";
    summary.advice = files < static_cast<size_t>(threads_)
                         ? "ftrl pack would help, or more and smaller files"
                         : "ftrl pack would help, or more cores";
  } else if (reading > 0.5) {
    summary.limited_by = "input";
    summary.advice = "a faster disk or pipe would help, or ftrl pack";
  } else if (consuming > (threads_ == 1 ? 0.5 : 0.8)) {
    summary.limited_by = std::string(consumer.name);
    summary.advice = std::string(consumer.advice);
  } else {
    summary.limited_by = "parsing";
    summary.advice = reader_->packed() ? "more cores would help"
                                       : "ftrl pack would help, or more cores";
  }
  if (many_small && summary.limited_by != consumer.name)
    summary.advice = "fewer and larger files would help; ftrl pack joins them";
}

}  // namespace ftrl
