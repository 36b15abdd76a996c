#include "trainer/stream/row_stream.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "absl/memory/memory.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "trainer/run.h"

namespace ftrl {
namespace {

// How long to wait for a signal when a pipe ends after a row, or within one.
constexpr std::chrono::milliseconds kWaitAfterRow(10);
constexpr std::chrono::milliseconds kWaitWithinRow(200);

ResumePoint ResumePointOf(const StreamPosition& position) {
  BlockPlace place = {.pass = position.pass(),
                      .file = position.file(),
                      .offset = position.block_offset(),
                      .lines_above = position.lines_above()};
  if (position.has_checksum_above())
    place.checksum_above = position.checksum_above();
  ResumePoint point = {place, position.block_bytes()};
  if (position.has_block_checksum()) point.checksum = position.block_checksum();
  return point;
}

ReadOptions ReadOptionsOf(const StreamOptions& options, int threads) {
  ReadOptions read;
  read.passes = options.passes;
  read.threads = threads;
  read.block_bytes = options.run.block_bytes();
  read.checksums = options.worker.checksums;
  read.is_preview = options.is_preview;
  if (options.resume) read.resume = ResumePointOf(*options.resume);
  if (options.team != nullptr) {
    read.rank = options.team->rank();
    read.ranks = options.team->size();
  }
  return read;
}

// Gives `options` an empty history if it needs one.
absl::Status PrepareHistory(const Schema& schema, StreamOptions& options) {
  // A preview reads few rows, and a large table is slow to clear.
  constexpr uint32_t kMaxPreviewBits = 18;
  HistoryOptions& history = options.history;
  if (!schema.has_history()) return absl::OkStatus();
  if (options.team != nullptr)
    return UsageError(
        "ftrl-mpi does not support --history. Train with ftrl instead");
  if (history.advancing || history.frozen || history.is_off)
    return absl::OkStatus();
  HistorySettings settings = schema.history();
  if (options.is_preview)
    settings.set_bits(std::min(settings.bits(), kMaxPreviewBits));
  FTRL_ASSIGN_OR_RETURN(History empty, History::Create(settings));
  history.advancing = std::make_shared<History>(std::move(empty));
  return absl::OkStatus();
}

absl::Status Stopped() { return absl::CancelledError("stopped"); }

}  // namespace

absl::StatusOr<std::unique_ptr<RowStream>> RowStream::Open(
    std::vector<InputPath> inputs, StreamOptions options, Observer& observer,
    const StopFlag& stop) {
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(options.run));
  if (options.resume && (options.resume->file() >= inputs.size() ||
                         options.resume->pass() >= options.passes))
    return DataError(
        "the checkpoint's position is beyond the end of the input. Resume with "
        "the same files, or delete the checkpoint to start afresh");

  // The processes of a team must stop together, and their files never block, so
  // they ignore the flag here.
  const StopFlag never = false;
  FTRL_ASSIGN_OR_RETURN(
      auto reader, BlockReader::Open(std::move(inputs), options.input,
                                     ReadOptionsOf(options, threads), observer,
                                     options.team != nullptr ? never : stop));
  FTRL_RETURN_IF_ERROR(PrepareHistory(reader->schema(), options));
  return absl::WrapUnique(new RowStream(std::move(reader), std::move(options),
                                        threads, observer, stop));
}

RowStream::RowStream(std::unique_ptr<BlockReader> reader, StreamOptions options,
                     int threads, Observer& observer, const StopFlag& stop)
    : options_(std::move(options)),
      observer_(observer),
      stop_(stop),
      reader_(std::move(reader)),
      place_(reader_->inputs(), options_.resume),
      notices_({.max_bad_rows = options_.run.max_bad_rows(),
                .skipped_before = options_.skipped_before,
                .predicts = options_.input.labels == Labels::kUnused},
               place_, observer),
      pace_(*reader_, options_.passes, threads) {
  if (options_.input.labels != Labels::kUnused &&
      FindRole(reader_->schema(), Column::IMPRESSIONS) != nullptr)
    totals_.emplace(place_, options_.resume, observer);

  Pipeline::BlockCallback on_block;
  if (StreamListener* const listener = options_.listener.get()) {
    listener->OnSchema(reader_->schema());
    on_block = [listener](const Block& block) { listener->OnBlock(block); };
  }

  Team* const team = options_.team;
  WorkerOptions worker = options_.worker;
  if (options_.factors)
    worker.slots->factors = options_.factors(reader_->schema());
  const bool has_history = reader_->schema().has_history();
  if (team != nullptr) worker.slots->ranks = team->size();
  if (worker.make_finish && (team != nullptr || has_history))
    finish_ = std::exchange(worker.make_finish, nullptr)();
  if (has_history)
    worker = history_
                 .emplace(reader_->shared_schema(), worker, options_.history,
                          1 / options_.input.options.presampled_negatives())
                 .ParsingOptions();
  const int workers =
      std::max(reader_->is_tiny() ? 0 : threads - 1, options_.min_helpers);
  pipeline_.emplace(*reader_, std::move(worker), workers, std::move(on_block));
  if (team != nullptr) exchange_.emplace(*pipeline_, *team);
}

absl::StatusOr<StreamItem> RowStream::Next(uint64_t max_rows) {
  absl::StatusOr<StreamItem> item = NextItem(max_rows);
  if (item.ok()) return item;
  Close();
  if (stop_ && !exchange_) return Stopped();
  return reader_->ExplainError(item.status(), batch_->part.place, stop_);
}

absl::StatusOr<StreamItem> RowStream::NextItem(uint64_t max_rows) {
  const auto has_rows = [&] {
    return batch_ != nullptr && next_row_ < batch_->rows.rows.size();
  };
  if (!has_rows()) {
    if (std::exchange(pause_follows_, false))
      return StreamItem{StreamItem::Kind::kIdle};
    const uint32_t pass_before = place_.pass();
    FTRL_ASSIGN_OR_RETURN(const Flow flow, NextBatch());
    if (flow == Flow::kEnd) return StreamItem{StreamItem::Kind::kEnd};
    if (place_.pass() != pass_before || !has_rows())
      return StreamItem{StreamItem::Kind::kIdle};
  }

  const auto bad = bad_rows_.lower_bound(next_row_);
  const size_t good =
      (bad == bad_rows_.end() ? batch_->rows.rows.size() : bad->first) -
      next_row_;
  if (good == 0)
    FTRL_RETURN_IF_ERROR(notices_.Skip(*batch_, next_row_, bad->second));
  const size_t count = good == 0 ? 1 : std::min<uint64_t>(good, max_rows);
  const RowRange range = {next_row_, next_row_ + count};
  FTRL_RETURN_IF_ERROR(ExtendHistory(range.end));
  next_row_ = range.end;
  rows_read_ += count;
  place_.CountRows(count);
  return StreamItem{
      good == 0 ? StreamItem::Kind::kSkipped : StreamItem::Kind::kRows, batch_,
      range};
}

absl::StatusOr<Flow> RowStream::NextBatch() {
  Batch* batch = nullptr;
  const Stopwatch watch;
  const Flow flow = exchange_ ? exchange_->Next(batch) : pipeline_->Next(batch);
  pace_.AddWait(watch.Seconds());
  batch_ = batch;
  if (flow == Flow::kEnd && reader_->ended_in_pipe() &&
      options_.input.labels != Labels::kUnused && StopsWithin(kWaitAfterRow))
    return Stopped();
  if (flow != Flow::kData) return flow;

  const BlockPart& part = batch->part;
  place_.Reach(*batch);
  if (!batch->status.ok()) {
    return WithContext(absl::IsResourceExhausted(batch->status)
                           ? place_.Where(0)
                           : place_.File(),
                       batch->status);
  }
  if (part.starts_block && part.place.may_be_cut && StopsWithin(kWaitWithinRow))
    return Stopped();

  next_row_ = place_.Enter(*batch);
  pace_.Reach(part.place);
  pause_follows_ = part.ends_block && part.place.paused;
  if (options_.listener) options_.listener->OnBatch(*batch);
  bad_rows_ = batch->rows.bad_rows;
  if (totals_) {
    for (auto& [row, total] : totals_->Find(*batch))
      bad_rows_[row] = std::move(total);
  }
  notices_.CountOmissions(*batch);
  if (history_) batch_ = &history_->Start(*batch, next_row_);
  if (finish_) {
    FTRL_RETURN_IF_ERROR(ExtendHistory(batch_->rows.rows.size()));
    finish_(*batch_);
  }
  return flow;
}

absl::Status RowStream::ExtendHistory(size_t end) {
  if (!history_) return absl::OkStatus();
  absl::Status status = history_->Extend(end, bad_rows_);
  return status.ok() ? status : WithContext(place_.File(), status);
}

bool RowStream::StopsWithin(std::chrono::milliseconds wait) const {
  const auto deadline = std::chrono::steady_clock::now() + wait;
  while (!stop_ && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return stop_;
}

bool RowStream::AgreesToStop() const { return AnyRank(options_.team, stop_); }

absl::StatusOr<Summary> RowStream::Drain(const Take& take, Consumer consumer) {
  Summary summary;
  while (true) {
    const absl::StatusOr<StreamItem> item = Next();
    if (AgreesToStop()) {
      Close();
      return Stopped();
    }
    FTRL_RETURN_IF_ERROR(item.status());
    if (item->kind == StreamItem::Kind::kEnd) break;
    if (item->kind == StreamItem::Kind::kRows)
      summary.rows += item->range.size();
    FTRL_RETURN_IF_ERROR(take(*item));
  }
  Finish(consumer, summary);
  return summary;
}

absl::Status RowStream::NoRowsTo(absl::string_view verb) const {
  return DataError("the input has no rows to ", verb,
                   notices_.rows_outside_window() > 0
                       ? " in the range of --since and --until"
                       : "");
}

void RowStream::Close() {
  if (exchange_) exchange_->Close();
  pipeline_->Close();
}

void RowStream::Finish(Consumer consumer, Summary& summary) {
  Close();
  reader_->ReportWarnings(observer_);
  if (options_.listener) options_.listener->OnEnd();
  // A column is known to be missing only if this process parsed every row.
  if (options_.team == nullptr && !options_.resume &&
      !options_.input.secondary && rows_read_ > 0) {
    if (const std::vector<std::string> unseen = reader_->awaited().Unseen();
        !unseen.empty())
      observer_.Warn(
          absl::StrCat("no row has a column that matches ", ShortList(unseen)));
  }
  std::vector<int64_t> matched = pipeline_->MatchedCrosses();
  if (history_ && history_->crosser() != nullptr)
    std::ranges::copy(history_->crosser()->Matched(), matched.begin());
  SumEachOver(options_.team, matched);
  notices_.Finish(reader_->schema(), matched, rows_read_);

  summary.skipped_rows = notices_.skipped_rows();
  summary.rows_read = rows_read_;
  pace_.NameSlowestStage(consumer, pipeline_->seconds_reading(), summary);
}

}  // namespace ftrl
