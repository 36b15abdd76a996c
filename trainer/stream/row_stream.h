// The rows of a run in order, as every command takes them.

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
#include "trainer/stream/pipeline.h"
#include "trainer/stream/row_notices.h"
#include "trainer/stream/stream_pace.h"
#include "trainer/stream/stream_place.h"
#include "trainer/stream/total_finder.h"

namespace ftrl {

// Sees the input of a stream go by, and cannot change it. All calls but OnBlock
// come from the thread that reads the stream.
class StreamListener {
 public:
  virtual ~StreamListener() = default;

  // The first call. `schema` lasts as long as the stream.
  virtual void OnSchema(const Schema& schema) = 0;
  // Each block in order, before it is parsed. Any thread may make the call, one
  // at a time, and while OnBatch runs for an earlier block.
  virtual void OnBlock(const Block& block) = 0;
  // Each batch in order, before its rows are handed out.
  virtual void OnBatch(const Batch& /*batch*/) {}
  // The last call, if the stream reaches its end.
  virtual void OnEnd() {}
};

struct StreamOptions {
  InputRequest input;
  RunOptions run;
  WorkerOptions worker = {};
  uint32_t passes = 1;
  int min_helpers = 0;  // In the crew, however few threads `run` gives.
  std::shared_ptr<StreamListener> listener = nullptr;
  // If set, it gives `lane.slots` its factors, once the schema is settled.
  std::function<FactorOptions(const Schema&)> factors = nullptr;
  std::optional<StreamPosition> resume = std::nullopt;
  uint64_t skipped_before = 0;
  // If set, every process makes the same calls, and gets the same pieces and
  // errors. The calling thread then finishes the batches.
  Team* team = nullptr;
};

// Returns the options that the fields `input` and `run` of a request give.
template <typename Request>
StreamOptions StreamOptionsOf(const Request& request,
                              Labels labels = Labels::kRequired) {
  return {{.options = request.input(), .labels = labels}, request.run()};
}

// Rows of one batch, which lasts until the next piece.
struct StreamItem {
  enum class Kind : uint8_t {
    kRows,
    kSkipped,  // One bad row.
    kIdle,     // Nothing came for a while, or a pass begins. No batch.
    kEnd,
  };

  Kind kind;
  const Batch* batch = nullptr;
  RowRange range = {};
};

// Not thread-safe. Errors name the file and the line.
class RowStream {
 public:
  // The last two must outlive the stream.
  static absl::StatusOr<std::unique_ptr<RowStream>> Open(
      std::vector<InputPath> inputs, StreamOptions options, Observer& observer,
      const StopFlag& stop);

  const BlockReader& reader() const { return *reader_; }
  // The other threads, which can take a job between two pieces.
  ThreadPool& pool() { return pipeline_->pool(); }

  // An error closes the stream. kCancelled means that the stop flag is set, and
  // its signal may have cut a pipe short.
  absl::StatusOr<StreamItem> Next(
      uint64_t max_rows = std::numeric_limits<uint64_t>::max());

  // Just after the last piece.
  const StreamPlace& place() const { return place_; }
  uint64_t skipped_rows() const { return notices_.skipped_rows(); }

  // Tells the observer, if it is time to.
  void ShowProgress(std::optional<double> log_loss) {
    pace_.Show({rows_read_, log_loss, std::nullopt}, observer_);
  }

  // Whether the stop flag is set, here or in any process that shares the input.
  bool AgreesToStop() const;

  void Close();

  // Closes it, and gives the last warnings, the counts and the slowest stage.
  void Finish(Consumer consumer, Summary& summary);

  // The error for an input that gave no rows, to `verb` them.
  absl::Status NoRowsTo(absl::string_view verb) const;

  using Take = std::function<absl::Status(const StreamItem&)>;
  // Gives every piece but the end to `take`, and then calls Finish.
  absl::StatusOr<Summary> Drain(const Take& take, Consumer consumer = {});

 private:
  RowStream(std::unique_ptr<BlockReader> reader, StreamOptions options,
            int threads, Observer& observer, const StopFlag& stop);

  absl::StatusOr<StreamItem> NextItem(uint64_t max_rows);
  absl::StatusOr<Flow> NextBatch();
  // The signal that ended a pipe's writer may be on its way to this process.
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
  // With `options_.team`.
  std::optional<BatchExchange> exchange_;
  WorkerOptions::Finish finish_;

  const Batch* batch_ = nullptr;
  std::map<size_t, BadRow> bad_rows_;  // The batch's own, and its totals.
  size_t next_row_ = 0;
  bool pause_follows_ = false;
  uint64_t rows_read_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_ROW_STREAM_H_
