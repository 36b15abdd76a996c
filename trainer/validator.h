// Scores held-out rows after each pass of training, and keeps the best model.

#ifndef FTRL_TRAINER_VALIDATOR_H_
#define FTRL_TRAINER_VALIDATOR_H_

#include <memory>
#include <string>
#include <vector>

#include "io/memory_io.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/scoring.h"

namespace ftrl {

// The best model is kept in memory as a file's bytes, and beside the checkpoint
// if there is one. Not thread-safe.
class Validator {
 public:
  // Checks that the rows can be read. The validator works in `state`, which may
  // come from a checkpoint. All three must outlive it.
  static absl::StatusOr<std::unique_ptr<Validator>> Open(
      const TrainRequest& request, const Model& model, RunState& state,
      const Environment& environment);

  uint32_t passes() const { return state_.passes_size(); }
  // Whether the last pass was no better than the one before.
  bool done() const { return BestPass() < passes(); }

  // Call it when `model` has learned one more pass, with its pending rows up to
  // date. It is left as it was.
  absl::Status ScorePass(Model& model);

  // Writes the model that training for that many passes gives.
  absl::StatusOr<ModelFooter> WriteBest(ByteSink& sink);
  // Removes what lay beside the checkpoint.
  void CleanUp();
  Validation Results() const;

 private:
  Validator(const TrainRequest& request, ValidationState& state,
            const Environment& environment)
      : request_(request), state_(state), environment_(environment) {}

  absl::StatusOr<ValidationState::Pass> Measure(const Model& model,
                                                bool only_open) const;
  absl::Status KeepAsBest(Model& model);
  size_t BestPass() const;
  std::string BestPath() const;

  const TrainRequest& request_;
  ValidationState& state_;
  const Environment& environment_;
  std::vector<InputPath> inputs_;
  double negative_weight_ = 1;
  StringSink best_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_VALIDATOR_H_
