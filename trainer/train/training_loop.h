// The loop of `train`: it takes the next rows from the stream, learns them, and
// tells its listeners. All else that happens during a run is a listener.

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

// One item of the stream, after any rows in it have been learned.
struct LearnedItem {
  bool in_first_pass() const { return item.batch->part.place.pass == 0; }

  const StreamItem& item;
  // The rows as they were sampled, and the margins that scored them before they
  // were learned, at the batch's indices. Both are null unless it has good
  // rows.
  const Row* rows = nullptr;
  const Margin* margins = nullptr;
};

// Follows a training run. An error from any method ends the run.
class TrainingListener {
 public:
  virtual ~TrainingListener() = default;

  // Limits the rows of the next item, so that a listener can act at an exact
  // row.
  virtual uint64_t RowsUntilDue() const { return UINT64_MAX; }
  virtual absl::Status OnItem(const LearnedItem& /*learned*/) {
    return absl::OkStatus();
  }
  // Called before each item and at the end, with the number of finished passes.
  virtual absl::Status OnPassesEnded(uint32_t /*passes*/) {
    return absl::OkStatus();
  }
  virtual bool wants_to_end() const { return false; }
  // Adds what the listener needs in order to resume from a checkpoint.
  virtual absl::Status Save(RunState& /*state*/) { return absl::OkStatus(); }
};

// In a team, every rank makes each call. Not thread-safe.
class TrainingLoop {
 public:
  // The stream of `run` must be open. `rollback`, which may be null, is told of
  // each change to the model. All must outlive the loop.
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

  // These hold one item at a time.
  Buffer<Row> sampled_rows_;
  SlotRows sampled_slots_;
  Buffer<Margin> margins_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_TRAINING_LOOP_H_
