// Factors as lines of a text export; docs/export.md describes them.

#ifndef FTRL_MODEL_FILES_FACTOR_LINES_H_
#define FTRL_MODEL_FILES_FACTOR_LINES_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "model/factors/factors.h"

namespace ftrl {

// The lines have no line feed.
void ForEachFactorLine(const Factors& factors, bool half,
                       absl::FunctionRef<void(absl::string_view)> take);

bool IsFactorLine(absl::string_view line);

// Returns false if the line does not fit `factors`, which have been started.
bool ReadFactorLine(absl::string_view line, Factors& factors);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_FACTOR_LINES_H_
