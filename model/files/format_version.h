// The oldest version of the formats that can hold a model or its export.

#ifndef FTRL_MODEL_FILES_FORMAT_VERSION_H_
#define FTRL_MODEL_FILES_FORMAT_VERSION_H_

#include <algorithm>
#include <cstdint>

#include "io/rows/reading_rule.h"
#include "model/model.pb.h"

namespace ftrl {

// `header` is a ModelHeader or an ExportHeader.
uint32_t VersionOfHeader(const auto& header) {
  if constexpr (requires { header.calibration(); }) {
    if (header.has_calibration()) return 3;
  }
  const auto& settings = header.settings();
  return settings.has_factors() || settings.has_half_life() ||
                 header.has_minutes()
             ? 3
             : FormatVersionOf(header.schema());
}

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_FORMAT_VERSION_H_
