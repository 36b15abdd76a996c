// Saving and loading models and checkpoints; docs/file-formats.md has the
// bytes. Both use `threads` threads and about 2 MiB of extra memory for each.

#ifndef FTRL_MODEL_MODEL_FILE_H_
#define FTRL_MODEL_MODEL_FILE_H_

#include <optional>
#include <string>

#include "io/byte_source.h"
#include "io/file_system.h"
#include "model/model.h"

namespace ftrl {

// A `run_state`, which means nothing here, makes the file a checkpoint. The
// bytes do not depend on `threads`.
absl::StatusOr<ModelFooter> WriteModel(
    const Model& model, std::optional<absl::string_view> run_state, int threads,
    ByteSink& sink);

// What WriteModel would return.
absl::StatusOr<ModelFooter> DescribeModel(const Model& model, int threads);

struct ModelFile {
  Model model;
  ModelFooter footer = {};
  std::optional<std::string> run_state = {};
};

// Any damage is an error, and no memory is taken on a damaged file's word.
absl::StatusOr<ModelFile> ReadModel(ByteSource& source, int threads);

// The same, with the path in errors.
absl::StatusOr<ModelFile> ReadModelFile(const std::string& path, int threads);

// Reads a model, or a checkpoint as the model that stopping there would give.
absl::StatusOr<ModelFile> LoadModel(const std::string& path, int threads);

}  // namespace ftrl

#endif  // FTRL_MODEL_MODEL_FILE_H_
