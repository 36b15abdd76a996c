#include "trainer/train/train.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/files/model_file.h"
#include "trainer/stream/scored_stream.h"
#include "trainer/train/listeners.h"
#include "trainer/train/train_checks.h"
#include "trainer/train/validator.h"

namespace ftrl {
namespace {

// The training loop, with the listeners that a request asks for.
class Training {
 public:
  // `checkpointer` may be null. All the arguments must outlive this object.
  Training(TrainingRun& run, const TrainOptions& options, StartingPoint& start,
           LearnerThreads threads, Checkpointer* checkpointer)
      : run_(run),
        options_(options),
        start_(start),
        checkpointer_(checkpointer),
        loop_(run, start, threads,
              options.update != nullptr ? &options.update->rollback : nullptr),
        metrics_(run, loop_.sampling().negative_weight(), start.state) {}

  // `shuffled` is null unless the predictions are of shuffled rows.
  absl::Status AddListeners(ShuffledPredictions* shuffled);
  absl::Status LearnAll();
  absl::StatusOr<TrainResult> Finish(int threads);

 private:
  // Saves any checkpoint, and returns the error of a run that was stopped.
  absl::Status Stop();
  // Writes the final or best model, and puts it in `result` if the caller wants
  // it back.
  absl::StatusOr<ModelFooter> WriteResult(int threads, TrainResult& result);
  absl::Status RemoveCheckpoint();

  TrainingRun& run_;
  const TrainOptions& options_;
  StartingPoint& start_;
  Checkpointer* const checkpointer_;
  TrainingLoop loop_;
  MetricsListener metrics_;
  std::optional<PredictionListener> predictions_;
  ShuffledPredictions* shuffled_predictions_ = nullptr;
  std::optional<Validator> validator_;
  std::optional<CheckpointListener> checkpoints_;
};

absl::Status Training::AddListeners(ShuffledPredictions* shuffled) {
  const TrainRequest& request = run_.request();
  FileSystem& disk = run_.environment().disk;
  loop_.AddListener(metrics_);
  if (request.has_validation()) {
    loop_.AddListener(
        validator_.emplace(run_, loop_, start_, options_.returns));
    FTRL_RETURN_IF_ERROR(validator_->Open());
  }
  if (request.has_predictions() && IsLeader(run_.environment().team)) {
    FTRL_ASSIGN_OR_RETURN(
        PredictionsFile file,
        checkpointer_ != nullptr
            ? PredictionsFile::Continue(disk, request.predictions(),
                                        start_.state.predictions())
            : PredictionsFile::Create(disk, request.predictions()));
    predictions_.emplace(std::move(file));
    shuffled_predictions_ = shuffled;
    if (shuffled != nullptr) {
      loop_.AddListener(*shuffled);
    } else {
      loop_.AddListener(*predictions_);
    }
  }
  if (checkpointer_ != nullptr)
    loop_.AddListener(checkpoints_.emplace(run_, loop_, *checkpointer_));
  return absl::OkStatus();
}

absl::Status Training::LearnAll() {
  absl::Status status = loop_.Run();
  if (absl::IsCancelled(status)) return Stop();

  // Damage to a compressed file shows only at the end of a frame, so a
  // checkpoint from within that file may already hold damaged rows.
  if (status.ok() || checkpointer_ == nullptr || !start_.state.has_position())
    return status;
  const BlockReader& reader = run_.stream().reader();
  const StreamPosition& saved = start_.state.position();
  if (saved.pass() > 0 || reader.damaged_file() != saved.file()) return status;
  const bool marked =
      checkpointer_->MarkDamaged(reader.inputs()[saved.file()].Name()).ok();
  return {
      status.code(),
      absl::StrCat(status.message(), ". The checkpoint may hold damaged rows",
                   marked ? ", so it cannot be used as a model. Restore the "
                            "input file, and then give --resume"
                          : ", so delete it")};
}

absl::Status Training::Stop() {
  run_.stream().Close();
  const std::string stopped =
      "stopped after " + Counted(start_.model->rows_learned, "row");
  if (!checkpoints_)
    return absl::CancelledError(stopped +
                                ", and no model was saved. To be able to "
                                "resume a stopped run, give --checkpoint PATH");
  FTRL_RETURN_IF_ERROR(checkpoints_->SaveNow());
  return absl::CancelledError(
      absl::StrCat(stopped, ". Run again with --resume to continue from ",
                   Printable(run_.request().checkpoint().path())));
}

absl::StatusOr<ModelFooter> Training::WriteResult(int threads,
                                                  TrainResult& result) {
  const bool returns_model = options_.returns == ReturnModel::kYes;
  Model& model = *start_.model;
  if (validator_) {
    if (returns_model) {
      FTRL_ASSIGN_OR_RETURN(result.model, validator_->best().Read(threads));
    }
    return validator_->best().CopyTo(run_.output());
  }
  if (returns_model) result.model = start_.model;
  FTRL_RETURN_IF_ERROR(run_.review().Complete(model));
  Team* const team = run_.environment().team;
  if (run_.request().has_output())
    return WriteModel(model, std::nullopt, threads, run_.output(), team);
  // A small update must not cost a pass over the whole table.
  if (options_.update != nullptr) return ModelFooter();
  return DescribeModel(model, threads, team);
}

absl::StatusOr<TrainResult> Training::Finish(int threads) {
  const Model& model = *start_.model;
  TrainResult result;
  Summary& summary = result.summary;
  const char* const advice =
      model.settings.delay() > 0 ? "more cores for --learner-threads would help"
      : loop_.learner().rows_in_step() > 0
          ? "more cores would help"
          : "a lower --bits, fewer features or --sample-negatives would help";
  run_.stream().Finish({"learning", advice}, summary);
  metrics_.FirstPass().Summarize(model.schema, summary);
  FTRL_RETURN_IF_ERROR(run_.EndInput(summary));
  ApplyPending(loop_.CurrentModel());
  if (absl::Status judged =
          run_.Judge(*start_.model, metrics_.FirstPass().sums());
      !judged.ok()) {
    // The run that learns the rows shuffled starts afresh.
    if (absl::IsFailedPrecondition(judged))
      FTRL_RETURN_IF_ERROR(RemoveCheckpoint());
    return judged;
  }
  if (validator_) summary.validation = validator_->Results();
  FTRL_ASSIGN_OR_RETURN(const ModelFooter footer, WriteResult(threads, result));
  Summarize(footer, summary);
  if (options_.review) FTRL_RETURN_IF_ERROR(options_.review(summary));

  // A finished model is saved even if the predictions cannot be.
  absl::Status predicted;
  if (shuffled_predictions_ != nullptr)
    predicted = shuffled_predictions_->WriteTo(*predictions_);
  if (predictions_ && predicted.ok()) predicted = predictions_->Commit();
  const absl::Status finished = run_.Finish(model, footer, metrics_.FirstPass(),
                                            metrics_.timeline(), summary);
  if (!absl::IsFailedPrecondition(finished)) FTRL_RETURN_IF_ERROR(finished);
  FTRL_RETURN_IF_ERROR(predicted);
  // A model that is held back is finished too, so nothing is left to resume.
  FTRL_RETURN_IF_ERROR(RemoveCheckpoint());
  FTRL_RETURN_IF_ERROR(finished);
  return result;
}

absl::Status Training::RemoveCheckpoint() {
  if (checkpointer_ != nullptr) FTRL_RETURN_IF_ERROR(checkpointer_->Remove());
  if (validator_) validator_->best().Remove();
  return absl::OkStatus();
}

absl::StatusOr<TrainResult> TrainOnce(const TrainRequest& request,
                                      std::vector<InputPath> inputs,
                                      const TrainOptions& options,
                                      const Environment& environment) {
  // These two outlive the run, whose threads read the model and whose outputs
  // the checkpoint's lock guards.
  std::unique_ptr<Checkpointer> checkpointer;
  StartingPoint start;
  TrainingRun run(request, options, environment);

  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  FTRL_RETURN_IF_ERROR(CheckTrainRequest(request, inputs, environment.team));
  FTRL_ASSIGN_OR_RETURN(
      checkpointer,
      Checkpointer::Open(request.checkpoint(), threads, run.environment()));
  FTRL_RETURN_IF_ERROR(run.CreateOutputs());
  BestModel::RemoveLeftover(request, environment);
  FTRL_ASSIGN_OR_RETURN(
      start, options.update != nullptr
                 ? ContinueInPlace(request, *options.update)
                 : FindStartingPoint(request, inputs, checkpointer.get(),
                                     run.environment()));
  FTRL_RETURN_IF_ERROR(run.TakeDefaults(inputs, start));
  const bool predicts_shuffled =
      request.has_predictions() && start.state.shuffled();
  if (predicts_shuffled && checkpointer)
    return UsageError(
        "--predictions and --checkpoint cannot be used together on shuffled "
        "rows. Give --order given, or leave out one of them");
  ShuffledPredictions predictions;
  RowStream::Take on_item;
  if (predicts_shuffled)
    on_item =
        std::bind_front(&ShuffledPredictions::AddSourceItem, &predictions);
  const LearningSettings& settings = start.model->settings;
  if (environment.team != nullptr)
    FTRL_RETURN_IF_ERROR(CheckSuitsRanks(settings));

  const LearnerThreads learners =
      ThreadsToLearn(request.run(), settings, threads, environment.team);
  FTRL_RETURN_IF_ERROR(
      run.OpenStream(std::move(inputs), start,
                     learners.is_required ? learners.count - 1 : 0, on_item));
  AdviseOnTraining(request, settings, run.source().reader(), run.environment());

  Training training(run, options, start, learners, checkpointer.get());
  FTRL_RETURN_IF_ERROR(
      training.AddListeners(predicts_shuffled ? &predictions : nullptr));
  FTRL_RETURN_IF_ERROR(training.LearnAll());
  return training.Finish(threads);
}

}  // namespace

absl::StatusOr<TrainResult> RunTraining(const TrainRequest& request,
                                        const std::vector<InputPath>& inputs,
                                        const TrainOptions& options,
                                        const Environment& environment) {
  const auto attempt = [&](const TrainRequest& own, const TrainOptions& adapted,
                           const Environment& within) {
    return TrainOnce(own, inputs, adapted, within);
  };
  return options.are_rows_grouped != nullptr
             ? attempt(request, options, environment)
             : ShuffleIfGrouped(request, inputs, options, environment, attempt);
}

absl::StatusOr<TrainResult> TrainOn(const TrainRequest& request,
                                    const std::vector<InputPath>& inputs,
                                    const Environment& environment,
                                    ReturnModel returns) {
  return RunTraining(request, inputs, {returns}, environment);
}

absl::StatusOr<TrainResult> UpdateOn(const TrainRequest& request,
                                     const ModelInMemory& update,
                                     const std::vector<InputPath>& inputs,
                                     const Environment& environment) {
  return RunTraining(request, inputs, {.update = &update}, environment);
}

}  // namespace ftrl
