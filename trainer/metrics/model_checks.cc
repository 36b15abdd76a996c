#include "trainer/metrics/model_checks.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "io/base/globs.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/learning/forgetting.h"
#include "model/table/slot_rows.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {

void WarnOfUnusedFactors(const Model& model, Observer& observer) {
  if (model.factors.empty()) return;
  const std::vector<std::string>& fields = model.factors.fields;
  for (const std::string& glob : model.settings.factor_fields()) {
    if (std::ranges::any_of(fields, [&](const std::string& field) {
          return MatchesGlob(glob, field) ||
                 MatchesGlob(ColumnName(glob), field);
        }))
      continue;
    observer.Warn(absl::StrCat("--factor-fields ", Quoted(glob),
                               " matched no field", DidYouMean(glob, fields)));
  }
  if (fields.empty() && model.settings.factor_fields().empty()) {
    observer.Warn(
        "--factors does nothing here: numeric columns take part only if "
        "--factor-fields names them");
  }
}

void WarnIfCrowded(const Model& model, const ModelFooter& footer,
                   Observer& observer) {
  // Hashes are uniform, so `used` is also the chance that a new feature
  // collides.
  const uint32_t bits = model.settings.bits();
  const double used = static_cast<double>(footer.touched_slots()) /
                      std::ldexp(1, static_cast<int>(bits));
  if (used < 0.5 || bits >= kMaxLocalBits) return;
  // Suggest four slots for each feature. Unless the table is full, the features
  // number about -ln(1 - used) times the slots.
  const uint32_t wanted =
      used < 1 ? bits + 2 +
                     static_cast<int>(std::ceil(std::log2(-std::log1p(-used))))
               : std::max(bits + 7, LearningSettings().bits());
  observer.Warn(
      absl::StrFormat("the table is %.0f%% full, so that share of new features "
                      "will collide with an existing one. Give --bits %d or "
                      "more. A table that is enlarged with --init stays just "
                      "as full until --half-life clears the unused weights",
                      100 * used, std::min(wanted, kMaxLocalBits)));
}

void WarnIfForgettingIsSlow(const LearningSettings& settings,
                            Observer& observer) {
  constexpr uint64_t kMaxBytesPerRow = 1 << 16;
  const uint64_t period = ForgettingPeriod(settings);
  if (period == 0 || ModelBytes(settings) / period <= kMaxBytesPerRow) return;
  observer.Warn(absl::StrCat("--half-life ", settings.half_life(),
                             " rescans all ", ByteSize(ModelBytes(settings)),
                             " of the model every ", Counted(period, "row"),
                             ", which is slow. A plain number is a count of "
                             "rows. Give a longer half-life, or lower --bits"));
}

absl::Status CheckCalibrationRange(const CalibrationRange& range) {
  if (range.empty() || (range.size() == 2 && range[0] <= range[1]))
    return absl::OkStatus();
  return UsageError(
      "--calibration-range takes a lower and an upper bound, such as 0.9,1.1");
}

std::string ObjectionToCalibration(const Quality& quality,
                                   const CalibrationRange& range) {
  const std::optional<double> calibration = quality.calibration;
  if (range.empty()) return "";
  if (!calibration)
    return "calibration is undefined, because no row has a positive label";
  if (*calibration >= range[0] && *calibration <= range[1]) return "";
  return absl::StrFormat(
      "calibration is %.5g, outside --calibration-range %g,%g", *calibration,
      range[0], range[1]);
}

}  // namespace ftrl
