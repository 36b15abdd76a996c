// Scores held-out rows after each pass of training, and keeps the best model.

#ifndef FTRL_TRAINER_VALIDATOR_H_
#define FTRL_TRAINER_VALIDATOR_H_

#include <memory>
#include <vector>

#include "trainer/best_model.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/row_stream.h"

namespace ftrl {

// With a team, every rank makes each call. Not thread-safe.
class Validator {
 public:
  // Checks that the rows can be read. The validator works in `state`, which may
  // come from a checkpoint. All three must outlive it.
  static absl::StatusOr<std::unique_ptr<Validator>> Open(
      const TrainRequest& request, const Model& model, RunState& state,
      const Environment& environment);

  void WarnIfLearned(const std::vector<InputPath>& learned) const;

  uint32_t passes() const { return state_.passes_size(); }
  // Whether the last pass was no better than the one before.
  bool done() const { return BestPass() < passes(); }

  // Call it when `model` has learned one more pass, with its pending rows up to
  // date. It is left as it was.
  absl::Status ScorePass(Model& model);

  // What training for the best number of passes gives.
  BestModel& best() { return best_; }
  Validation Results() const;

 private:
  Validator(const TrainRequest& request, ValidationState& state,
            const Environment& environment)
      : request_(request),
        state_(state),
        environment_(environment),
        best_(request, state, environment) {}

  absl::StatusOr<std::unique_ptr<RowStream>> OpenRows(const Model& model,
                                                      Observer& observer) const;
  absl::Status CheckHasRows(const Model& model) const;
  absl::StatusOr<ValidationState::Pass> Measure(const Model& model) const;
  size_t BestPass() const;

  const TrainRequest& request_;
  ValidationState& state_;
  const Environment& environment_;
  std::vector<InputPath> inputs_;
  double negative_weight_ = 1;
  BestModel best_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_VALIDATOR_H_
