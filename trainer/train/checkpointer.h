// Writes, reads and removes the checkpoint file of a training run.

#ifndef FTRL_TRAINER_TRAIN_CHECKPOINTER_H_
#define FTRL_TRAINER_TRAIN_CHECKPOINTER_H_

#include <memory>
#include <optional>

#include "model/learning/model.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/run.h"

namespace ftrl {

struct Checkpoint {
  Model model;
  RunState state;
  bool met_damage = false;  // See Checkpointer::MarkDamaged.
};

// Holds a file lock for its lifetime, so that no two runs use the same path. In
// a team, every rank makes each call. Not thread-safe.
class Checkpointer {
 public:
  // Checks `options` and takes the lock. Returns null if `options` has no path.
  // Fails if the checkpoint exists and the run is not asked to resume.
  static absl::StatusOr<std::unique_ptr<Checkpointer>> Open(
      const CheckpointOptions& options, int threads,
      const Environment& environment);

  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer();

  // Returns whether the checkpoint existed when Open was called.
  bool exists() const { return exists_; }

  absl::StatusOr<Checkpoint> Load() const;

  // Replaces the checkpoint atomically.
  absl::Status Save(const Model& model, const RunState& state);
  // Records in the saved checkpoint that it may hold damaged rows of `input`.
  // This does nothing on ranks other than 0.
  absl::Status MarkDamaged(const std::string& input);
  absl::Status Remove();

 private:
  Checkpointer(CheckpointOptions options, int threads,
               const Environment& environment)
      : options_(std::move(options)),
        threads_(threads),
        environment_(environment) {}

  const CheckpointOptions options_;
  const int threads_;
  const Environment environment_;
  std::string lock_path_;
  std::unique_ptr<WritableFile> lock_;
  bool exists_ = false;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_CHECKPOINTER_H_
