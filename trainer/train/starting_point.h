// Finds the model that a training run starts with: a new one, that of --init,
// one in memory, or the one in its checkpoint.

#ifndef FTRL_TRAINER_TRAIN_STARTING_POINT_H_
#define FTRL_TRAINER_TRAIN_STARTING_POINT_H_

#include <cstdint>
#include <vector>

#include "io/crosses/shared_schema.h"
#include "trainer/core.h"
#include "trainer/train/checkpointer.h"

namespace ftrl {

struct StartingPoint {
  enum class Kind : uint8_t { kFresh, kInit, kResumed };

  Kind kind = Kind::kFresh;
  // It has this run's settings, and any schema that was stored with it.
  std::shared_ptr<Model> model;
  RunState state;
};

// Resumes from the checkpoint if one exists, or else loads --init, or else
// creates a model. Fails if the request's settings or files conflict with the
// stored ones. `checkpointer` may be null. The state of a new model is left
// empty, since it depends on the defaults that are yet to be chosen.
absl::StatusOr<StartingPoint> FindStartingPoint(
    const TrainRequest& request, const std::vector<InputPath>& inputs,
    const Checkpointer* checkpointer, const Environment& environment);

// Returns the state of a run that has not read any rows. Only a new model that
// does not forget may find that its rows are grouped.
RunState FirstState(const TrainRequest& request, StartingPoint::Kind kind);

// Applies the request's settings to a model in memory, and starts from that.
absl::StatusOr<StartingPoint> ContinueInPlace(const TrainRequest& request,
                                              const ModelInMemory& update);

// Gives the model the schema of this run's rows. If that differs from the
// stored schema, a resumed run fails, and one from --init notes the changes.
absl::Status AdoptSchema(const SharedSchema& shared, StartingPoint& start,
                         Observer& observer);

// Returns whether the run, or the one that it resumes, began without a model.
bool IsNewModel(const StartingPoint& start);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_STARTING_POINT_H_
