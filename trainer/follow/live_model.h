// A model that learns one input after another, and is checkpointed and
// published in between. It ends as one run of `train` on all those inputs
// would.

#ifndef FTRL_TRAINER_FOLLOW_LIVE_MODEL_H_
#define FTRL_TRAINER_FOLLOW_LIVE_MODEL_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "trainer/defaults/defaults.h"
#include "trainer/train/checkpointer.h"
#include "trainer/train/training_loop.h"

namespace ftrl {

// Not thread-safe. After an error, it must be discarded without saving.
class LiveModel {
 public:
  // Starts from the checkpoint if there is one, or else from --init or afresh.
  // As under --init, the request may change the settings and the schema.
  // `environment` must outlive the result.
  static absl::StatusOr<std::unique_ptr<LiveModel>> Open(
      const TrainRequest& request, const Environment& environment);

  const Model& model() const { return *start_.model; }
  // Returns whether the model is new, and has not yet learned any input.
  bool is_fresh() const { return start_.kind == StartingPoint::Kind::kFresh; }
  // The part of the checkpoint that describes the log.
  FollowState& state() { return state_; }

  // Returns the options with which the next input will be read.
  StreamOptions NextOptions() const;
  // Chooses a fresh model's defaults from the head of `inputs`. It may be
  // called again, and the last call before the first input counts.
  absl::Status ChooseDefaultsFrom(const std::vector<InputPath>& inputs);

  // Learns a file that has passed CheckFile, which counted `labels`. It does
  // not stop within the file, since a checkpoint could not say where.
  absl::Status LearnFile(const InputPath& input, const LossSums& labels);
  // Learns a pipe until it ends or the run is stopped, and keeps up meanwhile.
  absl::Status LearnPipe(const InputPath& input);

  // What is known of the log at a call of KeepUp.
  struct Moment {
    enum class Kind : uint8_t { kBusy, kIdle, kEnd };

    Kind kind = Kind::kBusy;
    uint64_t waiting_files = 0;
    bool has_new_state = false;
    // It brings the model and state() up to date, before they are written.
    std::function<absl::Status()> prepare = nullptr;
  };
  // Saves the checkpoint and publishes the export, each if it is due. Returns
  // whether all that was learned is now in the checkpoint, if there is one.
  absl::StatusOr<bool> KeepUp(const Moment& moment);

  // Writes any -o, and summarizes all the rows that the model has learned while
  // following. An export that is still held back is among the objections.
  absl::StatusOr<Summary> Finish();

 private:
  class PipeListener;

  LiveModel(const TrainRequest& request, int threads,
            const Environment& environment);

  absl::Status Start();
  absl::Status Resume();
  // Learns `input` with a run of its own. `labels` is null for a pipe.
  absl::Status Learn(const InputPath& input, const LossSums* labels);
  // Stores all that the next input, a checkpoint or an export needs of a run.
  absl::Status Store(TrainingRun& run, TrainingLoop& loop);
  // Calls `use` while the model is as `train` would have finished it.
  absl::Status WithFinishedModel(absl::FunctionRef<absl::Status()> use);

  bool IsCheckpointDue(Moment::Kind kind) const;
  bool IsExportDue(Moment::Kind kind) const;
  absl::Status Publish(uint64_t waiting_files);

  TrainRequest request_;
  const int threads_;
  const Environment& environment_;
  const Stopwatch watch_;
  WarningLog log_;  // Each input would repeat the warnings about the flags.
  std::unique_ptr<Checkpointer> checkpointer_;
  StartingPoint start_;
  FollowState state_;
  std::optional<Defaults> defaults_;
  std::vector<std::string> chosen_flags_;

  uint64_t first_row_ = 0;   // The rows that the model had at the start,
  uint64_t saved_rows_ = 0;  // at the last checkpoint,
  std::optional<uint64_t> offered_rows_;  // and at the last publication.
  Stopwatch since_saved_;
  Stopwatch since_offered_;
  uint64_t publications_ = 0;
  std::string objection_;  // Why the last export was held back.
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_FOLLOW_LIVE_MODEL_H_
