// RowStream is how every command reads its input. It parses on several threads,
// returns the rows in order, and deals with bad rows, progress and stopping.

#ifndef FTRL_TRAINER_STREAM_ROW_STREAM_H_
#define FTRL_TRAINER_STREAM_ROW_STREAM_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "io/base/team.h"
#include "io/observer.h"
#include "io/reader/block_reader.h"
#include "trainer/run.pb.h"
#include "trainer/stream/batch.h"
#include "trainer/stream/batch_exchange.h"
#include "trainer/stream/history_stage.h"
#include "trainer/stream/pipeline.h"
#include "trainer/stream/row_notices.h"
#include "trainer/stream/stream_pace.h"
#include "trainer/stream/stream_place.h"
#include "trainer/stream/total_finder.h"

namespace ftrl {

// Observes a stream's input without changing it. All methods except OnBlock are
// called on the thread that reads the stream.
class StreamListener {
 public:
  virtual ~StreamListener() = default;

  // Called first. `schema` stays valid as long as the stream.
  virtual void OnSchema(const Schema& schema) = 0;
  // Called for each block in order, before it is parsed. Calls come one at a
  // time from any thread, and may overlap OnBatch for an earlier block.
  virtual void OnBlock(const Block& block) = 0;
  // Called for each batch in order, before its rows are returned.
  virtual void OnBatch(const Batch& /*batch*/) {}
  // Called last, by RowStream::Finish.
  virtual void OnEnd() {}
};

struct StreamOptions {
  InputRequest input;
  RunOptions run;
  WorkerOptions worker = {};
  uint32_t passes = 1;
  // The minimum number of helper threads, however few threads `run` asks for.
  int min_helpers = 0;
  std::shared_ptr<StreamListener> listener = nullptr;
  // If set, it is called once the schema is known, to set
  // `worker.slots->factors`.
  std::function<FactorOptions(const Schema&)> factors = nullptr;
  // The position to continue from, and the number of bad rows before it.
  std::optional<StreamPosition> resume = std::nullopt;
  uint64_t skipped_before = 0;
  // If set, all processes of the team must make the same calls, and they get
  // the same items and errors. `worker.make_finish` then runs on the calling
  // thread.
  Team* team = nullptr;
  bool is_preview = false;  // See ReadOptions.
  HistoryOptions history = {};
};

// Returns stream options from the `input` and `run` fields of a request.
template <typename Request>
StreamOptions StreamOptionsOf(const Request& request,
                              Labels labels = Labels::kRequired) {
  return {{.options = request.input(), .labels = labels}, request.run()};
}

// A range of rows in one batch, or an event without rows. The batch stays valid
// until the next call of RowStream::Next.
struct StreamItem {
  enum class Kind : uint8_t {
    kRows,
    kSkipped,  // One bad row.
    kIdle,     // No rows are ready, or a new pass begins. There is no batch.
    kEnd,
  };

  Kind kind;
  const Batch* batch = nullptr;
  RowRange range = {};
};

// Not thread-safe. Errors name the file and the line.
class RowStream {
 public:
  // `observer` and `stop` must outlive the stream.
  static absl::StatusOr<std::unique_ptr<RowStream>> Open(
      std::vector<InputPath> inputs, StreamOptions options, Observer& observer,
      const StopFlag& stop);

  const BlockReader& reader() const { return *reader_; }
  // Returns the helper threads, which can run a job between two calls of Next.
  ThreadPool& pool() { return pipeline_->pool(); }

  // Returns the next item, which has at most `max_rows` rows. An error closes
  // the stream. The error is kCancelled if the stop flag is set, because the
  // signal that set it may also have truncated a pipe.
  absl::StatusOr<StreamItem> Next(
      uint64_t max_rows = std::numeric_limits<uint64_t>::max());

  // Returns the slots of `item`, which must be the last one, if it spans its
  // whole batch, and otherwise null. The caller may swap them for others, to
  // keep them without a copy.
  SlotRows* ReleaseSlots(const StreamItem& item) {
    return item.range.size() == batch_->rows.rows.size() ? &batch_->slots.whole
                                                         : nullptr;
  }

  // Returns null unless the schema has history.
  const HistoryStage* history() const {
    return history_ ? &*history_ : nullptr;
  }

  // Returns the position just after the last item.
  const StreamPlace& place() const { return place_; }
  uint64_t skipped_rows() const { return notices_.skipped_rows(); }

  // Reports progress to the observer, at most ten times a second.
  void ShowProgress(std::optional<double> log_loss) {
    pace_.Show({rows_read_, log_loss, std::nullopt}, observer_);
  }

  // Returns whether the stop flag is set in this or any other process of the
  // team. All of them must call it together.
  bool AgreesToStop() const;

  // Stops the helper threads. Next must not be called afterwards.
  void Close();

  // Closes the stream, gives the final warnings, and sets the row counts and
  // the slowest stage in `summary`.
  void Finish(Consumer consumer, Summary& summary);

  // Returns the error "the input has no rows to `verb`".
  absl::Status NoRowsTo(absl::string_view verb) const;

  using Take = std::function<absl::Status(const StreamItem&)>;
  // Passes every item except kEnd to `take`, and then calls Finish. Returns
  // early on an error from either, or when the stop flag is set.
  absl::StatusOr<Summary> Drain(const Take& take, Consumer consumer = {});

 private:
  RowStream(std::unique_ptr<BlockReader> reader, StreamOptions options,
            int threads, Observer& observer, const StopFlag& stop);

  absl::StatusOr<StreamItem> NextItem(uint64_t max_rows);
  absl::StatusOr<Flow> NextBatch();
  // Adds any history fields to the rows of the batch before `end`.
  absl::Status ExtendHistory(size_t end);
  // Waits up to `wait` for the stop flag, and returns it. A signal that killed
  // a pipe's writer may reach this process slightly later.
  bool StopsWithin(std::chrono::milliseconds wait) const;

  const StreamOptions options_;
  Observer& observer_;
  const StopFlag& stop_;
  const std::unique_ptr<BlockReader> reader_;
  StreamPlace place_;
  RowNotices notices_;
  StreamPace pace_;

  std::optional<TotalFinder> totals_;
  std::optional<Pipeline> pipeline_;
  std::optional<BatchExchange> exchange_;  // Set if there is a team.
  std::optional<HistoryStage> history_;
  // With either of those, this runs here and not in the parse workers.
  WorkerOptions::Finish finish_;

  Batch* batch_ = nullptr;
  // The bad rows of `batch_`, including those that `totals_` found.
  std::map<size_t, BadRow> bad_rows_;
  size_t next_row_ = 0;
  bool pause_follows_ = false;
  uint64_t rows_read_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_ROW_STREAM_H_
