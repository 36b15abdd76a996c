// The base model, from which every candidate of `tune` starts. It is the model
// of --init, or else an empty one.

#ifndef FTRL_TRAINER_TUNE_BASE_MODEL_H_
#define FTRL_TRAINER_TUNE_BASE_MODEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "io/crosses/shared_schema.h"
#include "model/learning/model.h"
#include "trainer/run.pb.h"
#include "trainer/stream/row_stream.h"
#include "trainer/train/starting_point.h"

namespace ftrl {

// It is immutable, and cheap to copy.
class BaseModel {
 public:
  // Loads the model of --init, if the request has one.
  static absl::StatusOr<BaseModel> Of(const TuneRequest& request);

  // Returns null without --init.
  const Model* model() const { return model_.get(); }

  uint64_t rows_learned() const { return model_ ? model_->rows_learned : 0; }

  // Fills the settings that `request` leaves unset from the model. If the
  // request has no lists, this adds default lists around the model's values.
  TuneRequest WithDefaults(TuneRequest request) const;
  // Sets the half-life and the sampling rate explicitly if the model has them.
  // Left unset, they would be inherited from the model instead of turned off.
  LearningSettings WithExplicitResets(LearningSettings settings) const;

  // These return the options for reading rows as the candidates need them.
  StreamOptions StreamOptionsFor(const TuneRequest& request) const;
  FactorOptions FactorOptionsFor(const LearningSettings& settings,
                                 const Schema& schema) const;
  // Returns a copy of the model's history for one read of the rows, or null if
  // it has none.
  absl::StatusOr<std::shared_ptr<History>> CopyHistory() const;
  // Returns a candidate as `train` would start it, before it has seen any rows.
  absl::StatusOr<StartingPoint> Start(const LearningSettings& settings) const;

 private:
  std::shared_ptr<const Model> model_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_BASE_MODEL_H_
