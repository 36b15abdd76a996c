#include "trainer/train/checkpointer.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/memory/memory.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/file_system.h"
#include "io/files/output_file.h"
#include "io/files/records.h"
#include "model/files/model_file.h"

namespace ftrl {
namespace {

// Migrates a checkpoint of format versions 1 to 3.
void UpgradeCheckpoint(Checkpoint& checkpoint) {
  RunState& state = checkpoint.state;
  if (state.has_position() && !state.position().has_disk_end()) {
    StreamPosition& position = *state.mutable_position();
    position.set_checksum_above(position.disk_begin());
    position.clear_disk_begin();
  }
  // In these versions, a fingerprint of 0 marks a new model, which reads VW
  // text as Vowpal Wabbit does.
  if (state.has_init_fingerprint() && state.init_fingerprint() == 0) {
    state.clear_init_fingerprint();
    checkpoint.model.schema.clear_sums_unnamed_values();
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Checkpointer>> Checkpointer::Open(
    const CheckpointOptions& options, int threads,
    const Environment& environment) {
  FileSystem& disk = environment.disk;
  const std::string& path = options.path();
  if (!options.has_path()) {
    if (!options.has_rows() && !options.has_seconds() && !options.resume()) {
      return nullptr;
    }
    return UsageError(
        "--resume, --checkpoint-rows and --checkpoint-seconds need "
        "--checkpoint PATH");
  }
  if (options.has_rows() && options.rows() == 0) {
    return UsageError("--checkpoint-rows must be above 0");
  }
  if (!(options.seconds() > 0)) {
    return UsageError("--checkpoint-seconds must be above 0");
  }
  if (IsStream(path)) return UsageError("--checkpoint must be a regular file");
  auto checkpointer =
      absl::WrapUnique(new Checkpointer(options, threads, environment));
  if (!IsLeader(environment.team)) {
    checkpointer->exists_ = FromLeader(environment.team, 0) != 0;
    return checkpointer;
  }
  checkpointer->lock_path_ = HiddenSibling(path, "lock");
  auto lock = disk.Open(checkpointer->lock_path_);
  if (!lock.ok() && !absl::IsNotFound(lock.status())) {
    return WriteError(path, lock.status());
  }
  if (lock.ok()) checkpointer->lock_ = *std::move(lock);
  if (checkpointer->lock_ && !checkpointer->lock_->locked())
    environment.observer.Warn(
        "the checkpoint's file system does not support locks, so nothing stops "
        "a second run from writing the same checkpoint");
  // This proves that the path is writable, and removes any temporary file that
  // a killed run left.
  FTRL_RETURN_IF_ERROR(OutputFile::Create(disk, path).status());
  std::error_code error;
  checkpointer->exists_ = std::filesystem::exists(path, error);
  if (error) {
    return absl::UnavailableError(
        absl::StrCat("cannot tell whether the checkpoint ", Printable(path),
                     " exists: ", error.message()));
  }
  if (checkpointer->exists_ && !options.resume()) {
    return UsageError(
        "the checkpoint ", Printable(path),
        " already exists. Give --resume to continue from it, or delete it");
  }
  FromLeader(environment.team, checkpointer->exists_);
  return checkpointer;
}

Checkpointer::~Checkpointer() {
  if (lock_) environment_.disk.Remove(lock_path_).IgnoreError();
}

absl::StatusOr<Checkpoint> Checkpointer::Load() const {
  FTRL_ASSIGN_OR_RETURN(ModelFile file, ReadModelFile(options_.path(), threads_,
                                                      environment_.team));
  if (!file.run_state) {
    return UsageError(Printable(options_.path()),
                      " is a finished model, not a checkpoint. To continue "
                      "training it, give it to --init");
  }
  Checkpoint checkpoint = {
      std::move(file.model), {}, !file.damaged_input.empty()};
  FTRL_RETURN_IF_ERROR(
      WithContext(Printable(options_.path()),
                  ParseStrictly(*file.run_state, checkpoint.state)));
  if (file.version < 4) UpgradeCheckpoint(checkpoint);
  return checkpoint;
}

absl::Status Checkpointer::Save(const Model& model, const RunState& state) {
  FTRL_ASSIGN_OR_RETURN(
      const auto file,
      OutputFile::Create(environment_.disk, IsLeader(environment_.team)
                                                ? options_.path()
                                                : "/dev/null"));
  FTRL_RETURN_IF_ERROR(WriteModel(model, state.SerializeAsString(), threads_,
                                  *file, environment_.team)
                           .status());
  FTRL_RETURN_IF_ERROR(file->Commit());
  // This is a barrier: no rank may continue, or end the job, until the file has
  // been committed.
  FromLeader(environment_.team, 0);
  return absl::OkStatus();
}

absl::Status Checkpointer::MarkDamaged(const std::string& input) {
  if (!IsLeader(environment_.team)) return absl::OkStatus();
  FTRL_ASSIGN_OR_RETURN(const auto source, OpenPlainBytes(options_.path()));
  FTRL_ASSIGN_OR_RETURN(const auto file,
                        OutputFile::Create(environment_.disk, options_.path()));
  FTRL_RETURN_IF_ERROR(CopyAsDamaged(*source, input, *file));
  return file->Commit();
}

absl::Status Checkpointer::Remove() {
  if (!IsLeader(environment_.team)) return absl::OkStatus();
  return WithContext("cannot remove " + Printable(options_.path()),
                     environment_.disk.Remove(FollowLinks(options_.path())));
}

}  // namespace ftrl
