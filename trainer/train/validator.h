// The listener behind --validation. It scores held-out rows after each pass,
// keeps the best model, and ends the run when a pass brings no gain.

#ifndef FTRL_TRAINER_TRAIN_VALIDATOR_H_
#define FTRL_TRAINER_TRAIN_VALIDATOR_H_

#include <memory>
#include <vector>

#include "model/scorer.h"
#include "trainer/train/best_model.h"
#include "trainer/train/training_loop.h"

namespace ftrl {

// The results are kept in the state of the run, so checkpoints include them.
class Validator final : public TrainingListener {
 public:
  // The references must outlive this object.
  Validator(TrainingRun& run, TrainingLoop& loop, StartingPoint& start,
            ReturnModel returns);

  // Checks that the held-out rows can be read, and that they are not among the
  // training rows. Call it before any other method.
  absl::Status Open();

  absl::Status OnPassesEnded(uint32_t passes_ended) override;
  bool wants_to_end() const override { return BestPass() < passes(); }

  Validation Results() const;
  BestModel& best() { return best_; }

 private:
  uint32_t passes() const { return state_.passes_size(); }
  // Counts from 1. The run ends at the first pass without a gain, so the best
  // is one of the last two.
  size_t BestPass() const;
  absl::Status FindRows();
  absl::Status CheckHasRows() const;
  absl::Status CheckHeldOut() const;
  Scorer MakeScorer() const {
    return {model_, {}, SharedSchema(), environment_.team};
  }
  absl::StatusOr<std::unique_ptr<RowStream>> OpenRows(const Scorer& scorer,
                                                      Observer& observer) const;
  absl::StatusOr<ValidationState::Pass> Measure() const;

  TrainingRun& run_;
  TrainingLoop& loop_;
  const TrainRequest& request_;
  const Environment& environment_;
  const std::shared_ptr<const Model> model_;
  ValidationState& state_;
  const double negative_weight_;
  // The minutes that the model had learned before this run. This is empty if
  // the run resumed from a checkpoint with minutes.
  const LearnedMinutes learned_before_;
  std::vector<InputPath> inputs_;
  BestModel best_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_VALIDATOR_H_
