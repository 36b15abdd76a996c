// What every candidate of `tune` starts from: nothing, or the model of
// `--init`.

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

// Cheap to copy.
class BaseModel {
 public:
  static absl::StatusOr<BaseModel> Of(const TuneRequest& request);

  // Null without `--init`.
  const Model* model() const { return model_.get(); }

  uint64_t rows_learned() const { return model_ ? model_->rows_learned : 0; }

  // With the model's settings where the request is silent, and lists around
  // them if it has none.
  TuneRequest WithDefaults(TuneRequest request) const;
  // `settings`, with a switch that they leave off stated if the model has it
  // on.
  LearningSettings WithExplicitResets(LearningSettings settings) const;

  // For reading rows as the candidates need them.
  StreamOptions StreamOptionsFor(const TuneRequest& request) const;
  FactorOptions FactorOptionsFor(const LearningSettings& settings,
                                 const Schema& schema) const;
  // Returns a candidate as `train` would start it, before it has seen any rows.
  absl::StatusOr<StartingPoint> Start(const LearningSettings& settings) const;

 private:
  std::shared_ptr<const Model> model_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_BASE_MODEL_H_
