// `train --follow`, which learns each file of a folder once, as it appears.
// docs/live.md states the rules.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/output_file.h"
#include "io/schema/roles.h"
#include "model/rules/settings.h"
#include "trainer/core.h"
#include "trainer/follow/file_check.h"
#include "trainer/follow/followed_folder.h"
#include "trainer/follow/live_model.h"
#include "trainer/metrics/model_checks.h"
#include "trainer/train/train_checks.h"

namespace ftrl {
namespace {

using Moment = LiveModel::Moment;

absl::Status CheckFollowRequest(const TrainRequest& request,
                                const Environment& environment) {
  const FollowOptions& options = request.following();
  for (const auto& [is_given, flag] :
       {std::pair{environment.team != nullptr, "ftrl-mpi"},
        {request.settings().passes() > 1, "--passes"},
        {request.input().order() == InputOptions::SHUFFLED, "--order shuffled"},
        {request.has_validation(), "--validation"},
        {request.has_predictions(), "--predictions"},
        {request.has_report(), "--report"}}) {
    if (is_given) return UsageError("--follow cannot be used with ", flag);
  }
  if (!options.has_publish() &&
      (options.has_publish_seconds() || !options.calibration_range().empty()))
    return UsageError(
        "--publish-seconds and --calibration-range need --publish FILE");
  if (!(options.publish_seconds() > 0))
    return UsageError("--publish-seconds must be above 0");
  if (options.has_publish() && IsStream(options.publish()))
    return UsageError("--publish must be a regular file");
  FTRL_RETURN_IF_ERROR(CheckCalibrationRange(options.calibration_range()));
  FTRL_RETURN_IF_ERROR(CheckSettings(request.settings()));
  FTRL_RETURN_IF_ERROR(CheckInputOptions(request.input()));
  FTRL_RETURN_IF_ERROR(CheckOutputs(request, {}, {{"--init", request.init()}}));
  return CheckOutsideInputFolders(request);
}

// Passes the files of a folder to a LiveModel. Call Run once.
class FolderFollower {
 public:
  // All the arguments must outlive this object.
  FolderFollower(const TrainRequest& request, LiveModel& live,
                 const Environment& environment)
      : request_(request),
        live_(live),
        state_(live.state()),
        environment_(environment),
        observer_(environment.observer),
        folder_(request.files(0), state_) {}

  // Returns once the run is stopped, or is idle and may exit.
  absl::StatusOr<Summary> Run();

 private:
  absl::Status TakeFiles();
  absl::Status KeepUp(Moment::Kind kind, size_t waiting_files);
  // Returns the waiting files, after a pause if there were none last time.
  absl::StatusOr<std::vector<WaitingFile>> Poll(bool pauses);
  absl::StatusOr<InputPath> Find(const WaitingFile& file) const;
  // Returns nullopt, and skips the file, if it is damaged, empty or a repeat.
  absl::StatusOr<std::optional<CheckedFile>> Check(WaitingFile& file,
                                                   const StreamOptions& options,
                                                   const FollowState& record);
  void Skip(const WaitingFile& file, const std::string& cause);

  // Chooses a new model's defaults from the first sound files. Returns how many
  // of `waiting`, which loses the others, hold the head, or 0 to wait for more.
  absl::StatusOr<size_t> ReadHeadOf(std::vector<WaitingFile>& waiting);
  absl::Status Take(WaitingFile file, bool accepts_drift);
  absl::Status TakeDrifted(const WaitingFile& file, const CheckedFile& checked);
  absl::Status Learn(const WaitingFile& file, const CheckedFile& checked);

  const TrainRequest& request_;
  LiveModel& live_;
  FollowState& state_;
  const Environment& environment_;
  Observer& observer_;
  FollowedFolder folder_;

  size_t files_in_short_head_ = 0;
  double listing_seconds_ = 0;
  uint64_t learned_files_ = 0;
  std::set<std::string> skipped_;  // The paths of those that this run skipped.
  // Files are announced once a checkpoint has them, as they may then be
  // deleted.
  std::vector<std::string> unannounced_;
};

absl::StatusOr<std::vector<WaitingFile>> FolderFollower::Poll(bool pauses) {
  constexpr double kMinPauseSeconds = 0.05;
  // A listing fails if a file is deleted during it, so a few failures are
  // usual.
  constexpr int kMaxFailures = 100;
  for (int failures = 0;; ++failures, pauses = true) {
    // A large folder gets a longer pause, so that listing it takes little time.
    for (const Stopwatch watch;
         pauses && !environment_.stop &&
         watch.Seconds() < std::max(kMinPauseSeconds, 10 * listing_seconds_);)
      std::this_thread::sleep_for(
          std::chrono::duration<double>(kMinPauseSeconds));
    const Stopwatch watch;
    absl::Status trouble;
    FTRL_ASSIGN_OR_RETURN(std::vector<WaitingFile> waiting,
                          folder_.List(trouble));
    listing_seconds_ = watch.Seconds();
    if (trouble.ok() || environment_.stop) return waiting;
    if (failures == kMaxFailures) return trouble;
  }
}

absl::StatusOr<InputPath> FolderFollower::Find(const WaitingFile& file) const {
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs,
                        environment_.catalog.FindRows(std::vector{file.path}));
  if (inputs.size() != 1 || inputs[0].size != file.record.size())
    return DataError("it is still being written");
  inputs[0].from_folder = true;
  return inputs[0];
}

void FolderFollower::Skip(const WaitingFile& file, const std::string& cause) {
  folder_.MarkSkipped(file);
  std::error_code error;
  if (!std::filesystem::exists(file.path, error)) return;
  const std::string message =
      absl::StrCat(file.was_skipped ? "still skipping " : "skipping ",
                   Printable(file.path), ": ", cause);
  file.was_skipped ? observer_.Note(message) : observer_.Warn(message);
  if (!file.was_skipped) skipped_.insert(file.path);
}

absl::StatusOr<std::optional<CheckedFile>> FolderFollower::Check(
    WaitingFile& file, const StreamOptions& options,
    const FollowState& record) {
  const absl::StatusOr<CheckedFile> checked =
      [&]() -> absl::StatusOr<CheckedFile> {
    FTRL_ASSIGN_OR_RETURN(const InputPath input, Find(file));
    FTRL_RETURN_IF_ERROR(FollowedFolder::ReadChecksum(file));
    return CheckFile(input, options, live_.model(), record, environment_.stop);
  }();
  // A usage error is a fault of the flags, which would skip every file.
  if (absl::IsCancelled(checked.status()) ||
      absl::IsInvalidArgument(checked.status()))
    return checked.status();
  if (!checked.ok()) {
    Skip(file, std::string(checked.status().message()));
  } else if (checked->labels.rows() == 0) {
    folder_.MarkSkipped(file);
  } else if (!checked->repeat.empty() && !request_.allow_overlap()) {
    Skip(file, checked->repeat +
                   ". Was it delivered twice? To train on it anyway, give "
                   "--allow-overlap");
  } else {
    return *checked;
  }
  return std::nullopt;
}

absl::StatusOr<size_t> FolderFollower::ReadHeadOf(
    std::vector<WaitingFile>& waiting) {
  const bool chooses =
      request_.input().infer() || !HasRates(request_.settings());
  const bool waits = chooses && !request_.following().exit_when_idle();
  if (waits && waiting.size() == files_in_short_head_) return 0;
  // The files are judged with the defaults, and those come from the sound
  // files. So both are done again whenever a file drops out.
  for (size_t count = 0; count < waiting.size();) {
    std::vector<InputPath> inputs;
    for (const WaitingFile& file : waiting) {
      if (absl::StatusOr<InputPath> input = Find(file); input.ok())
        inputs.push_back(*std::move(input));
    }
    if (!inputs.empty()) FTRL_RETURN_IF_ERROR(live_.ChooseDefaultsFrom(inputs));
    StreamOptions options = live_.NextOptions();
    FollowState record;
    uint64_t rows = 0;
    for (count = 0; count < waiting.size() && rows < kHeadRows; ++count) {
      const absl::StatusOr<std::optional<CheckedFile>> checked =
          Check(waiting[count], options, record);
      // Unless it is the last, a first file that suits no flag is no log.
      if (absl::IsInvalidArgument(checked.status()) && waiting.size() > 1 &&
          inputs.size() > 1 &&
          CheckFile(inputs.back(), options, live_.model(), {},
                    environment_.stop)
              .ok()) {
        Skip(waiting[count], std::string(checked.status().message()));
        break;
      }
      FTRL_RETURN_IF_ERROR(checked.status());
      const std::optional<CheckedFile>& sound = *checked;
      if (!sound) break;
      rows += sound->labels.rows();
      RememberRows(sound->sketch, record);
      options.input.stored = sound->schema;
    }
    if (rows >= kHeadRows || (count == waiting.size() && !waits)) return count;
    if (count == waiting.size()) break;
    waiting.erase(waiting.begin() + static_cast<ptrdiff_t>(count));
    count = 0;
  }
  if (files_in_short_head_ == 0 && !waiting.empty())
    observer_.Note(absl::StrCat("waiting for ", Counted(kHeadRows, "row"),
                                " from which to choose the defaults"));
  files_in_short_head_ = waiting.size();
  return 0;
}

absl::Status FolderFollower::Learn(const WaitingFile& file,
                                   const CheckedFile& checked) {
  FTRL_RETURN_IF_ERROR(live_.LearnFile(checked.input, checked.labels));
  folder_.MarkLearned(file);
  RememberRows(checked.sketch, state_);
  state_.set_arrived(std::max(state_.arrived(), file.record.changed()));
  ++learned_files_;
  skipped_.erase(file.path);
  unannounced_.push_back(absl::StrCat("learned ", Printable(file.path), ": ",
                                      Counted(checked.labels.rows(), "row")));
  return absl::OkStatus();
}

absl::Status FolderFollower::TakeDrifted(const WaitingFile& file,
                                         const CheckedFile& checked) {
  constexpr int kFilesToAgree = 3;
  const bool continues =
      !checked.drift_kind.empty() && checked.drift_kind == state_.drift();
  if (continues && state_.is_drift_accepted()) return Learn(file, checked);
  if (!file.was_skipped) {
    if (!continues) state_.clear_drifted_files();
    state_.set_drift(checked.drift_kind);
    state_.clear_is_drift_accepted();
    if (std::ranges::count(state_.drifted_files(), file.record.name()) == 0)
      state_.add_drifted_files(file.record.name());
  }
  if (file.was_skipped || state_.drifted_files_size() < kFilesToAgree) {
    Skip(file, absl::StrCat(
                   "its rows no longer fit the model: ", checked.drift,
                   ". Correct the file, or give --allow-drift if it is right"));
    return absl::OkStatus();
  }
  observer_.Warn(
      absl::StrCat(kFilesToAgree,
                   " consecutive files have drifted in the same way, so the "
                   "change is accepted and they are learned: ",
                   checked.drift));
  std::vector<WaitingFile> agreeing;
  for (const std::string& name : state_.drifted_files()) {
    const std::optional<WaitingFile> earlier = folder_.FindSkipped(name);
    if (earlier && name != file.record.name()) agreeing.push_back(*earlier);
  }
  agreeing.push_back(file);
  // Each is checked again, since it may repeat the rows of one before it.
  for (WaitingFile& next : agreeing) {
    FTRL_ASSIGN_OR_RETURN(const std::optional<CheckedFile> sound,
                          Check(next, live_.NextOptions(), state_));
    if (sound) FTRL_RETURN_IF_ERROR(Learn(next, *sound));
  }
  state_.clear_drifted_files();
  state_.set_drift(checked.drift_kind);
  state_.set_is_drift_accepted(true);
  return absl::OkStatus();
}

absl::Status FolderFollower::Take(WaitingFile file, bool accepts_drift) {
  FTRL_ASSIGN_OR_RETURN(const std::optional<CheckedFile> checked,
                        Check(file, live_.NextOptions(), state_));
  if (!checked) return absl::OkStatus();
  if (!checked->drift.empty() && !accepts_drift)
    return TakeDrifted(file, *checked);
  if (!file.was_skipped) {
    state_.clear_drift();
    state_.clear_drifted_files();
    state_.clear_is_drift_accepted();
  }
  return Learn(file, *checked);
}

absl::Status FolderFollower::KeepUp(Moment::Kind kind, size_t waiting_files) {
  const auto prepare = [&] {
    folder_.Save(state_);
    return absl::OkStatus();
  };
  FTRL_ASSIGN_OR_RETURN(
      const bool is_saved,
      live_.KeepUp({kind, waiting_files, folder_.has_changed(), prepare}));
  if (!is_saved) return absl::OkStatus();
  for (const std::string& line : std::exchange(unannounced_, {}))
    observer_.Note(line);
  return absl::OkStatus();
}

absl::Status FolderFollower::TakeFiles() {
  for (bool is_idle = false; !environment_.stop;) {
    FTRL_ASSIGN_OR_RETURN(std::vector<WaitingFile> waiting, Poll(is_idle));
    size_t head_files = 0;
    if (live_.is_fresh()) {
      FTRL_ASSIGN_OR_RETURN(head_files, ReadHeadOf(waiting));
      if (head_files == 0) waiting.clear();
    }
    is_idle = waiting.empty();
    if (is_idle && request_.following().exit_when_idle()) break;
    if (is_idle) FTRL_RETURN_IF_ERROR(KeepUp(Moment::Kind::kIdle, 0));
    for (size_t k = 0; k < waiting.size() && !environment_.stop; ++k) {
      FTRL_RETURN_IF_ERROR(
          Take(waiting[k], k < head_files || request_.run().allow_drift()));
      // A restart within the head would judge its other files for drift.
      if (k + 1 >= head_files)
        FTRL_RETURN_IF_ERROR(
            KeepUp(Moment::Kind::kBusy, waiting.size() - k - 1));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Summary> FolderFollower::Run() {
  const absl::Status status = TakeFiles();
  if (!absl::IsCancelled(status)) FTRL_RETURN_IF_ERROR(status);
  FTRL_RETURN_IF_ERROR(KeepUp(Moment::Kind::kEnd, 0));
  FTRL_ASSIGN_OR_RETURN(Summary summary, live_.Finish());
  summary.following->learned_files = learned_files_;
  summary.following->skipped_files = skipped_.size();
  if (!skipped_.empty())
    summary.objections->push_back(
        absl::StrCat(Counted(skipped_.size(), "file"), " had to be skipped: ",
                     ShortList(Names(skipped_.begin(), skipped_.end()))));
  return summary;
}

absl::StatusOr<Summary> FollowPipe(const InputPath& pipe, LiveModel& live) {
  const absl::Status status = live.LearnPipe(pipe);
  if (!absl::IsCancelled(status)) FTRL_RETURN_IF_ERROR(status);
  FTRL_RETURN_IF_ERROR(live.KeepUp({Moment::Kind::kEnd}).status());
  return live.Finish();
}

}  // namespace

absl::StatusOr<Summary> Follow(const TrainRequest& request,
                               const Environment& environment) {
  FTRL_RETURN_IF_ERROR(CheckFollowRequest(request, environment));
  std::error_code error;
  std::vector<InputPath> pipe;
  if (request.files_size() != 1 ||
      !std::filesystem::is_directory(request.files(0), error)) {
    FTRL_ASSIGN_OR_RETURN(pipe, environment.catalog.FindRows(request.files()));
    if (request.files_size() != 1 || pipe[0].size)
      return UsageError("--follow takes one folder, or one pipe such as -");
  }
  FTRL_ASSIGN_OR_RETURN(const auto live, LiveModel::Open(request, environment));
  FTRL_ASSIGN_OR_RETURN(Summary summary,
                        pipe.empty()
                            ? FolderFollower(request, *live, environment).Run()
                            : FollowPipe(pipe[0], *live));
  // A service that is told to stop has not failed.
  if (environment.stop) summary.objections.reset();
  return summary;
}

}  // namespace ftrl
