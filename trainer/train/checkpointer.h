// The checkpoint file of one training run: writing, reading and removing it.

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
};

// Holds a lock while it lives, so no two runs use one path. All the peers make
// each call. Not thread-safe.
class Checkpointer {
 public:
  // Null if `options` has no path. Refuses a file that is there already, unless
  // the run is to resume.
  static absl::StatusOr<std::unique_ptr<Checkpointer>> Open(
      const CheckpointOptions& options, int threads,
      const Environment& environment);

  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer();

  bool exists() const { return exists_; }

  absl::StatusOr<Checkpoint> Load() const;

  absl::Status Save(const Model& model, const RunState& state);
  // Records in the saved checkpoint that it may hold damaged rows of `input`.
  // Only the process that writes does anything.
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
