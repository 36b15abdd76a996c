// The listeners of a training run that keep its metrics, write its predictions
// and save its checkpoints. validator.h has the one that scores held-out rows.
// The arguments of their constructors must outlive them.

#ifndef FTRL_TRAINER_TRAIN_LISTENERS_H_
#define FTRL_TRAINER_TRAIN_LISTENERS_H_

#include <optional>
#include <string>
#include <utility>

#include "trainer/metrics/metrics.h"
#include "trainer/stream/prediction_writer.h"
#include "trainer/train/checkpointer.h"
#include "trainer/train/training_loop.h"

namespace ftrl {

// Keeps the progressive metrics, and shows them as progress. The learner's
// thread usually limits a run, so it offers groups of rows to the helper
// threads to add. The stream of `run` must be open.
class MetricsListener final : public TrainingListener {
 public:
  // Continues from the metrics in `saved`, if it has any.
  MetricsListener(TrainingRun& run, double negative_weight,
                  const RunState& saved);
  ~MetricsListener() override { run_.stream().pool().WithdrawOffer(); }

  absl::Status OnItem(const LearnedItem& learned) override;
  absl::Status Save(RunState& state) override;

  // Returns the metrics of all the rows so far, until the next item.
  const Metrics& FirstPass();
  // The timeline is empty unless the run writes a report.
  const Timeline& timeline() const { return timeline_; }

 private:
  struct Group {
    Buffer<Row> rows;
    Buffer<Margin> margins;
  };

  // Adds `group` to `first_pass_`, and empties it.
  void AddGroup(Group& group);
  // Finishes the group that was offered, and offers the one that is waiting.
  void OfferGroup();

  TrainingRun& run_;
  Timeline timeline_;
  Group waiting_;
  std::optional<double> loss_to_show_;
  // A helper may be using these two.
  alignas(128) Group offered_;
  Metrics first_pass_;
};

// Writes the prediction that each row got in the first pass.
class PredictionListener final : public TrainingListener {
 public:
  explicit PredictionListener(PredictionsFile file) : file_(std::move(file)) {}

  absl::Status OnItem(const LearnedItem& learned) override;
  absl::Status Save(RunState& state) override;
  absl::Status Commit() { return file_.Commit(); }

 private:
  PredictionsFile file_;
  std::string lines_;
};

// Writes the predictions of shuffled rows in the order of the input, once the
// first pass has ended. It holds four bytes for each row, and its id.
class ShuffledPredictions final : public TrainingListener {
 public:
  // Call it with each item of the input, before the shuffle.
  absl::Status AddSourceItem(const StreamItem& item);

  absl::Status OnItem(const LearnedItem& learned) override;
  absl::Status WriteTo(PredictionListener& predictions) const;

 private:
  // The rows of one item.
  struct Lines {
    std::shared_ptr<const FileLayout> layout;
    StringList ids;
    size_t count;
    bool is_skipped;
  };

  std::vector<Lines> lines_;
  std::vector<Margin> margins_;  // By the row's number before the shuffle.
};

// Saves a checkpoint whenever enough rows or seconds have passed. Add it after
// the other listeners, so that they have seen the rows that it saves.
class CheckpointListener final : public TrainingListener {
 public:
  CheckpointListener(TrainingRun& run, TrainingLoop& loop,
                     Checkpointer& checkpointer)
      : options_(run.request().checkpoint()),
        team_(run.environment().team),
        loop_(loop),
        checkpointer_(checkpointer) {}

  uint64_t RowsUntilDue() const override {
    return options_.has_rows() ? options_.rows() - unsaved_rows_ : UINT64_MAX;
  }
  absl::Status OnItem(const LearnedItem& learned) override;
  absl::Status SaveNow();

 private:
  const CheckpointOptions& options_;
  Team* const team_;
  TrainingLoop& loop_;
  Checkpointer& checkpointer_;
  uint64_t unsaved_rows_ = 0;
  Stopwatch since_saved_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_LISTENERS_H_
