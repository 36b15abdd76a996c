#include "trainer/tune/coordinate_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "io/base/status_macros.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"
#include "trainer/tune/grid.h"

namespace ftrl {
namespace {

using Values = std::vector<double>;
using Settings = LearningSettings;

// Some rules apply the penalties on every row, and the usual values would be
// far too large for them.
bool TakesPenalties(const TuneRequest& request) {
  return !RuleOf(request.settings()).charges_each_row;
}

// Returns the user's values for `axis`, or else `usual` together with the value
// that the search starts from.
SearchAxis SearchAxisFor(const Axis& axis, const TuneRequest& request,
                         Values usual) {
  usual.push_back(axis.get(MergeSettings({}, request.settings())));
  const auto& given = (request.*axis.list)();
  const std::set<double> values = given.empty()
                                      ? std::set(usual.begin(), usual.end())
                                      : std::set(given.begin(), given.end());
  return {axis.get, axis.set, {values.begin(), values.end()}};
}

SearchAxis AlphaAxis(const TuneRequest& request) {
  return SearchAxisFor(
      kAlphaAxis, request,
      {0.003, 0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2,
       0.3,   0.5,   0.7,  1,     1.5,  2,    3,    5,    10,  20,   50});
}

// Returns a number that is proportional to the cost of a model's factors.
uint32_t FactorWork(const TrialResult& result) {
  return result.config.settings.factors() *
         result.config.settings.factor_rank();
}

size_t NearestIndex(const SearchAxis& axis, const Settings& settings) {
  const double wanted = axis.get(settings);
  return std::ranges::min_element(
             axis.values, {},
             [&](double value) { return std::abs(value - wanted); }) -
         axis.values.begin();
}

}  // namespace

SearchAxis L1Axis(const TuneRequest& request) {
  return SearchAxisFor(
      kL1Axis, request,
      TakesPenalties(request)
          ? Values{0, 0.1, 0.3, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512}
          : Values{0});
}

std::vector<SearchAxis> RateAxes(const TuneRequest& request) {
  return {
      AlphaAxis(request),
      SearchAxisFor(kBetaAxis, request,
                    RateOf(request.settings()).uses_beta
                        ? Values{0.01, 0.03, 0.1, 0.3, 1, 3, 10}
                        : Values{1}),
      L1Axis(request),
      SearchAxisFor(
          kL2Axis, request,
          TakesPenalties(request) ? Values{0, 1, 3, 10, 30, 100} : Values{0}),
      SearchAxisFor(kHalfLifeAxis, request,
                    {kHalfLifeAxis.get(request.settings())}),
  };
}

std::vector<SearchAxis> FactorAxes(const TuneRequest& request) {
  const Settings& given = request.settings();
  return {
      AlphaAxis(request),
      {[](const Settings& s) -> double { return s.factors(); },
       [](Settings& s, double x) { s.set_factors(static_cast<uint32_t>(x)); },
       given.has_factors() ? Values{static_cast<double>(given.factors())}
                           : Values{8, 16, 32, 64}},
      {[](const Settings& s) { return s.factor_rate(); },
       [](Settings& s, double x) { s.set_factor_rate(x); },
       given.has_factor_rate()
           ? Values{given.factor_rate()}
           : Values{0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.6}},
      {[](const Settings& s) -> double { return s.factor_rank(); },
       [](Settings& s, double x) {
         s.set_factor_rank(static_cast<uint32_t>(x));
       },
       given.has_factor_rank()
           ? Values{static_cast<double>(given.factor_rank())}
           : Values{1, 2, 4}},
  };
}

absl::Status CoordinateSearch::Visit(const std::vector<Point>& points) {
  std::vector<Point> fresh;
  std::vector<TrainConfig> configs;
  for (const Point& point : points) {
    if (tried_.contains(point) || std::ranges::count(fresh, point) > 0)
      continue;
    fresh.push_back(point);
    TrainConfig& config = configs.emplace_back(base_);
    for (size_t k = 0; k < axes_.size(); ++k)
      axes_[k].set(config.settings, axes_[k].values[point[k]]);
  }
  FTRL_ASSIGN_OR_RETURN(std::vector<TrialResult> results,
                        trials_.TryAll(configs));
  for (size_t i = 0; i < fresh.size(); ++i)
    tried_.emplace(fresh[i], std::move(results[i]));
  return absl::OkStatus();
}

absl::Status CoordinateSearch::Start(
    const std::vector<LearningSettings>& starts) {
  std::vector<Point> points;
  for (const LearningSettings& settings : starts) {
    Point& point = points.emplace_back();
    for (const SearchAxis& axis : axes_)
      point.push_back(NearestIndex(axis, settings));
  }
  return Visit(points);
}

std::pair<uint64_t, double> CoordinateSearch::Rank(
    const TrialResult& result) const {
  const uint64_t size = result.footer.nonzero_weights();
  return {size - std::min(size, max_nonzero_),
          result.loss * (1 + kNearTie * std::bit_width(FactorWork(result)))};
}

const std::pair<const CoordinateSearch::Point, TrialResult>&
CoordinateSearch::Best() const {
  return *std::ranges::min_element(
      tried_, {}, [&](const auto& entry) { return Rank(entry.second); });
}

absl::StatusOr<bool> CoordinateSearch::Step() {
  const Point from = Best().first;
  const auto before = Rank(Best().second);
  std::vector<Point> points;
  for (size_t k = 0; k < axes_.size(); ++k) {
    if (from[k] > 0) --points.emplace_back(from)[k];
    if (from[k] + 1 < axes_[k].values.size()) ++points.emplace_back(from)[k];
  }
  FTRL_RETURN_IF_ERROR(Visit(points));
  // Moves that each gain on their own axis may gain more together.
  Point joined = from;
  for (const Point& point : points) {
    const size_t k = std::ranges::mismatch(point, from).in1 - point.begin();
    if (Rank(tried_.at(point)) < before) joined[k] = point[k];
  }
  FTRL_RETURN_IF_ERROR(Visit({joined}));
  const auto after = Rank(Best().second);
  return after.first < before.first ||
         after.second < before.second * (1 - kNearTie / 4);
}

const TrialResult& CoordinateSearch::Pick() const {
  const TrialResult& best = Best().second;
  const auto size = [](const TrialResult& result) {
    return std::pair(FactorWork(result), result.footer.nonzero_weights());
  };
  // Only fewer factors, or under half the weights, justify a higher loss.
  const std::pair far_smaller(size(best).first, size(best).second / 2);
  const TrialResult* pick = &best;
  for (const auto& [point, result] : tried_) {
    if (result.loss <= best.loss * (1 + kNearTie) &&
        Rank(result).first <= Rank(best).first &&
        size(result) < std::min(far_smaller, size(*pick)))
      pick = &result;
  }
  return *pick;
}

}  // namespace ftrl
