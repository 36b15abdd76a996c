// Where a training run starts: afresh, from a model, or from its checkpoint.

#ifndef FTRL_TRAINER_TRAIN_STARTING_POINT_H_
#define FTRL_TRAINER_TRAIN_STARTING_POINT_H_

#include <cstdint>
#include <vector>

#include "io/crosses/shared_schema.h"
#include "trainer/train/checkpointer.h"

namespace ftrl {

struct StartingPoint {
  enum class Kind : uint8_t { kFresh, kInit, kResumed };

  Kind kind = Kind::kFresh;
  // It has this run's settings, and any schema that was stored with it.
  std::shared_ptr<Model> model;
  RunState state;
};

// `checkpointer` may be null. Refuses settings or files that do not fit.
absl::StatusOr<StartingPoint> FindStartingPoint(
    const TrainRequest& request, const std::vector<InputPath>& inputs,
    const Checkpointer* checkpointer, const Environment& environment);

// Applies the request's settings to the model, and starts from it.
absl::StatusOr<StartingPoint> ContinueInPlace(const TrainRequest& request,
                                              const ModelInMemory& update);

// Gives the model this run's schema: a resumed run refuses any change, and
// one from `--init` says what changed.
absl::Status AdoptSchema(const SharedSchema& shared, StartingPoint& start,
                         Observer& observer);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_STARTING_POINT_H_
