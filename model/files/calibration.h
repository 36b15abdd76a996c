// Applies an export's calibration, a piecewise linear map of margins. It uses
// integer arithmetic, so every machine gives the same result.

#ifndef FTRL_MODEL_FILES_CALIBRATION_H_
#define FTRL_MODEL_FILES_CALIBRATION_H_

#include <algorithm>
#include <functional>

#include "model/export.pb.h"
#include "model/margin.h"

namespace ftrl {

// Returns whether both lists have the same length, and increase strictly from
// the minimum margin to the maximum.
inline bool IsSound(const Calibration& map) {
  const auto rises = [](const auto& points) {
    constexpr Margin kEnd = kMaxMargin << kMarginFractionBits;
    return !points.empty() && points[0] == -kEnd && *points.rbegin() == kEnd &&
           std::adjacent_find(points.begin(), points.end(),
                              std::greater_equal()) == points.end();
  };
  return map.margins_size() == map.calibrated_size() && rises(map.margins()) &&
         rises(map.calibrated());
}

// Returns the calibrated margin. IsSound(map) must be true.
inline Margin Calibrated(const Calibration& map, Margin margin) {
  const auto& from = map.margins();
  const auto& to = map.calibrated();
  const auto k = static_cast<int>(
      std::upper_bound(from.begin() + 1, from.end() - 1, margin) -
      from.begin());
  return to[k - 1] +
         static_cast<Margin>(MarginSum{margin - from[k - 1]} *
                             (to[k] - to[k - 1]) / (from[k] - from[k - 1]));
}

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_CALIBRATION_H_
