// The best model of a validated run so far, as the bytes of its file.
//
// They lie in `.NAME.best` beside the checkpoint, or else beside the output, so
// that no process needs room for a second model. A run with neither file keeps
// them in memory.

#ifndef FTRL_TRAINER_TRAIN_BEST_MODEL_H_
#define FTRL_TRAINER_TRAIN_BEST_MODEL_H_

#include <string>

#include "io/files/memory_io.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/core.h"
#include "trainer/run.h"

namespace ftrl {

// All the peers make each call, and the one that writes has the bytes.
class BestModel {
 public:
  // The references must outlive it. `state` may come from a checkpoint.
  BestModel(const TrainRequest& request, ValidationState& state,
            const Environment& environment, ReturnModel returns);
  BestModel(const BestModel&) = delete;
  BestModel& operator=(const BestModel&) = delete;
  // Removes the file, unless a checkpoint may need it.
  ~BestModel();

  // Removes what a killed run left beside the output, which the caller holds.
  static void RemoveLeftover(const TrainRequest& request,
                             const Environment& environment);

  absl::Status Replace(const Model& model);
  // Fails, after writing, if the bytes are not those that `state` names.
  absl::StatusOr<ModelFooter> CopyTo(ByteSink& sink) const;
  absl::StatusOr<std::shared_ptr<Model>> Read(int threads) const;
  void Remove();

 private:
  const TrainRequest& request_;
  ValidationState& state_;
  const Environment& environment_;
  const bool is_wanted_;    // Whether the run saves or returns a model.
  const std::string path_;  // Empty if the bytes are in `memory_`, or nowhere.
  StringSink memory_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_BEST_MODEL_H_
