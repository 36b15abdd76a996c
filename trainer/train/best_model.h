// Keeps the best model so far of a run with --validation, in serialized form.
//
// The bytes are stored in `.NAME.best` beside the checkpoint, or else beside
// the output, so that no process needs memory for a second model. A run with
// neither file keeps them in memory.

#ifndef FTRL_TRAINER_TRAIN_BEST_MODEL_H_
#define FTRL_TRAINER_TRAIN_BEST_MODEL_H_

#include <string>

#include "io/files/memory_io.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/core.h"
#include "trainer/run.h"

namespace ftrl {

// In a team, every rank makes each call, but only rank 0 holds the bytes. Not
// thread-safe.
class BestModel {
 public:
  // The references must outlive this object. `state` may come from a
  // checkpoint.
  BestModel(const TrainRequest& request, ValidationState& state,
            const Environment& environment, ReturnModel returns);
  BestModel(const BestModel&) = delete;
  BestModel& operator=(const BestModel&) = delete;
  // Removes the file, unless a checkpoint may need it.
  ~BestModel();

  // Removes the file that a killed run may have left beside the output. The
  // caller must have created the output, whose lock keeps other runs away.
  static void RemoveLeftover(const TrainRequest& request,
                             const Environment& environment);

  // Stores `model` as the best, and records its checksum and footer in `state`.
  absl::Status Replace(const Model& model);
  // Writes the best model to `sink`. If the stored file no longer matches the
  // checksum in `state`, this fails, but only after writing it.
  absl::StatusOr<ModelFooter> CopyTo(ByteSink& sink) const;
  // Loads the best model into memory.
  absl::StatusOr<std::shared_ptr<Model>> Read(int threads) const;
  void Remove();

 private:
  const TrainRequest& request_;
  ValidationState& state_;
  const Environment& environment_;
  const bool is_wanted_;    // Whether the run saves or returns a model.
  const std::string path_;  // Empty unless the bytes are kept in a file.
  StringSink memory_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_BEST_MODEL_H_
