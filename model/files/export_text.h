// The text form of an export; docs/export.md describes it.

#ifndef FTRL_MODEL_FILES_EXPORT_TEXT_H_
#define FTRL_MODEL_FILES_EXPORT_TEXT_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "model/factors/factors.h"
#include "model/files/export_file.h"

namespace ftrl {

absl::Status WriteTextExport(const ExportHeader& header, WeightSource weights,
                             const Factors& factors, bool half, ByteSink& sink);

absl::Status ParseTextExport(absl::string_view text, ExportFile& file);

// Factors as lines of a text export; docs/export.md describes them.

// The lines have no line feed.
void ForEachFactorLine(const Factors& factors, bool half,
                       absl::FunctionRef<void(absl::string_view)> take);

bool IsFactorLine(absl::string_view line);

// Returns false if the line does not fit `factors`, which have been started.
bool ReadFactorLine(absl::string_view line, Factors& factors);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_EXPORT_TEXT_H_
