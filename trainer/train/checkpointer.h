// The checkpoint file of one training run: when it is due, and writing, reading
// and removing it.

#ifndef FTRL_TRAINER_CHECKPOINT_H_
#define FTRL_TRAINER_CHECKPOINT_H_

#include <memory>
#include <optional>

#include "model/model.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/run.h"

namespace ftrl {

struct Checkpoint {
  Model model;
  RunState state;
};

// Holds a lock while it lives, so no two runs use one path. With a team, every
// rank makes each call, and rank 0 writes. Not thread-safe.
class Checkpointer {
 public:
  // Null if `options` has no path. Refuses a file that is there already, unless
  // the run is to resume.
  static absl::StatusOr<std::unique_ptr<Checkpointer>> Open(
      const CheckpointOptions& options, int threads, FileSystem& disk,
      Team* team);

  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer();

  bool exists() const { return exists_; }
  // Whether nothing keeps a second run off the path.
  bool unguarded() const { return lock_ && !lock_->locked(); }
  absl::StatusOr<Checkpoint> Load() const;

  // How many more rows may be learned before one is due.
  uint64_t rows_left() const;
  void CountRows(uint64_t rows) { unsaved_rows_ += rows; }
  bool due() const;

  absl::Status Save(const Model& model, const RunState& state);
  absl::Status Remove();

 private:
  Checkpointer(CheckpointOptions options, int threads, FileSystem& disk,
               Team* team)
      : options_(std::move(options)),
        threads_(threads),
        disk_(disk),
        team_(team) {}

  const CheckpointOptions options_;
  const int threads_;
  FileSystem& disk_;
  Team* const team_;
  std::string lock_path_;
  std::unique_ptr<WritableFile> lock_;
  bool exists_ = false;
  uint64_t unsaved_rows_ = 0;
  Stopwatch since_saved_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_CHECKPOINT_H_
