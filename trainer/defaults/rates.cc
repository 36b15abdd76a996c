#include "trainer/defaults/rates.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "io/base/portable_math.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "trainer/profile/input_counts.h"

namespace ftrl {

namespace {

// Returns the log-odds of a click in the head, or 0 if it cannot tell them.
// From 0, every common feature would learn a part of the intercept.
double LogOddsOf(const Head& head, double presampled_negatives) {
  const RowWeights& weights = head.weights;
  const double others = (weights.sum - weights.clicks) / presampled_negatives;
  if (weights.rows < kMinRowsToCount || weights.has_base_margins ||
      !(weights.clicks > 0 && others > 0) ||
      (head.profile.aggregated_rows == 0 && head.profile.AreLabelsGrouped()))
    return 0;
  const auto [fewer, more] = std::minmax(weights.clicks, others);
  return std::copysign(std::min(LogOnePlus(more / fewer - 1), 20.0),
                       weights.clicks - others);
}

}  // namespace

double ToTwoDigits(double number) {
  return absl::SimpleAtod(absl::StrFormat("%.1e", number), &number) ? number
                                                                    : 0;
}

LearningSettings ChooseRates(const Head& head, const TrainConfig& config) {
  const LearningSettings& given = config.settings;
  // The bias has the same rate, and would swing wildly at a higher one.
  constexpr double kMaxAlpha = 5;
  LearningSettings chosen;
  if (head.values.features == 0 ||
      given.algorithm() != LearningSettings::FTRL_PROXIMAL ||
      given.rate() != LearningSettings::PER_COORDINATE)
    return chosen;
  const double width =
      head.values.squares / static_cast<double>(head.weights.rows);
  const double size = std::min(head.values.Median(), 1.0);
  // Scaling every gradient, beta and both penalties by one factor gives the
  // same model, so weights that sum to 1 learn as weights of 1 do.
  const double importance = head.weights.MeanImportance();
  const double scale = importance < 0.5 ? importance : 1;
  if (!given.has_alpha())
    chosen.set_alpha(ToTwoDigits(std::clamp(3 / width, 1e-9, kMaxAlpha)));
  if (!given.has_beta()) chosen.set_beta(ToTwoDigits(0.1 * scale));
  if (!given.has_l1()) chosen.set_l1(ToTwoDigits(size * scale));
  if (!given.has_l2()) chosen.set_l2(ToTwoDigits(size * size * scale));
  const double bias =
      ToTwoDigits(LogOddsOf(head, config.input.presampled_negatives()));
  if (chosen.ByteSizeLong() > 0 && !given.has_initial_bias() && bias != 0)
    chosen.set_initial_bias(bias);
  return chosen;
}

std::vector<uint64_t> ReferenceFeaturesOf(const Head& head) {
  const uint64_t rows = head.profile.rows();
  std::vector<uint64_t> hashes;
  for (const auto& [name, column] : head.profile.columns) {
    if (rows >= kMinRowsToCount && column.runs == 1 &&
        column.filled() == rows && column.cells == rows &&
        column.plain_cells == rows)
      hashes.push_back(column.every_cell[0].hash);
  }
  return hashes;
}

absl::Status CheckMagnitudes(const Head& head) {
  constexpr double kMaxMeanMagnitude = 30;
  if (head.weights.rows < kMinRowsToCount) return absl::OkStatus();
  std::vector<std::string> large;
  for (const auto& [name, column] : head.profile.columns) {
    if (100 * column.large_cells > column.cells)
      large.push_back(name.empty() ? "the default field" : name);
  }
  if (large.empty()) return absl::OkStatus();
  const char* const cause =
      "these columns have large unscaled values, which would keep the model "
      "from learning: ";
  if (IsTable(head.schema.dialect().format()))
    return StopError(cause, ShortList(large),
                     ". Use --bucket instead of --numeric, scale the values to "
                     "about 1, or set --alpha yourself");
  if (head.values.magnitudes <=
      kMaxMeanMagnitude * static_cast<double>(head.values.features))
    return absl::OkStatus();
  return StopError(cause, ShortList(large),
                   ". Scale the values to about 1, take their logarithms, or "
                   "set --alpha yourself");
}

std::vector<std::string> FieldsFitForFactors(const Head& head) {
  // In a table, numeric columns have no factors anyway.
  if (IsTable(head.schema.dialect().format())) return {};
  std::vector<std::string> fit;
  for (const auto& [name, column] : head.profile.columns) {
    if (100 * column.raw_cells > column.cells) continue;
    if (!CanBeNamed(name)) return {};
    fit.push_back(name);
  }
  if (fit.size() == head.profile.columns.size()) fit.clear();
  return fit;
}

}  // namespace ftrl
