#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "io/machine.h"
#include "io/status_macros.h"
#include "io/text.h"
#include "model/model_file.h"
#include "model/settings.h"
#include "trainer/commands.h"
#include "trainer/input_records.h"
#include "trainer/learner.h"
#include "trainer/metrics.h"
#include "trainer/model_checks.h"
#include "trainer/predictions.h"
#include "trainer/report_page.h"
#include "trainer/row_stream.h"
#include "trainer/sampling.h"
#include "trainer/starting_point.h"
#include "trainer/train_checks.h"
#include "trainer/validator.h"

namespace ftrl {
namespace {

int ShardCount(const RunOptions& options, const LearningSettings& settings,
               int threads) {
  if (settings.delay() == 0) return 1;
  if (options.has_learner_threads()) {
    return static_cast<int>(options.learner_threads());
  }
  return std::clamp(threads / 2, 1, UsableCores());
}

class TrainingRun {
 public:
  TrainingRun(const TrainRequest& request, const Environment& environment,
              int threads, StartingPoint start,
              std::unique_ptr<Checkpointer> checkpointer)
      : request_(request),
        environment_(environment),
        threads_(threads),
        start_(std::move(start)),
        checkpointer_(std::move(checkpointer)),
        shards_(static_cast<int>(FromLeader(
            team_, ShardCount(request.run(), model_.settings, threads)))),
        learner_(
            model_, shards_,
            shards_ > 1 && std::max(threads, shards_ + 1) <= UsableCores()),
        sampling_(model_.settings, state_.presampled_negatives()),
        first_pass_(sampling_.negative_weight(), state_),
        all_passes_(state_.sums()),
        recent_(all_passes_) {}

  absl::Status Open(std::vector<InputPath> inputs);
  absl::Status LearnAll();
  absl::StatusOr<Summary> Finish(OutputFile& output, ReportFile& report,
                                 const Stopwatch& watch);

 private:
  absl::Status Take(const Piece& piece);
  void Learn(Batch& batch, RowRange range, bool score_all);
  // Scores the passes that have ended, if that is asked for and not done.
  absl::Status Validate(uint32_t passes_ended);
  absl::StatusOr<ModelFooter> WriteResult(OutputFile& output);
  absl::Status SaveCheckpoint();
  absl::Status Stop();

  const TrainRequest& request_;
  const Environment& environment_;
  Team* const team_ = environment_.team;
  const int threads_;
  StartingPoint start_;
  Model& model_ = *start_.model;
  RunState& state_ = start_.state;
  std::shared_ptr<Model> result_ = start_.model;
  const std::unique_ptr<Checkpointer> checkpointer_;  // May be null.
  const int shards_;
  Learner learner_;
  const Sampling sampling_;
  SlotRows kept_;
  std::vector<SlotRows> kept_shards_;
  Meter first_pass_;
  LossSums all_passes_;
  RecentLoss recent_;
  std::optional<PredictionsFile> predictions_;
  std::unique_ptr<Validator> validator_;  // May be null.
  std::unique_ptr<RowStream> stream_;
};

absl::Status TrainingRun::Open(std::vector<InputPath> inputs) {
  if (team_ != nullptr && model_.settings.delay() == 0)
    return UsageError(
        "ranks need a delay in which to exchange margins; give --delay 256");
  FTRL_RETURN_IF_ERROR(learner_.Start());
  const bool resumed = start_.kind == StartingPoint::Kind::kResumed;
  StreamOptions options =
      StreamOptionsOf(request_, resumed ? Purpose::kResume : Purpose::kTrain);
  if (start_.kind != StartingPoint::Kind::kFresh) {
    const std::optional<Scorer>& known = environment_.attached.scorer;
    options.input.stored = known && known->shared_schema().Equals(model_.schema)
                               ? known->shared_schema()
                               : SharedSchema(model_.schema);
  }
  options.input.reading_rule = ReadingRuleOf(start_);

  options.lane = {.parse = {.ids = request_.has_predictions()},
                  .bits = model_.settings.bits(),
                  .shards = shards_,
                  .checksums = checkpointer_ != nullptr};
  options.passes = model_.settings.passes();
  options.survey = !resumed;
  if (state_.has_position()) options.resume = state_.position();
  options.skipped_before = state_.skipped_rows();
  FTRL_ASSIGN_OR_RETURN(
      stream_,
      RowStream::Open(std::move(inputs), std::move(options), environment_));
  FTRL_RETURN_IF_ERROR(AdoptSchema(stream_->reader().shared_schema(), start_,
                                   environment_.observer));
  WarnOfIdleFlags(request_, model_.settings, environment_.observer);
  if (checkpointer_ && checkpointer_->unguarded()) {
    environment_.observer.Warn(
        "the checkpoint's file system has no locks, so nothing keeps a second "
        "run off it");
  }
  if (request_.has_validation()) {
    FTRL_ASSIGN_OR_RETURN(
        validator_, Validator::Open(request_, model_, state_, environment_));
    validator_->WarnIfLearned(stream_->reader().inputs());
  }
  if (team_ != nullptr && !stream_->reader().packed())
    environment_.observer.Note(
        "every rank reads and decompresses all of a text file; ftrl pack would "
        "let each read only its share");
  if (!request_.has_predictions() || !Leads(team_)) return absl::OkStatus();
  FileSystem& disk = environment_.disk;
  FTRL_ASSIGN_OR_RETURN(
      predictions_,
      checkpointer_ ? PredictionsFile::Continue(disk, request_.predictions(),
                                                state_.predictions())
                    : PredictionsFile::Create(disk, request_.predictions()));
  return absl::OkStatus();
}

absl::Status TrainingRun::LearnAll() {
  for (bool ended = false; !AnyRank(team_, environment_.stop);) {
    absl::Status validated =
        Validate(ended ? model_.settings.passes() : stream_->pass());
    if (absl::IsCancelled(validated)) break;
    if (!validated.ok() || ended || (validator_ && validator_->done()))
      return validated;
    uint64_t most_rows = recent_.rows_left(all_passes_);
    if (checkpointer_) {
      most_rows = std::min(most_rows, checkpointer_->rows_left());
    }
    const absl::StatusOr<Piece> piece = stream_->Next(most_rows);
    // The signal may have reached the writer of a pipe too, and cut it short.
    if (environment_.stop && team_ == nullptr &&
        (!piece.ok() || piece->batch == nullptr))
      break;
    FTRL_RETURN_IF_ERROR(piece.status());
    ended = piece->kind == Piece::Kind::kEnd;
    if (ended) continue;
    FTRL_RETURN_IF_ERROR(Take(*piece));
    if (checkpointer_ && checkpointer_->due()) {
      FTRL_RETURN_IF_ERROR(SaveCheckpoint());
    }
    stream_->ShowProgress(QualityOf(first_pass_.sums()).log_loss);
  }
  return Stop();
}

absl::Status TrainingRun::Validate(uint32_t passes_ended) {
  if (!validator_ || validator_->passes() >= passes_ended)
    return absl::OkStatus();
  learner_.ExportPending();
  return validator_->ScorePass(model_);
}

void TrainingRun::Learn(Batch& batch, RowRange range, bool score_all) {
  Row* const rows = batch.rows.rows.data();
  batch.margins.Resize(batch.rows.rows.size());
  Margin* const margins = batch.margins.data();
  sampling_.Prepare(rows, range, model_.rows_learned);
  if (score_all || !sampling_.drops_rows()) {
    learner_.Learn(rows, batch.slots, batch.shards, range, margins);
  } else {
    KeepWeighted(rows, batch.slots, range, kept_);
    kept_shards_.resize(batch.shards.size());
    for (size_t k = 0; k < kept_shards_.size(); ++k)
      KeepWeighted(rows, batch.shards[k], range, kept_shards_[k]);
    learner_.Learn(rows + range.begin, kept_, kept_shards_, {0, range.size()},
                   margins + range.begin);
  }
  sampling_.Unshift(margins, range);
}

absl::Status TrainingRun::Take(const Piece& piece) {
  if (piece.kind == Piece::Kind::kIdle) {
    return predictions_ ? predictions_->ShowToReader() : absl::OkStatus();
  }
  stream_->MarkReadingRule(model_.schema);
  Batch& batch = *piece.batch;
  const bool first_pass = batch.place.pass == 0;
  if (piece.kind == Piece::Kind::kRows) {
    if (Rollback* const rollback = environment_.attached.rollback)
      FTRL_RETURN_IF_ERROR(rollback->Save(batch.slots, piece.range));
    Learn(batch, piece.range, request_.has_predictions() && first_pass);
    const Row* const rows = batch.rows.rows.data();
    if (first_pass) {
      first_pass_.Add(rows, batch.margins.data(), piece.range);
      all_passes_ = first_pass_.sums();
    } else {
      AddLosses(rows, batch.margins.data(), piece.range,
                sampling_.negative_weight(), all_passes_);
    }
    recent_.Update(all_passes_);
    if (checkpointer_) checkpointer_->CountRows(piece.range.size());
  }
  if (!predictions_ || !first_pass) return absl::OkStatus();
  batch.text.clear();
  AppendPredictions(batch, piece.range,
                    {.for_terminal = predictions_->is_terminal()}, batch.text);
  return predictions_->Append(batch.text);
}

absl::Status TrainingRun::SaveCheckpoint() {
  if (predictions_) {
    FTRL_ASSIGN_OR_RETURN(*state_.mutable_predictions(), predictions_->Sync());
  }
  if (const auto& position = stream_->position()) {
    *state_.mutable_position() = *position;
  }
  FTRL_RETURN_IF_ERROR(RecordInputs(stream_->reader().inputs(), state_));
  state_.set_skipped_rows(stream_->skipped_rows());
  first_pass_.Save(state_);
  learner_.ExportPending();
  return checkpointer_->Save(model_, state_);
}

absl::Status TrainingRun::Stop() {
  if (team_ != nullptr) stream_->Close();
  const std::string stopped =
      "stopped after " + Counted(model_.rows_learned, "row");
  if (!checkpointer_) {
    return absl::CancelledError(
        stopped + "; no model was saved, which --checkpoint would prevent");
  }
  FTRL_RETURN_IF_ERROR(SaveCheckpoint());
  return absl::CancelledError(
      absl::StrCat(stopped, "; --resume goes on from ",
                   Printable(request_.checkpoint().path())));
}

absl::StatusOr<ModelFooter> TrainingRun::WriteResult(OutputFile& output) {
  const bool in_memory = environment_.attached.model != nullptr;
  if (validator_ && in_memory) {
    StringSink best;
    FTRL_RETURN_IF_ERROR(validator_->best().CopyTo(best).status());
    StringSource source(best.bytes);
    FTRL_ASSIGN_OR_RETURN(ModelFile file, ReadModel(source, threads_));
    result_ = std::make_shared<Model>(std::move(file.model));
  }
  if (validator_) return validator_->best().CopyTo(output);
  learner_.ExportPending();
  ApplyPending(model_);
  if (request_.has_output())
    return WriteModel(model_, std::nullopt, threads_, output);
  // A small update must not cost a pass over the whole table.
  if (environment_.attached.rollback != nullptr) return ModelFooter();
  return DescribeModel(model_, threads_);
}

absl::StatusOr<Summary> TrainingRun::Finish(OutputFile& output,
                                            ReportFile& report,
                                            const Stopwatch& watch) {
  Summary summary;
  stream_->Finish(
      {"learning",
       model_.settings.delay() == 0
           ? "with many features a row, --delay 32 and more cores would help"
           : "more cores for --learner-threads would help"},
      summary);
  first_pass_.Summarize(model_.schema, summary);
  if (summary.rows == 0) return DataError("the input has no rows to learn");
  if (validator_) summary.validation = validator_->Results();

  FTRL_ASSIGN_OR_RETURN(const ModelFooter footer, WriteResult(output));
  Summarize(footer, summary);
  // A finished model is kept, whatever becomes of the predictions.
  const absl::Status predicted =
      predictions_ ? predictions_->Commit() : absl::OkStatus();
  FTRL_RETURN_IF_ERROR(output.Commit());
  FTRL_RETURN_IF_ERROR(predicted);
  summary.seconds = watch.Seconds();
  FTRL_RETURN_IF_ERROR(
      report.Write("Training", stream_->reader(), summary, first_pass_));
  if (checkpointer_) FTRL_RETURN_IF_ERROR(checkpointer_->Remove());
  if (validator_) validator_->best().Remove();

  recent_.WarnIfWorseThanConstant(all_passes_, environment_.observer);
  WarnIfCrowded(model_, footer, environment_.observer);
  const bool one_class =
      summary.positives == 0 ||
      summary.positives == summary.impressions.value_or(summary.rows);
  if (one_class && environment_.attached.rollback == nullptr) {
    environment_.observer.Warn(
        "all rows have the same label; is --label right?");
  }
  if (environment_.attached.model != nullptr)
    *environment_.attached.model = result_;
  return summary;
}

}  // namespace

absl::StatusOr<Summary> Train(const TrainRequest& request,
                              const Environment& environment) {
  const Stopwatch watch;
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs,
                        CheckedInputs(request, environment));
  FTRL_ASSIGN_OR_RETURN(auto checkpointer,
                        Checkpointer::Open(request.checkpoint(), threads,
                                           environment.disk, environment.team));
  FTRL_ASSIGN_OR_RETURN(
      const auto output,
      CreateModelOutput(request.has_output(), request.output(), environment));
  BestModel::RemoveStray(request, environment);
  FTRL_ASSIGN_OR_RETURN(
      ReportFile report,
      ReportFile::Create(environment.disk,
                         Leads(environment.team) ? request.report() : ""));
  FTRL_ASSIGN_OR_RETURN(
      StartingPoint start,
      FindStartingPoint(request, inputs, checkpointer.get(), environment));
  TrainingRun run(request, environment, threads, std::move(start),
                  std::move(checkpointer));
  FTRL_RETURN_IF_ERROR(run.Open(std::move(inputs)));
  FTRL_RETURN_IF_ERROR(run.LearnAll());
  return run.Finish(*output, report, watch);
}

}  // namespace ftrl
