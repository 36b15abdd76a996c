// The main loop of `train`. It takes rows from the stream, learns them, and
// notifies its listeners, which handle metrics, validation, predictions and
// checkpoints.

#ifndef FTRL_TRAINER_TRAIN_TRAINING_LOOP_H_
#define FTRL_TRAINER_TRAIN_TRAINING_LOOP_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "model/learning/rollback.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/sampling.h"
#include "trainer/train/starting_point.h"
#include "trainer/train/training_run.h"

namespace ftrl {

// One item of the stream, after any rows in it have been learned. Its batch may
// no longer have their slots.
struct LearnedItem {
  bool in_first_pass() const { return item.batch->part.place.pass == 0; }

  const StreamItem& item;
  // The rows after sampling, and their margins from just before they were
  // learned. Both are indexed like the batch, and are null unless the item is
  // of kind kRows.
  const Row* rows = nullptr;
  const Margin* margins = nullptr;
};

// Receives the events of a training run, on the thread that runs the loop. An
// error from any method ends the run.
class TrainingListener {
 public:
  virtual ~TrainingListener() = default;

  // Limits the rows of the next item, so that a listener can act at an exact
  // row.
  virtual uint64_t RowsUntilDue() const { return UINT64_MAX; }
  // Called after each item, including skipped rows and idle periods.
  virtual absl::Status OnItem(const LearnedItem& /*learned*/) {
    return absl::OkStatus();
  }
  // Called before each item and at the end, with the number of finished passes.
  virtual absl::Status OnPassesEnded(uint32_t /*passes*/) {
    return absl::OkStatus();
  }
  // Returns true to end the run early, which is not an error.
  virtual bool wants_to_end() const { return false; }
  // Adds what the listener needs in order to resume from a checkpoint.
  virtual absl::Status Save(RunState& /*state*/) { return absl::OkStatus(); }
};

// Chooses how many threads update the weights. Under a delay, all ranks take
// the number that rank 0 chose.
LearnerThreads ThreadsToLearn(const RunOptions& options,
                              const LearningSettings& settings, int threads,
                              Team* team);

// In a team, every rank makes each call. Not thread-safe.
class TrainingLoop {
 public:
  // The stream of `run` must be open. If `rollback` is set, slots are saved to
  // it before they change. All the arguments must outlive the loop.
  TrainingLoop(TrainingRun& run, StartingPoint& start, LearnerThreads threads,
               Rollback* rollback);

  // Listeners are called in the order in which they were added.
  void AddListener(TrainingListener& listener) {
    listeners_.push_back(&listener);
  }

  // Learns until the input or a listener ends the run. Returns kCancelled if
  // the stop flag is set, after which the state can still be saved.
  absl::Status Run();

  // These bring the model, or the state of the run and its listeners, up to
  // date for saving or scoring. Listeners may call them.
  Model& CurrentModel();
  absl::StatusOr<const RunState*> CurrentState();

  const Sampling& sampling() const { return sampling_; }
  const Learner& learner() const { return learner_; }

 private:
  absl::Status Learn(LearnedItem& learned);

  TrainingRun& run_;
  Model& model_;
  RunState& state_;
  Rollback* const rollback_;
  Learner learner_;
  const Sampling sampling_;
  std::vector<TrainingListener*> listeners_;

  // These buffers are reused for each item.
  Buffer<Row> sampled_rows_;
  Buffer<Row> shares_;
  SlotRows sampled_slots_;
  Buffer<Margin> margins_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_TRAINING_LOOP_H_
