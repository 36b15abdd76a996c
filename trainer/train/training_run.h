// The start and the end that `train` and `tune` share: creating the outputs,
// opening the rows, refusing rows that were learned before, and saving the
// model with its report.

#ifndef FTRL_TRAINER_TRAIN_TRAINING_RUN_H_
#define FTRL_TRAINER_TRAIN_TRAINING_RUN_H_

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "io/files/output_file.h"
#include "trainer/core.h"
#include "trainer/report/report_page.h"
#include "trainer/stream/minute_counter.h"
#include "trainer/stream/row_stream.h"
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
};

// Call the methods in the order of their declarations. In a team, every rank
// makes each call. Not thread-safe.
class TrainingRun {
 public:
  // All the arguments must outlive the run.
  TrainingRun(const TrainRequest& request, const TrainOptions& options,
              const Environment& environment)
      : request_(request), options_(options), log_(environment) {}

  const TrainRequest& request() const { return request_; }
  // Warnings that go through this environment appear in the report.
  const Environment& environment() const { return log_.environment(); }

  // Fails now if an output cannot be written, so that no training is wasted.
  absl::Status CreateOutputs();
  ByteSink& output() { return *output_; }

  // Opens the rows with the settings of `start`, and gives its model their
  // schema. `start` must outlive the stream, which gets at least `min_helpers`
  // threads beside the caller's.
  absl::Status OpenStream(std::vector<InputPath> inputs, StartingPoint& start,
                          int min_helpers = 0);
  RowStream& stream() { return *stream_; }

  // Counts the rows of `item` by minute. Fails if the model had learned an
  // earlier file's minutes before this run, unless the request allows that.
  absl::Status CountMinutes(const StreamItem& item);
  // Brings the model's record of minutes up to date, and that of `state` too if
  // it is set.
  void RecordMinutes(Model& model, RunState* state = nullptr) const;

  // Fails if there were no rows, or if the last file overlaps.
  absl::Status EndInput(const Summary& summary);

  // Commits what was written to output(), warns of faults in the model, and
  // writes the report. `summary` must be complete but for its seconds.
  absl::Status Finish(const Model& model, const ModelFooter& footer,
                      const Metrics& metrics, const Timeline& timeline,
                      Summary& summary);

 private:
  const TrainRequest& request_;
  const TrainOptions& options_;
  WarningLog log_;
  std::unique_ptr<OutputFile> output_;
  ReportFile report_;
  std::unique_ptr<RowStream> stream_;
  std::optional<MinuteCounter> minutes_;  // Set if the rows have times.
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_TRAINING_RUN_H_
