// The text form of an export, which docs/export.md describes. Other code
// reaches it through WriteExport and ReadExport.

#ifndef FTRL_MODEL_FILES_EXPORT_TEXT_H_
#define FTRL_MODEL_FILES_EXPORT_TEXT_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "model/factors/factors.h"
#include "model/files/export_file.h"

namespace ftrl {

absl::Status WriteTextExport(const ExportHeader& header, WeightSource weights,
                             const Factors& factors, const History* history,
                             bool half, ByteSink& sink);

// Parses a whole file. The caller must still check the slots and weights.
absl::Status ParseTextExport(absl::string_view text, ExportFile& file);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_EXPORT_TEXT_H_
