// Writes and reads exports, which are models that can only score.
// docs/export.md specifies the format.

#ifndef FTRL_MODEL_FILES_EXPORT_FILE_H_
#define FTRL_MODEL_FILES_EXPORT_FILE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "io/files/byte_window.h"
#include "io/files/file_system.h"
#include "model/export.pb.h"
#include "model/factors/factors.h"
#include "model/history/history.h"

namespace ftrl {

// The form of an export. `half` rounds the weights to 16 bits, and `text`
// writes lines of text instead of binary records.
struct ExportStyle {
  bool half = false;
  bool text = false;
};

struct WeightAt {
  uint64_t slot;
  float weight;
};

// Calls its argument with each weight, in increasing order of slot. It may be
// called more than once.
using WeightSource = absl::FunctionRef<void(absl::FunctionRef<void(WeightAt)>)>;

// Writes an export to `sink`. Weights that are zero after any rounding are left
// out. `history` is null unless the header has its clock.
absl::Status WriteExport(const ExportHeader& header, WeightSource weights,
                         const Factors& factors, const History* history,
                         ExportStyle style, ByteSink& sink);

struct ExportFile {
  ExportHeader header;
  std::vector<WeightAt> weights;  // In increasing order of slot.
  Factors factors;
  std::shared_ptr<History> history;
};

// Upgrades and validates `file.header`, and allocates its factors and history.
// The binary and text readers call it once they have read the header.
absl::Status StartExport(uint32_t version, ExportFile& file);

// Returns whether a file that starts with `head` is an export. Twelve bytes are
// enough to tell.
bool IsExport(absl::string_view head);

// Reads an export of any style. Any damage is an error, except that it may go
// undetected in a text export without a checksum line.
absl::StatusOr<ExportFile> ReadExport(ByteWindow& window);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_EXPORT_FILE_H_
