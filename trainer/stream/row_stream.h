// The rows of a run in order, as every command takes them.

#ifndef FTRL_TRAINER_STREAM_ROW_STREAM_H_
#define FTRL_TRAINER_STREAM_ROW_STREAM_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "io/observer.h"
#include "io/reader/block_reader.h"
#include "trainer/run.pb.h"
#include "trainer/stream/block_sharing.h"
#include "trainer/stream/dark_columns.h"
#include "trainer/stream/pipeline.h"
#include "trainer/stream/row_notices.h"
#include "trainer/stream/stream_pace.h"
#include "trainer/stream/stream_place.h"
#include "trainer/stream/survey.h"
#include "trainer/stream/total_finder.h"

namespace ftrl {

struct StreamOptions {
  InputRequest input;
  RunOptions run;
  LaneOptions lane = {};
  uint32_t passes = 1;
  int least_helpers = 0;  // In the crew, however few threads `run` gives.
  bool survey = false;    // Warn about the columns.
  // If set, it warns of columns of `input.stored` that have gone dark.
  FeatureTest is_known = nullptr;
  // If set, it gives `lane.slots` its factors, once the schema is settled.
  std::function<FactorOptions(const Schema&)> factors = nullptr;
  std::optional<StreamPosition> resume = std::nullopt;
  uint64_t skipped_before = 0;
  // If set, every process makes the same calls, and gets the same pieces and
  // errors. The calling thread then finishes the batches.
  BlockSharing* sharing = nullptr;
};

// The options that the fields `input` and `run` of a request give.
template <typename Request>
StreamOptions StreamOptionsOf(const Request& request, Purpose purpose) {
  return {{request.input(), std::nullopt, purpose}, request.run()};
}

// Rows of one batch, which lasts until the next piece.
struct Piece {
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
  Crew& crew() { return pipeline_->crew(); }

  // An error closes the stream. kCancelled means that the stop flag is set, and
  // its signal may have cut a pipe short.
  absl::StatusOr<Piece> Next(
      uint64_t most_rows = std::numeric_limits<uint64_t>::max());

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

  using Take = std::function<absl::Status(const Piece&)>;
  // Gives every piece but the end to `take`, and then calls Finish.
  absl::StatusOr<Summary> Drain(const Take& take, Consumer consumer = {});

 private:
  RowStream(std::unique_ptr<BlockReader> reader, StreamOptions options,
            int threads, Observer& observer, const StopFlag& stop);

  void StartPipeline(int threads);
  absl::StatusOr<Piece> NextPiece(uint64_t most_rows);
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
  std::optional<Survey> survey_;
  bool survey_reported_ = false;
  std::optional<DarkColumns> dark_columns_;
  bool has_begun_ = false;
  std::optional<TotalFinder> totals_;
  std::optional<Pipeline> pipeline_;
  // With `options_.sharing`.
  std::unique_ptr<BatchSource> exchange_;
  LaneOptions::Finish finish_;

  const Batch* batch_ = nullptr;
  size_t next_row_ = 0;
  bool pause_follows_ = false;
  uint64_t rows_read_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_ROW_STREAM_H_
