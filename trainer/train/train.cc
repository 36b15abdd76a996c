#include "trainer/train/train.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/files/model_file.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"
#include "trainer/commands.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/sampling.h"
#include "trainer/metrics/metrics.h"
#include "trainer/metrics/model_checks.h"
#include "trainer/profile/advisor.h"
#include "trainer/ranks/peers.h"
#include "trainer/report/report_page.h"
#include "trainer/stream/minute_counter.h"
#include "trainer/stream/prediction_writer.h"
#include "trainer/stream/row_stream.h"
#include "trainer/stream/scored_stream.h"
#include "trainer/stream/stream_place.h"
#include "trainer/train/best_model.h"
#include "trainer/train/starting_point.h"
#include "trainer/train/train_checks.h"
#include "trainer/train/validator.h"

namespace ftrl {
namespace {

LearnerThreads ThreadsToLearn(const RunOptions& options,
                              const LearningSettings& settings, int threads,
                              Peers& peers) {
  const bool given = options.has_learner_threads();
  const auto asked = static_cast<int>(options.learner_threads());
  if (settings.delay() > 0) {
    const int own = given ? asked : std::clamp(threads / 2, 1, UsableCores());
    return {static_cast<int>(peers.Agreed(own)), true};
  }
  // Threads in lock step that shared a core would take turns for every row.
  const int most = IsDefaultRule(settings) && (given ? asked : threads) > 1
                       ? std::min(given ? asked : threads, UsableCores())
                       : 1;
  return {most, given};
}

class TrainingRun {
 public:
  TrainingRun(const TrainRequest& request, const WarningLog& log, Peers& peers,
              int threads, StartingPoint start,
              std::unique_ptr<Checkpointer> checkpointer)
      : request_(request),
        log_(log),
        environment_(log.environment()),
        peers_(peers),
        threads_(threads),
        start_(std::move(start)),
        checkpointer_(std::move(checkpointer)),
        learner_threads_(
            ThreadsToLearn(request.run(), model_.settings, threads, peers)),
        learner_(model_, learner_threads_,
                 peers.MakeExchange(learner_threads_.count)),
        sampling_(model_.settings, state_.presampled_negatives()),
        first_pass_(sampling_.negative_weight(), state_),
        timeline_(sampling_.negative_weight()),
        all_passes_(state_.sums()),
        recent_(all_passes_) {}

  absl::Status Open(std::vector<InputPath> inputs);
  absl::Status LearnAll();
  absl::StatusOr<Summary> Finish(OutputFile& output, ReportFile& report,
                                 const Oversight& oversight);

 private:
  absl::Status Take(const StreamItem& item);
  absl::Status OpenStream(std::vector<InputPath> inputs);
  // Sets `margins_`.
  void Learn(const Row* rows, const SlotRows& slots, RowRange range,
             bool score_all);
  // Scores the passes that have ended, if that is asked for and not done.
  absl::Status Validate(uint32_t passes_ended);
  absl::StatusOr<ModelFooter> WriteResult(OutputFile& output);
  absl::Status SaveCheckpoint();
  // Brings the model's record up to date.
  void RecordMinutes();
  void WarnOfModel(const Summary& summary, const ModelFooter& footer) const;
  // For an error of the stream.
  absl::Status Fail(absl::Status error);
  absl::Status Stop();

  const TrainRequest& request_;
  const WarningLog& log_;
  const Environment& environment_;
  Peers& peers_;
  const int threads_;
  StartingPoint start_;
  Model& model_ = *start_.model;
  RunState& state_ = start_.state;
  std::shared_ptr<Model> result_ = start_.model;
  const std::unique_ptr<Checkpointer> checkpointer_;  // May be null.
  const LearnerThreads learner_threads_;
  Learner learner_;
  const Sampling sampling_;
  Buffer<Row> sampled_;
  Buffer<Margin> margins_;
  std::string lines_;
  SlotRows kept_;
  Metrics first_pass_;
  Timeline timeline_;  // Only for a report.
  LossSums all_passes_;
  RecentLoss recent_;
  std::optional<PredictionsFile> predictions_;
  std::unique_ptr<Validator> validator_;  // May be null.
  std::optional<BestModel> best_;         // With a validator.
  std::unique_ptr<RowStream> stream_;
  std::optional<MinuteCounter> minutes_;  // If the rows have times.
};

absl::Status TrainingRun::OpenStream(std::vector<InputPath> inputs) {
  const bool resumed = start_.kind == StartingPoint::Kind::kResumed;
  StreamOptions options =
      StreamOptionsOf(request_, resumed ? Purpose::kResume : Purpose::kTrain);
  if (start_.kind != StartingPoint::Kind::kFresh) {
    const std::optional<Scorer>& known = environment_.attached.scorer;
    options.input.stored = known && known->shared_schema().Equals(model_.schema)
                               ? known->shared_schema()
                               : SharedSchema(model_.schema);
  }
  options.input.is_live = request_.has_predictions();

  options.worker = {.parse = {.ids = request_.has_predictions(), .times = true},
                    .slots = SlotOptions{model_.settings.bits()},
                    .checksums = checkpointer_ != nullptr};
  options.factors = [this](const Schema& schema) {
    return model_.factors.OptionsFor(model_.settings, schema,
                                     FieldRegistry::NewFields::kJoin);
  };
  options.passes = model_.settings.passes();
  if (learner_threads_.is_required)
    options.min_helpers = learner_threads_.count - 1;

  if (state_.has_position()) options.resume = state_.position();
  options.skipped_before = state_.skipped_rows();
  options.sharing = peers_.blocks();
  Advice advice = {
      .learns = !resumed,
      .stored = options.input.stored ? &**options.input.stored : nullptr};
  if (!resumed && model_.rows_learned > 0)
    advice.is_known = [this](std::span<const uint64_t> hashes) {
      return HasTouched(model_, hashes);
    };
  options.listener =
      MakeAdvisor(options, std::move(advice), environment_.observer);
  FTRL_ASSIGN_OR_RETURN(
      stream_, RowStream::Open(std::move(inputs), std::move(options),
                               environment_.observer, environment_.stop));
  return AdoptSchema(stream_->reader().shared_schema(), start_,
                     environment_.observer);
}

absl::Status TrainingRun::Open(std::vector<InputPath> inputs) {
  FTRL_RETURN_IF_ERROR(peers_.CheckSettings(model_.settings));
  FTRL_RETURN_IF_ERROR(OpenStream(std::move(inputs)));
  FTRL_RETURN_IF_ERROR(learner_.UseThreadPool(stream_->pool()));
  FTRL_RETURN_IF_ERROR(CheckFactorFields(request_.settings(), model_.schema));
  WarnOfIdleFlags(request_, model_.settings, environment_.observer);
  WarnIfForgettingIsSlow(model_.settings, environment_.observer);
  WarnIfTimesAreUnread(model_.minutes, model_.schema, environment_.observer);
  if (FindRole(model_.schema, Column::TIME) != nullptr) {
    minutes_.emplace(model_.minutes, "the model", stream_->reader().inputs(),
                     state_);
  }
  if (model_.settings.has_factors()) {
    environment_.observer.Note(
        absl::StrCat("the model takes ", ByteSize(ModelBytes(model_.settings)),
                     " of memory, of which factors take ",
                     ByteSize(FactorBytes(model_.settings))));
  }
  if (checkpointer_ && checkpointer_->unguarded()) {
    environment_.observer.Warn(
        "the checkpoint's file system has no locks, so nothing keeps a second "
        "run off it");
  }
  if (request_.has_validation()) {
    FTRL_ASSIGN_OR_RETURN(
        validator_,
        Validator::Open(request_, start_.model, state_, environment_, peers_));
    best_.emplace(request_, *state_.mutable_validation(), environment_, peers_);
    FTRL_RETURN_IF_ERROR(validator_->CheckHeldOut(stream_->reader().inputs()));
  }
  peers_.AdviseOn(stream_->reader(), environment_.observer);
  if (!request_.has_predictions() || !peers_.writes()) return absl::OkStatus();
  FileSystem& disk = environment_.disk;
  FTRL_ASSIGN_OR_RETURN(
      predictions_,
      checkpointer_ ? PredictionsFile::Continue(disk, request_.predictions(),
                                                state_.predictions())
                    : PredictionsFile::Create(disk, request_.predictions()));
  return absl::OkStatus();
}

absl::Status TrainingRun::LearnAll() {
  for (bool ended = false; !stream_->AgreesToStop();) {
    absl::Status validated =
        Validate(ended ? model_.settings.passes() : stream_->place().pass());
    if (absl::IsCancelled(validated)) break;
    if (!validated.ok() || ended || (validator_ && validator_->done()))
      return validated;
    uint64_t max_rows = recent_.rows_left(all_passes_);
    if (checkpointer_) {
      max_rows = std::min(max_rows, checkpointer_->rows_left());
    }
    const absl::StatusOr<StreamItem> item = stream_->Next(max_rows);
    if (absl::IsCancelled(item.status())) break;
    if (!item.ok()) return Fail(item.status());
    ended = item->kind == StreamItem::Kind::kEnd;
    if (ended) continue;
    FTRL_RETURN_IF_ERROR(Take(*item));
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
  RecordMinutes();
  learner_.ExportPending();
  const PendingApplied applied(model_);
  FTRL_RETURN_IF_ERROR(validator_->ScorePass());
  if (validator_->done()) return absl::OkStatus();

  // The file is the one that asking for so many passes would give.
  const uint32_t max_passes = model_.settings.passes();
  model_.settings.set_passes(validator_->passes());
  absl::Status kept = best_->Replace(model_);
  model_.settings.set_passes(max_passes);
  return kept;
}

void TrainingRun::Learn(const Row* rows, const SlotRows& slots, RowRange range,
                        bool score_all) {
  margins_.Resize(range.end);
  Margin* const margins = margins_.data();
  if (score_all || !sampling_.drops_rows()) {
    learner_.Learn(rows, slots, range, margins);
  } else {
    KeepWeighted(rows, slots, range, kept_);
    learner_.Learn(rows + range.begin, kept_, {0, range.size()},
                   margins + range.begin);
  }
  sampling_.Unshift(margins, range);
}

absl::Status TrainingRun::Take(const StreamItem& item) {
  if (item.kind == StreamItem::Kind::kIdle) {
    return predictions_ ? predictions_->ShowToReader() : absl::OkStatus();
  }
  const Batch& batch = *item.batch;
  const bool first_pass = batch.part.place.pass == 0;
  if (item.kind == StreamItem::Kind::kRows) {
    if (minutes_) {
      FTRL_RETURN_IF_ERROR(minutes_->Add(batch, item.range));
      FTRL_RETURN_IF_ERROR(CheckNoOverlap(*minutes_, request_.allow_overlap()));
    }
    if (Rollback* const rollback = environment_.attached.rollback)
      FTRL_RETURN_IF_ERROR(rollback->Save(batch.slots.whole, item.range));
    const Row* const rows = sampling_.Sample(batch.rows.rows.data(), item.range,
                                             model_.rows_learned, sampled_);
    Learn(rows, batch.slots.whole, item.range,
          request_.has_predictions() && first_pass);
    if (first_pass) {
      first_pass_.Add(rows, margins_.data(), item.range);
      if (request_.has_report())
        timeline_.Add(rows, batch.rows.times, margins_.data(), item.range);
      all_passes_ = first_pass_.sums();
    } else {
      AddLosses(rows, margins_.data(), item.range, sampling_.negative_weight(),
                all_passes_);
    }
    recent_.Update(all_passes_);
    if (checkpointer_) checkpointer_->CountRows(item.range.size());
  }
  if (!predictions_ || !first_pass) return absl::OkStatus();
  lines_.clear();
  AppendPredictions(
      batch,
      item.kind == StreamItem::Kind::kSkipped ? nullptr : margins_.data(),
      item.range,
      {.delimiter = predictions_->DelimiterOr('\t'),
       .for_terminal = predictions_->is_terminal()},
      lines_);
  return predictions_->Append(lines_);
}

void TrainingRun::RecordMinutes() {
  if (minutes_) model_.minutes = minutes_->Total();
}

absl::Status TrainingRun::SaveCheckpoint() {
  if (predictions_) {
    FTRL_ASSIGN_OR_RETURN(*state_.mutable_predictions(), predictions_->Sync());
  }
  if (const auto& position = stream_->place().position()) {
    *state_.mutable_position() = *position;
  }
  FTRL_RETURN_IF_ERROR(
      RecordInputs(stream_->reader().inputs(), model_.schema, state_));
  state_.set_skipped_rows(stream_->skipped_rows());
  first_pass_.Save(state_);
  if (minutes_) minutes_->Save(state_);
  RecordMinutes();
  learner_.ExportPending();
  return checkpointer_->Save(model_, state_);
}

absl::Status TrainingRun::Fail(absl::Status error) {
  const std::optional<uint32_t> damaged = stream_->reader().damaged_file();
  const StreamPosition& saved = state_.position();
  if (!checkpointer_ || !damaged || !state_.has_position() ||
      saved.file() != *damaged || saved.pass() > 0)
    return error;
  const absl::Status marked =
      checkpointer_->MarkDamaged(stream_->reader().inputs()[*damaged].Name());
  return {
      error.code(),
      absl::StrCat(error.message(),
                   marked.ok()
                       ? ". The checkpoint may hold damaged rows, so it can "
                         "only be resumed, once the file is restored"
                       : ". The checkpoint may hold damaged rows; delete it")};
}

absl::Status TrainingRun::Stop() {
  stream_->Close();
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
    FTRL_RETURN_IF_ERROR(best_->CopyTo(best).status());
    StringSource source(best.bytes);
    FTRL_ASSIGN_OR_RETURN(ModelFile file, ReadModel(source, threads_));
    result_ = std::make_shared<Model>(std::move(file.model));
  }
  if (validator_) return best_->CopyTo(output);
  learner_.ExportPending();
  ApplyPending(model_);
  if (request_.has_output())
    return WriteModel(model_, std::nullopt, threads_, output, peers_.table());
  // A small update must not cost a pass over the whole table.
  if (environment_.attached.rollback != nullptr) return ModelFooter();
  return DescribeModel(model_, threads_, peers_.table());
}

void TrainingRun::WarnOfModel(const Summary& summary,
                              const ModelFooter& footer) const {
  Observer& observer = environment_.observer;
  recent_.WarnIfWorseThanConstant(all_passes_, observer);
  WarnIfCrowded(model_, footer, observer);
  WarnOfIdleFactors(model_, observer);
  const bool one_class =
      summary.positives == 0 ||
      summary.positives == summary.impressions.value_or(summary.rows);
  if (one_class && environment_.attached.rollback == nullptr)
    observer.Warn("all rows have the same label; is --label right?");
}

absl::StatusOr<Summary> TrainingRun::Finish(OutputFile& output,
                                            ReportFile& report,
                                            const Oversight& oversight) {
  Summary summary;
  stream_->Finish(
      {"learning",
       model_.settings.delay() > 0
           ? "more cores for --learner-threads would help"
       : learner_.rows_in_step() > 0
           ? "more cores would help"
           : "fewer --bits or features, or --sample-negatives, would help"},
      summary);
  first_pass_.Summarize(model_.schema, summary);
  if (summary.rows == 0) return stream_->NoRowsTo("learn");
  if (minutes_) {
    minutes_->EndFile();
    FTRL_RETURN_IF_ERROR(CheckNoOverlap(*minutes_, request_.allow_overlap()));
  }
  RecordMinutes();
  if (validator_) summary.validation = validator_->Results();

  FTRL_ASSIGN_OR_RETURN(const ModelFooter footer, WriteResult(output));
  Summarize(footer, summary);
  if (oversight.review) FTRL_RETURN_IF_ERROR(oversight.review(summary));
  // A finished model is kept, whatever becomes of the predictions.
  const absl::Status predicted =
      predictions_ ? predictions_->Commit() : absl::OkStatus();
  FTRL_RETURN_IF_ERROR(output.Commit());
  FTRL_RETURN_IF_ERROR(predicted);
  summary.seconds = oversight.watch.Seconds();
  WarnOfModel(summary, footer);
  FTRL_RETURN_IF_ERROR(
      report.Write({oversight.title,
                    stream_->reader(),
                    summary,
                    log_.warnings(),
                    {{request_.output(), model_.settings, footer.fingerprint(),
                      &first_pass_, &timeline_}}}));
  if (checkpointer_) FTRL_RETURN_IF_ERROR(checkpointer_->Remove());
  if (validator_) best_->Remove();
  if (environment_.attached.model != nullptr)
    *environment_.attached.model = result_;
  return summary;
}

}  // namespace

absl::StatusOr<Summary> Train(const TrainRequest& request,
                              const Environment& environment) {
  return TrainUnder({}, request, environment);
}

absl::StatusOr<Summary> TrainUnder(const Oversight& oversight,
                                   const TrainRequest& request,
                                   const Environment& given) {
  WarningLog log(given);
  const Environment& environment = log.environment();
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  const std::unique_ptr<Peers> peers = Peers::Of(environment);
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs,
                        CheckedInputs(request, environment, *peers));
  FTRL_ASSIGN_OR_RETURN(auto checkpointer,
                        Checkpointer::Open(request.checkpoint(), threads,
                                           environment.disk, *peers));
  FTRL_ASSIGN_OR_RETURN(
      const auto output,
      CreateModelOutput(request.has_output(), request.output(), environment));
  BestModel::RemoveStray(request, environment, *peers);
  FTRL_ASSIGN_OR_RETURN(
      ReportFile report,
      ReportFile::Create(environment.disk,
                         peers->writes() ? request.report() : ""));
  FTRL_ASSIGN_OR_RETURN(StartingPoint start,
                        FindStartingPoint(request, inputs, checkpointer.get(),
                                          environment, peers->table()));
  TrainingRun run(request, log, *peers, threads, std::move(start),
                  std::move(checkpointer));
  FTRL_RETURN_IF_ERROR(run.Open(std::move(inputs)));
  FTRL_RETURN_IF_ERROR(run.LearnAll());
  return run.Finish(*output, report, oversight);
}

}  // namespace ftrl
