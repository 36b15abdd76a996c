#include "trainer/follow/live_model.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/memory/memory.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/compress.h"
#include "model/files/model_file.h"
#include "model/rules/settings.h"
#include "trainer/metrics/model_checks.h"
#include "trainer/report/summary_tables.h"
#include "trainer/stream/scored_stream.h"
#include "trainer/train/listeners.h"
#include "trainer/train/train_checks.h"

namespace ftrl {
namespace {

std::string ObjectionTo(const Quality& latest, const FollowOptions& options) {
  if (!latest.normalized_entropy)
    return "the model's latest rows all have the same label";
  if (*latest.normalized_entropy > 1)
    return absl::StrFormat(
        "the model is worse than a constant prediction: its log loss on its "
        "latest rows was %.3f times that of always predicting their positive "
        "rate",
        *latest.normalized_entropy);
  return ObjectionToCalibration(latest, options.calibration_range());
}

}  // namespace

// Keeps up between the items of a pipe.
class LiveModel::PipeListener final : public TrainingListener {
 public:
  PipeListener(LiveModel& live, TrainingRun& run, TrainingLoop& loop)
      : live_(live),
        moment_{.prepare = [&] { return live.Store(run, loop); }} {}

  absl::Status OnItem(const LearnedItem& learned) override {
    if (learned.rows != nullptr)
      live_.state_.set_arrived(absl::GetCurrentTimeNanos());
    return live_.KeepUp(moment_).status();
  }

 private:
  LiveModel& live_;
  const Moment moment_;
};

LiveModel::LiveModel(const TrainRequest& request, int threads,
                     const Environment& environment)
    : request_(request),
      threads_(threads),
      environment_(environment),
      log_(environment, WarningLog::Repeats::kDrop) {
  request_.mutable_input()->set_order(InputOptions::GIVEN);
  // CheckFile has found the repeats, and a pipe may deliver some rows again.
  request_.set_allow_overlap(true);
}

absl::StatusOr<std::unique_ptr<LiveModel>> LiveModel::Open(
    const TrainRequest& request, const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  auto live = absl::WrapUnique(new LiveModel(request, threads, environment));
  FTRL_RETURN_IF_ERROR(live->Start());
  return live;
}

absl::Status LiveModel::Start() {
  FTRL_ASSIGN_OR_RETURN(
      checkpointer_,
      Checkpointer::Open(request_.checkpoint(), threads_, environment_));
  // This fails now if they cannot be written.
  for (const std::string& path :
       {request_.output(), request_.following().publish()}) {
    if (!path.empty() && !IsStream(path))
      FTRL_RETURN_IF_ERROR(
          OutputFile::Create(environment_.disk, path).status());
  }
  if (checkpointer_ && checkpointer_->exists()) {
    FTRL_RETURN_IF_ERROR(Resume());
  } else {
    request_.mutable_settings()->set_passes(1);
    FTRL_ASSIGN_OR_RETURN(
        start_, FindStartingPoint(request_, {}, nullptr, environment_));
    state_.set_minutes_before(model().minutes.SerializeAsString());
  }
  first_row_ = saved_rows_ = model().rows_learned;
  return absl::OkStatus();
}

absl::Status LiveModel::Resume() {
  const std::string path = Printable(request_.checkpoint().path());
  FTRL_ASSIGN_OR_RETURN(Checkpoint checkpoint, checkpointer_->Load());
  RunState& state = checkpoint.state;
  if (!state.has_follow())
    return UsageError("cannot resume from ", path,
                      ": its run was started without --follow. Leave out "
                      "--follow, or use another --checkpoint");
  state_.Swap(state.mutable_follow());
  state.clear_follow();

  Model& model = checkpoint.model;
  const LearningSettings before = model.settings;
  const LearningSettings after =
      SettingsToContinue(before, request_.settings());
  environment_.observer.Note(absl::StrCat("resuming from ", path, " after ",
                                          Counted(model.rows_learned, "row")));
  if (const Names changes = SettingChanges(before, after); !changes.empty()) {
    environment_.observer.Note("changing " + ShortList(changes));
    ApplyPending(model);
    FTRL_RETURN_IF_ERROR(ChangeSettings(request_.settings(), model));
    // The last rows were kept for the tables as they were.
    state.clear_tail();
  }
  state.mutable_tail()->set_recenters(request_.recenter());
  if (request_.input().has_presampled_negatives())
    state.set_presampled_negatives(request_.input().presampled_negatives());
  start_ = {StartingPoint::Kind::kInit,
            std::make_shared<Model>(std::move(model)), std::move(state)};
  return absl::OkStatus();
}

StreamOptions LiveModel::NextOptions() const {
  StreamOptions options = StreamOptionsOf(request_);
  InputOptions& input = options.input.options;
  if (defaults_) input = defaults_->AppliedTo({input, {}}).input;
  if (is_fresh()) return options;
  options.input.stored = SharedSchema(model().schema);
  input.set_presampled_negatives(start_.state.presampled_negatives());
  return options;
}

absl::Status LiveModel::ChooseDefaultsFrom(
    const std::vector<InputPath>& inputs) {
  FTRL_ASSIGN_OR_RETURN(defaults_,
                        ChooseDefaults({DefaultsRequest::Purpose::kTrain,
                                        {request_.input(), request_.settings()},
                                        request_.run(),
                                        {request_.files(0)}},
                                       inputs, log_.environment()));
  return absl::OkStatus();
}

absl::Status LiveModel::LearnFile(const InputPath& input,
                                  const LossSums& labels) {
  return Learn(input, &labels);
}

absl::Status LiveModel::LearnPipe(const InputPath& input) {
  std::vector<InputPath> inputs = {input};
  if (is_fresh()) {
    StartRecording(inputs, false);
    FTRL_RETURN_IF_ERROR(ChooseDefaultsFrom(inputs));
  }
  return Learn(inputs[0], nullptr);
}

absl::Status LiveModel::Learn(const InputPath& input, const LossSums* labels) {
  const bool is_pipe = labels == nullptr;
  TrainRequest request = request_;
  const std::optional<Defaults> defaults = std::exchange(defaults_, {});
  if (defaults) {
    *request.mutable_input() = defaults->AppliedTo({request.input(), {}}).input;
    start_.model->settings =
        MergeSettings(model().settings, defaults->chosen.settings);
    SetInitialBias(*start_.model);
    NoteChoices(defaults->chosen, log_);
    chosen_flags_ = ArgumentsOf(defaults->chosen);
  }
  // Only the first input is described.
  const bool is_first = model().rows_learned == first_row_;
  WarningsOnly warnings(log_);
  const StopFlag never = false;
  const TrainOptions options;
  TrainingRun run(request, options,
                  {is_first ? static_cast<Observer&>(log_) : warnings,
                   is_pipe ? environment_.stop : never, environment_.disk,
                   environment_.catalog});
  std::vector<InputPath> inputs = {input};
  FTRL_RETURN_IF_ERROR(
      run.TakeDefaults(inputs, start_, defaults ? &*defaults : nullptr));
  // The last rows of a pipe cannot be tested while it is being read.
  if (is_pipe) start_.state.clear_late_leaks();
  const LearnerThreads learners =
      ThreadsToLearn(request.run(), model().settings, threads_, nullptr);
  FTRL_RETURN_IF_ERROR(run.OpenStream(
      inputs, start_, learners.is_required ? learners.count - 1 : 0));
  if (is_first)
    AdviseOnTraining(request, model().settings, run.source().reader(),
                     run.environment());

  TrainingLoop loop(run, start_, learners, nullptr);
  MetricsListener metrics(run, loop.sampling().negative_weight(), start_.state);
  PipeListener pipe(*this, run, loop);
  loop.AddListener(metrics);
  if (is_pipe) loop.AddListener(pipe);
  const absl::Status status = loop.Run();
  Summary unused;
  status.ok() ? run.stream().Finish({}, unused) : run.stream().Close();
  if (!absl::IsCancelled(status)) FTRL_RETURN_IF_ERROR(status);
  FTRL_RETURN_IF_ERROR(Store(run, loop));
  state_.set_skipped_rows(state_.skipped_rows() + run.stream().skipped_rows());
  if (!is_pipe)
    FTRL_RETURN_IF_ERROR(run.review().CheckLateLeaks(*labels, state_.latest()));
  start_.kind = StartingPoint::Kind::kInit;
  return absl::OkStatus();
}

absl::Status LiveModel::Store(TrainingRun& run, TrainingLoop& loop) {
  FTRL_RETURN_IF_ERROR(loop.CurrentState().status());
  // The next input starts at its own beginning.
  RunState& state = start_.state;
  state.clear_position();
  state.clear_inputs();
  state.clear_minutes();
  state.clear_skipped_rows();

  Model& model = loop.CurrentModel();
  const PendingApplied applied(model);
  FTRL_RETURN_IF_ERROR(run.review().Complete(model));
  state_.set_shift(std::exchange(model.shift, 0));
  *state_.mutable_latest() = run.review().LatestLosses();
  return absl::OkStatus();
}

absl::Status LiveModel::WithFinishedModel(
    absl::FunctionRef<absl::Status()> use) {
  Model& model = *start_.model;
  const PendingApplied applied(model);
  model.shift = state_.shift();
  const absl::Cleanup restore = [&] { model.shift = 0; };
  return use();
}

bool LiveModel::IsCheckpointDue(Moment::Kind kind) const {
  const CheckpointOptions& options = request_.checkpoint();
  if (kind == Moment::Kind::kEnd ||
      (options.has_rows() &&
       model().rows_learned - saved_rows_ >= options.rows()))
    return true;
  if (options.has_rows() && !options.has_seconds()) return false;
  return since_saved_.Seconds() >= options.seconds() ||
         (kind == Moment::Kind::kIdle && !options.has_seconds());
}

bool LiveModel::IsExportDue(Moment::Kind kind) const {
  const FollowOptions& options = request_.following();
  if (!options.has_publish() ||
      (!state_.has_latest() && model().rows_learned == first_row_))
    return false;
  // The first export waits for a backlog as long as any other would.
  const bool is_first = !offered_rows_ && kind == Moment::Kind::kIdle;
  if (kind != Moment::Kind::kEnd && !is_first &&
      since_offered_.Seconds() < options.publish_seconds())
    return false;
  std::error_code error;
  return offered_rows_ != model().rows_learned ||
         (objection_.empty() &&
          !std::filesystem::exists(options.publish(), error));
}

absl::StatusOr<bool> LiveModel::KeepUp(const Moment& moment) {
  const bool has_rows = model().rows_learned > saved_rows_;
  const bool is_unsaved =
      checkpointer_ && (has_rows || (moment.has_new_state && !is_fresh()));
  const bool publishes = IsExportDue(moment.kind);
  // No export may hold rows that a restart would lose.
  const bool saves = is_unsaved && (publishes || IsCheckpointDue(moment.kind));
  if ((saves || publishes) && moment.prepare)
    FTRL_RETURN_IF_ERROR(moment.prepare());
  if (saves) {
    RunState& state = start_.state;
    *state.mutable_follow() = state_;
    FTRL_RETURN_IF_ERROR(checkpointer_->Save(model(), state));
    state.clear_follow();
    saved_rows_ = model().rows_learned;
    since_saved_ = {};
  }
  if (publishes)
    FTRL_RETURN_IF_ERROR(
        WithFinishedModel([&] { return Publish(moment.waiting_files); }));
  return saves || !is_unsaved;
}

absl::Status LiveModel::Publish(uint64_t waiting_files) {
  const std::string& path = request_.following().publish();
  const bool is_first = !std::exchange(offered_rows_, model().rows_learned);
  since_offered_ = {};
  FTRL_ASSIGN_OR_RETURN(const ModelFooter footer,
                        DescribeModel(model(), threads_));
  // After a restart, the served file may have all the rows already.
  if (is_first && model().rows_learned == first_row_) {
    const absl::StatusOr<Scorer> served =
        Scorer::Load(path, threads_, ModelNeeds::kWeights);
    if (served.ok() &&
        served->header().footer().fingerprint() == footer.fingerprint())
      return absl::OkStatus();
  }
  const Quality latest = QualityOf(state_.latest());
  objection_ = ObjectionTo(latest, request_.following());
  if (objection_.empty()) {
    FTRL_ASSIGN_OR_RETURN(const auto file,
                          OutputFile::Create(environment_.disk, path));
    CompressingSink sink(path, *file);
    FTRL_RETURN_IF_ERROR(
        Scorer(start_.model, footer).Export({}, sink).status());
    FTRL_RETURN_IF_ERROR(file->Commit());
    ++publications_;
  }
  const Publication publication = {
      path,
      model().rows_learned,
      latest,
      absl::ToDoubleSeconds(absl::Now() -
                            absl::FromUnixNanos(state_.arrived())),
      waiting_files,
      footer.fingerprint(),
      objection_};
  if (environment_.on_publication)
    return environment_.on_publication(publication);
  Observer& observer = environment_.observer;
  objection_.empty() ? observer.Note(PublicationText(publication))
                     : observer.Warn(PublicationText(publication));
  return absl::OkStatus();
}

absl::StatusOr<Summary> LiveModel::Finish() {
  Summary summary;
  summary.following = {.publications = publications_};
  summary.objections.emplace();
  if (!objection_.empty())
    summary.objections->push_back("the export was not published, because " +
                                  objection_);
  if (state_.has_latest()) {
    const Sampling sampling(model().settings,
                            start_.state.presampled_negatives());
    Metrics(sampling.negative_weight(), start_.state)
        .Summarize(model().schema, summary);
    FTRL_RETURN_IF_ERROR(WithFinishedModel([&]() -> absl::Status {
      FTRL_ASSIGN_OR_RETURN(
          const auto file,
          OutputFile::Create(environment_.disk, request_.has_output()
                                                    ? request_.output()
                                                    : "/dev/null"));
      FTRL_ASSIGN_OR_RETURN(const ModelFooter footer,
                            WriteModel(model(), std::nullopt, threads_, *file));
      Summarize(footer, summary);
      WarnIfCrowded(model(), footer, log_);
      return file->Commit();
    }));
  } else {
    log_.Note("no rows have been learned, so nothing was written");
  }
  summary.skipped_rows = state_.skipped_rows();
  summary.chosen_flags = chosen_flags_;
  summary.rows_read = model().rows_learned - first_row_;
  summary.seconds = watch_.Seconds();
  return summary;
}

}  // namespace ftrl
