// Writing and reading exports; docs/export.md has the bytes.

#ifndef FTRL_MODEL_FILES_EXPORT_FILE_H_
#define FTRL_MODEL_FILES_EXPORT_FILE_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "io/files/byte_window.h"
#include "io/files/file_system.h"
#include "model/export.pb.h"
#include "model/factors/factors.h"

namespace ftrl {

// The forms that an export may take.
struct ExportStyle {
  bool half = false;
  bool text = false;
};

struct WeightAt {
  uint64_t slot;
  float weight;
};

// Gives its argument each weight, in rising order of slot. It may be called
// more than once.
using WeightSource = absl::FunctionRef<void(absl::FunctionRef<void(WeightAt)>)>;

absl::Status WriteExport(const ExportHeader& header, WeightSource weights,
                         const Factors& factors, ExportStyle style,
                         ByteSink& sink);

struct ExportFile {
  ExportHeader header;
  std::vector<WeightAt> weights;  // Slots rise.
  Factors factors;
};

// For a reader of either style, once it has the header.
absl::Status StartExport(uint32_t version, ExportFile& file);

// `head` is the start of a file; twelve bytes are enough.
bool IsExport(absl::string_view head);

// Of any style. Any damage is an error, but in a text that has no checksum.
absl::StatusOr<ExportFile> ReadExport(ByteWindow& window);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_EXPORT_FILE_H_
