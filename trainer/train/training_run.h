// The start and the end that `train` and `tune` share: creating the outputs,
// choosing the defaults, opening the rows in their order, refusing rows that
// were learned before, and saving the model with its report.

#ifndef FTRL_TRAINER_TRAIN_TRAINING_RUN_H_
#define FTRL_TRAINER_TRAIN_TRAINING_RUN_H_

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "io/files/output_file.h"
#include "trainer/core.h"
#include "trainer/defaults/defaults.h"
#include "trainer/report/report_page.h"
#include "trainer/stream/minute_counter.h"
#include "trainer/stream/row_stream.h"
#include "trainer/train/review.h"
#include "trainer/train/starting_point.h"

namespace ftrl {

// How another command adapts a training run.
struct TrainOptions {
  ReturnModel returns = ReturnModel::kYes;
  absl::string_view title = "Training";  // The title of the report.
  Stopwatch watch = {};                  // Started when the command starts.
  // If set, this is called before any output is replaced. It may add to the
  // summary, or return an error to fail the run.
  std::function<absl::Status(Summary&)> review = nullptr;
  // If set, the run continues this model in place.
  const ModelInMemory* update = nullptr;
  // If set, the run sets it when it stops because its rows are grouped. It then
  // writes nothing, since the caller is to try again with shuffled rows.
  bool* are_rows_grouped = nullptr;
  std::vector<std::string> keys = {};  // See InputRequest.
};

// Calls `attempt`. If that finds the rows to be grouped, and they
// can be read again, it says so and calls it once more to learn them shuffled.
// The observer gets no message twice.
using Attempt = absl::FunctionRef<absl::StatusOr<TrainResult>(
    const TrainRequest&, const TrainOptions&, const Environment&)>;
absl::StatusOr<TrainResult> ShuffleIfGrouped(
    TrainRequest request, const std::vector<InputPath>& inputs,
    TrainOptions options, const Environment& environment, Attempt attempt);

// Call the methods in the order of their declarations. In a team, every rank
// makes each call. Not thread-safe.
class TrainingRun {
 public:
  // The references must outlive the run.
  TrainingRun(TrainRequest request, const TrainOptions& options,
              const Environment& environment)
      : request_(std::move(request)), options_(options), log_(environment) {}

  // After TakeDefaults, it has the flags that were chosen.
  const TrainRequest& request() const { return request_; }
  // Warnings that go through this environment appear in the report.
  const Environment& environment() const { return log_.environment(); }

  // Fails now if an output cannot be written, so that no training is wasted.
  absl::Status CreateOutputs();
  ByteSink& output() { return *output_; }

  // Gives a new model the defaults for `inputs`, which start recording. If
  // `defaults` is set they were chosen before, and the request has them.
  absl::Status TakeDefaults(std::vector<InputPath>& inputs,
                            StartingPoint& start,
                            const Defaults* defaults = nullptr);

  // Opens the rows with the settings of `start`, shuffles them if its state
  // says so, and gives its model their schema. `start` must outlive the stream,
  // which gets at least `min_helpers` threads beside the caller's. `on_item`
  // gets each item before it is shuffled.
  absl::Status OpenStream(std::vector<InputPath> inputs, StartingPoint& start,
                          int min_helpers = 0,
                          const RowStream::Take& on_item = nullptr);
  RowStream& stream() { return shuffled_ ? *shuffled_ : *source_; }
  // Returns the stream of the user's files, which is closed if they are
  // shuffled.
  const RowStream& source() const { return *source_; }
  // Returns in how many passes of the stream the model makes one of its own.
  uint32_t rounds() const { return rounds_; }
  Review& review() { return *review_; }

  // Call it for each item of the stream, before its rows are learned. Fails if
  // the model had learned an earlier file's minutes before this run, unless the
  // request allows that.
  absl::Status TakeItem(const StreamItem& item) {
    return shuffled_ ? absl::OkStatus() : TakeSourceItem(item);
  }

  // Brings the model's record of minutes up to date, and that of `state` too if
  // it is set.
  void RecordMinutes(Model& model, RunState* state = nullptr) const;

  // Fails if there were no rows, or if the last file overlaps.
  absl::Status EndInput(Summary& summary);

  // Reviews `model`, which is number `index` of those that learned the rows,
  // and must have no pending ones. If it is held back, output() becomes a file
  // beside its path, and Finish returns the stop. Fails if it is not to be
  // written at all.
  absl::Status Judge(Model& model, const LossSums& first_pass,
                     size_t index = 0);
  bool is_held_back() const { return !verdict_.ok(); }

  // Commits what was written to output(), warns of faults in the model, and
  // writes the report. `summary` must be complete but for its seconds.
  absl::Status Finish(const Model& model, const ModelFooter& footer,
                      const Metrics& metrics, const Timeline& timeline,
                      Summary& summary);

 private:
  StreamOptions OptionsFor(const StartingPoint& start);
  absl::Status Shuffle(const StartingPoint& start, StreamOptions options,
                       const RowStream::Take& on_item);
  absl::Status TakeSourceItem(const StreamItem& item);
  absl::Status EndMinutes();

  TrainRequest request_;
  const TrainOptions& options_;
  WarningLog log_;
  std::unique_ptr<OutputFile> output_;
  ReportFile report_;
  Defaults defaults_;
  FactorOptions factors_;
  // While this is positive, pipes record their rows for the model's counts.
  int64_t rows_to_record_ = 0;
  std::unique_ptr<RowStream> source_;
  Bookmarks bookmarks_;
  std::unique_ptr<RowStream> shuffled_;
  uint32_t rounds_ = 1;
  std::optional<MinuteCounter> minutes_;  // Set if the rows have times.
  std::unique_ptr<Review> review_;
  absl::Status verdict_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_TRAINING_RUN_H_
