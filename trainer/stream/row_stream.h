// The rows of a run in order, as every command takes them: it applies the rule
// for bad rows, knows its place in the input, and reports progress.

#ifndef FTRL_TRAINER_ROW_STREAM_H_
#define FTRL_TRAINER_ROW_STREAM_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "trainer/batch_exchange.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/pipeline.h"
#include "trainer/run.h"
#include "trainer/survey.h"

namespace ftrl {

struct StreamOptions {
  InputRequest input;
  RunOptions run;
  LaneOptions lane = {};
  uint32_t passes = 1;
  bool survey = false;  // Warn about the columns.
  std::optional<StreamPosition> resume = std::nullopt;
  uint64_t skipped_before = 0;
};

// The options that the fields `input` and `run` of a request give.
template <typename Request>
StreamOptions StreamOptionsOf(const Request& request, Purpose purpose) {
  return {{request.input(), std::nullopt, purpose}, request.run()};
}

// Rows of one batch, which is the caller's until the next piece.
struct Piece {
  enum class Kind : uint8_t {
    kRows,
    kSkipped,  // One bad row.
    kIdle,     // Nothing came for a while, or a pass begins. No batch.
    kEnd,
  };

  Kind kind;
  Batch* batch = nullptr;
  RowRange range = {};
};

// The caller's work between pieces, for a summary in which it is the slowest
// stage.
struct Consumer {
  absl::string_view name = "output";
  absl::string_view advice = "a faster disk or pipe would help";
};

// Not thread-safe. Errors name the file and the line.
class RowStream {
 public:
  static absl::StatusOr<std::unique_ptr<RowStream>> Open(
      std::vector<InputPath> inputs, StreamOptions options,
      const Environment& environment);

  const BlockReader& reader() const { return *reader_; }

  // An error closes the stream. All ranks get the same ones. kCancelled means
  // that the stop flag is set and a pipe may have been cut short.
  absl::StatusOr<Piece> Next(
      uint64_t most_rows = std::numeric_limits<uint64_t>::max());

  // Just after the last piece; unset before the first.
  const std::optional<StreamPosition>& position() const { return position_; }
  uint32_t pass() const { return position_ ? position_->pass() : 0; }
  uint64_t skipped_rows() const { return skipped_; }

  // Gives a model's schema the newest reading rule, once a row has needed it.
  void MarkReadingRule(Schema& schema) const {
    if (needed_new_rule_) schema.set_reading_rule(kReadingRule);
  }

  // Tells the observer, if it is time to.
  void ShowProgress(std::optional<double> log_loss);

  // Ends the stream, and what is on its way between ranks. All of them call it,
  // or none.
  void Close();

  // Closes it, and gives the last warnings, the counts and the slowest stage.
  void Finish(Consumer consumer, Summary& summary);

  using Take = std::function<absl::Status(const Piece&)>;
  // Gives every piece but the end to `take`, and then calls Finish.
  absl::StatusOr<Summary> Drain(const Take& take, Consumer consumer = {});

 private:
  RowStream(StreamOptions options, const Environment& environment)
      : options_(std::move(options)), environment_(environment) {}

  absl::StatusOr<Piece> NextPiece(uint64_t most_rows);
  absl::StatusOr<Flow> NextBatch();
  void EnterBlock();
  void NoteOddRows();
  void NoteDisputedRow(uint32_t line);
  // The signal that ended a pipe's writer may be on its way to this process.
  bool StopsWithin(std::chrono::milliseconds wait) const;
  void WarnOfUnmatchedCrosses() const;
  void NameSlowestStage(Consumer consumer, Summary& summary) const;
  absl::Status Skip(const BadRow& bad);
  std::string Where(uint64_t line_in_block) const;

  StreamOptions options_;
  const Environment environment_;
  int threads_ = 1;
  std::unique_ptr<BlockReader> reader_;
  std::optional<Pipeline> pipeline_;
  std::optional<BatchExchange> exchange_;  // With a team.
  std::optional<Survey> survey_;
  std::vector<uint64_t> bytes_before_;  // By file, and then the total.

  Batch* batch_ = nullptr;
  size_t next_row_ = 0;
  uint64_t rows_to_pass_ = 0;  // That the resumed run had done.
  uint64_t lines_above_ = 0;
  std::optional<StreamPosition> position_;
  uint64_t disk_end_ = 0;
  uint64_t rows_read_ = 0;
  uint64_t skipped_ = 0;
  uint64_t delimiter_only_rows_ = 0;
  bool warned_of_quote_ = false;
  bool warned_of_rule_ = false;
  bool needed_new_rule_ = false;

  Stopwatch watch_;
  double seconds_in_pipeline_ = 0;
  double next_progress_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_ROW_STREAM_H_
