// Scores held-out rows after each pass of training. It only reads the model.

#ifndef FTRL_TRAINER_TRAIN_VALIDATOR_H_
#define FTRL_TRAINER_TRAIN_VALIDATOR_H_

#include <memory>
#include <vector>

#include "trainer/checkpoint.pb.h"
#include "trainer/ranks/peers.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// All the peers make each call. Not thread-safe.
class Validator {
 public:
  // Checks that the rows can be read. It keeps its results in `state`, which
  // may come from a checkpoint. The references must outlive it.
  static absl::StatusOr<std::unique_ptr<Validator>> Open(
      const TrainRequest& request, std::shared_ptr<const Model> model,
      RunState& state, const Environment& environment, Peers& peers);

  // Refuses validation rows that are among the `learned` ones.
  absl::Status CheckHeldOut(std::vector<InputPath> learned) const;

  uint32_t passes() const { return state_.passes_size(); }
  // Whether the last pass was no better than the one before.
  bool done() const { return BestPass() < passes(); }

  // Call it when the model has learned one more pass, and has no pending rows.
  absl::Status ScorePass();

  Validation Results() const;

 private:
  Validator(const TrainRequest& request, std::shared_ptr<const Model> model,
            RunState& state, const Environment& environment, Peers& peers)
      : request_(request),
        model_(std::move(model)),
        state_(*state.mutable_validation()),
        environment_(environment),
        peers_(peers),
        negative_weight_(1 / state.presampled_negatives()),
        learned_before_(state.has_minutes() ? LearnedMinutes()
                                            : model_->minutes) {}

  absl::Status FindRows();
  Scorer MakeScorer() const {
    return {model_, {}, SharedSchema(), peers_.table()};
  }
  absl::StatusOr<std::unique_ptr<RowStream>> OpenRows(const Scorer& scorer,
                                                      Observer& observer) const;
  absl::Status CheckHasRows() const;
  absl::StatusOr<ValidationState::Pass> Measure() const;
  size_t BestPass() const;

  const TrainRequest& request_;
  const std::shared_ptr<const Model> model_;
  ValidationState& state_;
  const Environment& environment_;
  Peers& peers_;
  const double negative_weight_;
  const LearnedMinutes learned_before_;  // Empty in a resumed run.
  std::vector<InputPath> inputs_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_VALIDATOR_H_
