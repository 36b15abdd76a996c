#include "trainer/tune/base_model.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "io/base/status_macros.h"
#include "model/files/model_file.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"
#include "trainer/defaults/rates.h"

namespace ftrl {
namespace {

// Returns the half-lives to try. If the model has one, turning it off is not
// among them, because a half-life also bounds the model's size.
std::vector<double> HalfLivesAround(const Model& model) {
  const LearningSettings& settings = model.settings;
  if (RuleOf(settings).stores_weights ||
      settings.rate() != LearningSettings::PER_COORDINATE)
    return {0};
  const auto own = static_cast<double>(settings.half_life());
  const auto rows = static_cast<double>(model.rows_learned);
  // With a shorter half-life, most of the time would go to decaying the tables.
  const double shortest =
      std::max(static_cast<double>(ModelBytes(settings)) / 2048, 100.0);
  std::vector<double> lives = {own};
  for (const double life : own > 0 ? std::vector{own / 4, own * 4}
                                   : std::vector{rows, rows / 4, rows / 16})
    lives.push_back(
        ToTwoDigits(std::min(std::max(life, shortest), kMaxHalfLife)));
  return lives;
}

}  // namespace

absl::StatusOr<BaseModel> BaseModel::Of(const TuneRequest& request) {
  BaseModel base;
  if (!request.has_init()) return base;
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  FTRL_ASSIGN_OR_RETURN(ModelFile file, LoadModel(request.init(), threads));
  // Trials score it as it learns, which is without its shift.
  file.model.shift = 0;
  base.model_ = std::make_shared<Model>(std::move(file.model));
  return base;
}

TuneRequest BaseModel::WithDefaults(TuneRequest request) const {
  if (!model_) return request;
  const LearningSettings& own = *request.mutable_settings() =
      SettingsToContinue(model_->settings, request.settings());
  const bool has_list =
      std::max({request.alpha_size(), request.beta_size(), request.l1_size(),
                request.l2_size(), request.half_life_size()}) > 1;
  if (!request.half_life().empty()) {
    request.mutable_settings()->clear_half_life_seconds();
  } else if (own.has_half_life_seconds()) {
    request.add_half_life(0);
  } else if (request.automatic() || !has_list) {
    for (const double life : HalfLivesAround(*model_))
      request.add_half_life(life);
  }
  if (request.automatic() || has_list || !request.alpha().empty())
    return request;
  request.add_alpha(own.alpha());
  for (const double times : {0.5, 2.0}) request.add_alpha(own.alpha() * times);
  return request;
}

LearningSettings BaseModel::WithExplicitResets(
    LearningSettings settings) const {
  if (!model_) return settings;
  if (model_->settings.has_half_life() ||
      model_->settings.has_half_life_seconds())
    settings.set_half_life(settings.half_life());
  if (model_->settings.has_sample_negatives())
    settings.set_sample_negatives(settings.sample_negatives());
  return settings;
}

StreamOptions BaseModel::StreamOptionsFor(const TuneRequest& request) const {
  StreamOptions options = StreamOptionsOf(request);
  if (model_) options.input.stored = SharedSchema(model_->schema);
  return options;
}

FactorOptions BaseModel::FactorOptionsFor(const LearningSettings& settings,
                                          const Schema& schema) const {
  const Factors none;
  return (model_ ? model_->factors : none)
      .OptionsFor(settings, schema, FieldRegistry::NewFields::kJoin);
}

absl::StatusOr<std::shared_ptr<History>> BaseModel::CopyHistory() const {
  if (!model_ || !model_->history) return nullptr;
  FTRL_ASSIGN_OR_RETURN(History copy, model_->history->Copy());
  return std::make_shared<History>(std::move(copy));
}

absl::StatusOr<StartingPoint> BaseModel::Start(
    const LearningSettings& settings) const {
  FTRL_ASSIGN_OR_RETURN(Model model,
                        model_ ? model_->Copy() : Model::Create(settings));
  if (model_)
    FTRL_RETURN_IF_ERROR(ChangeSettings(WithExplicitResets(settings), model));
  return StartingPoint{
      model_ ? StartingPoint::Kind::kInit : StartingPoint::Kind::kFresh,
      std::make_shared<Model>(std::move(model)),
      {}};
}

}  // namespace ftrl
