// Saving and loading models and checkpoints; docs/file-formats.md has the
// bytes. Both use `threads` threads and about 2 MiB of extra memory for each.

#ifndef FTRL_MODEL_FILES_MODEL_FILE_H_
#define FTRL_MODEL_FILES_MODEL_FILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/base/status_macros.h"
#include "io/files/byte_source.h"
#include "io/files/byte_window.h"
#include "io/files/file_system.h"
#include "io/files/input_file.h"
#include "io/files/read_ahead.h"
#include "model/files/export_file.h"
#include "model/files/table_parts.h"
#include "model/learning/model.h"

namespace ftrl {

// How much of a model's file its reader must keep.
enum class ModelNeeds : uint8_t {
  kState,
  kStateIfItFits,  // Or else the weights.
  kWeights,        // In whichever form scores soonest.
};

// Of a table in `parts`, every process calls each of these. Each reads only its
// own chunks, and only the first one's sink is used.

// A `run_state`, which means nothing here, makes the file a checkpoint. The
// bytes do not depend on `threads`.
absl::StatusOr<ModelFooter> WriteModel(
    const Model& model, std::optional<absl::string_view> run_state, int threads,
    ByteSink& sink, TableParts& parts = WholeTable());

// What WriteModel would return.
absl::StatusOr<ModelFooter> DescribeModel(const Model& model, int threads,
                                          TableParts& parts = WholeTable());

struct ModelFile {
  Model model;
  ModelFooter footer = {};
  std::optional<std::string> run_state = {};
  // If set, these stand for the model's table, and `no_room` says why.
  std::optional<std::vector<WeightAt>> weights = {};
  absl::Status no_room = {};
  uint32_t version = 0;            // Of the format that it was written in.
  std::string damaged_input = {};  // As in ModelHeader.
};

// Any damage is an error, and no memory is taken on a damaged file's word.
absl::StatusOr<ModelFile> ReadModel(ByteSource& source, int threads,
                                    TableParts& parts = WholeTable());
// The same, but it may keep only the weights, and finishes a checkpoint.
absl::StatusOr<ModelFile> ReadModelToScore(ByteWindow& window, int threads,
                                           ModelNeeds needs);

// Gives `read` the bytes of a file, and names the path in errors.
template <typename T, typename Read>
absl::StatusOr<T> ReadPath(const std::string& path, const Read& read) {
  const auto source = OpenPlainBytes(path);
  absl::StatusOr<T> result = source.ok() ? read(**source) : source.status();
  if (result.ok()) return result;
  return Located("cannot load " + InputPath{path, {}}.Name(), result.status());
}

absl::StatusOr<ModelFile> ReadModelFile(const std::string& path, int threads,
                                        TableParts& parts = WholeTable());

// Copies a checkpoint, and sets the `damaged_input` of its header.
absl::Status CopyAsDamaged(ByteSource& source, const std::string& input,
                           ByteSink& sink);

// Makes a checkpoint the model that stopping there would give. It refuses one
// that may hold damaged rows.
absl::Status FinishCheckpoint(ModelFile& file, int threads,
                              TableParts& parts = WholeTable());

// ReadModelFile, and then FinishCheckpoint.
absl::StatusOr<ModelFile> LoadModel(const std::string& path, int threads,
                                    TableParts& parts = WholeTable());

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_MODEL_FILE_H_
