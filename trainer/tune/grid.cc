#include "trainer/tune/grid.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"

namespace ftrl {
namespace {

constexpr size_t kMaxCandidates = 1024;

TuneRequest WithDefaultLists(TuneRequest request) {
  const auto is_list = [&](const Axis& axis) {
    return (request.*axis.list)().size() > 1;
  };
  if (request.has_init() || std::ranges::any_of(kAxes, is_list)) return request;
  if (request.alpha().empty()) {
    for (const double alpha : {0.03, 0.1, 0.3, 1.0, 2.0})
      request.add_alpha(alpha);
  }
  // These would be far too large for a rule that applies them on every row.
  if (request.l1().empty() && !RuleOf(request.settings()).charges_each_row) {
    for (const double l1 : {0, 1, 4})
      request.add_l1(l1 * request.settings().l1());
  }
  return request;
}

}  // namespace

absl::StatusOr<std::vector<LearningSettings>> ExpandGrid(
    const TuneRequest& request) {
  for (const double rows : request.half_life()) {
    if (!(rows >= 0 && rows <= kMaxHalfLife && rows == std::floor(rows)))
      return UsageError("--half-life must be a whole number from 0 to ",
                        kMaxHalfLife, ", not ", rows);
  }
  const TuneRequest filled = WithDefaultLists(request);
  std::vector<LearningSettings> grid = {request.settings()};
  for (const Axis& axis : kAxes) {
    std::vector<LearningSettings> longer;
    std::set<double> seen;
    for (const double value : (filled.*axis.list)()) {
      if (!std::isnan(value) && !seen.insert(value).second) continue;
      for (const LearningSettings& settings : grid)
        axis.set(longer.emplace_back(settings), value);
      if (longer.size() > kMaxCandidates) {
        return UsageError("the grid has more than the limit of ",
                          kMaxCandidates, " candidates; give shorter lists");
      }
    }
    if (!longer.empty()) grid = std::move(longer);
  }
  for (LearningSettings& settings : grid) {
    settings = MergeSettings({}, settings);
    FTRL_RETURN_IF_ERROR(CheckSettings(settings));
  }
  return grid;
}

void Rank(std::vector<Candidate>& candidates) {
  std::ranges::stable_sort(candidates, {}, [](const Candidate& one) {
    return std::pair(one.loss, one.nonzero_weights);
  });
  uint64_t fewest = UINT64_MAX;
  for (Candidate& candidate : candidates) {
    candidate.on_frontier = candidate.nonzero_weights < fewest;
    fewest = std::min(fewest, candidate.nonzero_weights);
  }
}

void NoteWhatElseToTry(const TuneRequest& request, const Tuning& tuning,
                       Observer& observer) {
  constexpr double kNearlyAsGood = 1.005;
  constexpr uint64_t kFarSmaller = 4;
  const Candidate& chosen =
      *std::ranges::find_if(tuning.candidates, &Candidate::chosen);
  const double loss = chosen.quality.log_loss.value_or(0);
  const Candidate* small = &chosen;
  for (const Candidate& one : tuning.candidates) {
    if (one.quality.log_loss <= loss * kNearlyAsGood &&
        one.nonzero_weights < small->nonzero_weights)
      small = &one;
  }
  if (tuning.metric == Metric::LOG_LOSS && loss > 0 &&
      small->nonzero_weights > 0 &&
      small->nonzero_weights * kFarSmaller <= chosen.nonzero_weights) {
    observer.Note(absl::StrFormat(
        "the chosen model is %d times as large as one whose log loss is only "
        "%.2g%% higher; give --max-nonzero %d to choose that one",
        chosen.nonzero_weights / small->nonzero_weights,
        100 * (*small->quality.log_loss / loss - 1), small->nonzero_weights));
  }
  if (request.beta_size() < 2 && RateOf(chosen.settings).uses_beta)
    observer.Note(
        "--auto also tries --beta, which rare clicks often want lower, and "
        "roles, crosses and factors");
}

void WarnIfOnEdge(const LearningSettings& winner,
                  const std::vector<LearningSettings>& grid,
                  Observer& observer) {
  for (const Axis& axis : kAxes) {
    const double value = axis.get(winner);
    bool has_smaller = false;
    bool has_larger = false;
    for (const LearningSettings& other : grid) {
      has_smaller |= axis.get(other) < value;
      has_larger |= axis.get(other) > value;
    }
    // There is nothing to try below 0. A half-life of 0 means never forgetting,
    // so it already stands for the longest one.
    if (has_smaller == has_larger || value == 0 ||
        (axis.get == kHalfLifeAxis.get && has_smaller))
      continue;
    observer.Warn(absl::StrCat("the winner's ", axis.flag, ", ", value,
                               ", lies on the edge of the grid; try ",
                               has_smaller ? "larger" : "smaller", " values"));
  }
}

}  // namespace ftrl
