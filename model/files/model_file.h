// Saves and loads models and checkpoints. docs/file-formats.md specifies the
// format. Both use `threads` threads, and about 2 MiB of extra memory for each.
//
// If the table is split into `team`, every process must make the same calls.
// Each reads only its own chunks, and only the first process's sink is used.

#ifndef FTRL_MODEL_FILES_MODEL_FILE_H_
#define FTRL_MODEL_FILES_MODEL_FILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/base/status_macros.h"
#include "io/base/team.h"
#include "io/files/byte_source.h"
#include "io/files/byte_window.h"
#include "io/files/file_system.h"
#include "io/files/input_file.h"
#include "io/files/read_ahead.h"
#include "model/files/export_file.h"
#include "model/learning/model.h"

namespace ftrl {

// How much of a model file the caller needs in memory.
enum class ModelNeeds : uint8_t {
  // The full learning state.
  kState,
  // The full state if it fits in memory, and otherwise only the weights.
  kStateIfItFits,
  // Only the weights, in whichever form is ready to score soonest.
  kWeights,
};

// Writes `model` to `sink`, and returns its footer. A `run_state`, which is
// opaque here, makes the file a checkpoint. The bytes do not depend on
// `threads`.
absl::StatusOr<ModelFooter> WriteModel(
    const Model& model, std::optional<absl::string_view> run_state, int threads,
    ByteSink& sink, Team* team = nullptr);

// Returns the footer that WriteModel would return, without writing anything.
absl::StatusOr<ModelFooter> DescribeModel(const Model& model, int threads,
                                          Team* team = nullptr);

struct ModelFile {
  Model model;
  ModelFooter footer = {};
  std::optional<std::string> run_state = {};
  // If set, only these weights were loaded and the model's table is not usable.
  // `no_room` gives the reason.
  std::optional<std::vector<WeightAt>> weights = {};
  absl::Status no_room = {};
  uint32_t version = 0;            // The file's format version.
  std::string damaged_input = {};  // As in ModelHeader.
};

// Reads a model or a checkpoint. An export or a damaged file is an error. Sizes
// in the file are verified before memory is allocated for them.
absl::StatusOr<ModelFile> ReadModel(ByteSource& source, int threads,
                                    Team* team = nullptr);
// Like LoadModel, but reads `window`, and may keep only the weights, as `needs`
// allows.
absl::StatusOr<ModelFile> ReadModelToScore(ByteWindow& window, int threads,
                                           ModelNeeds needs);

// Opens `path` and calls `read` with its bytes. Errors name the path.
template <typename T, typename Read>
absl::StatusOr<T> ReadPath(const std::string& path, const Read& read) {
  const auto source = OpenPlainBytes(path);
  absl::StatusOr<T> result = source.ok() ? read(**source) : source.status();
  if (result.ok()) return result;
  return WithContext("cannot load " + InputPath{path, {}}.Name(),
                     result.status());
}

// Like ReadModel, but opens `path` and names it in errors.
absl::StatusOr<ModelFile> ReadModelFile(const std::string& path, int threads,
                                        Team* team = nullptr);

// Copies a checkpoint, and sets the `damaged_input` of its header.
absl::Status CopyAsDamaged(ByteSource& source, const std::string& input,
                           ByteSink& sink);

// Like ReadModelFile, but applies a checkpoint's pending updates, which gives
// the model that stopping there would have saved. Fails if the checkpoint may
// have learned damaged rows.
absl::StatusOr<ModelFile> LoadModel(const std::string& path, int threads,
                                    Team* team = nullptr);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_MODEL_FILE_H_
