#include "trainer/check/drift.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "io/base/text.h"
#include "trainer/profile/traits.h"

namespace ftrl {
namespace {

using Days = std::vector<std::reference_wrapper<const DayProfile>>;
using Distance =
    absl::FunctionRef<double(const DayProfile&, const DayProfile&)>;

// A threshold is at least this multiple of the distance between good days.
constexpr double kUsualDistanceFactor = 3;
// With fewer good days the usual distance is poorly known, so floors double.
constexpr size_t kMinReliableDays = 4;

// The floors are the minimum thresholds of the measures. Emptiness is measured
// as Cohen's h, where 0.3 is a change from 0% to 2%, or from 50% to 65%.
constexpr double kEmptinessFloor = 0.3;
constexpr double kNewValuesFloor = 0.1;
constexpr double kShiftFloor = 0.15;
constexpr double kCountFloor = 1;          // The natural logarithm of a ratio.
constexpr double kMarginFloor = 0.25;      // In log-odds.
constexpr double kPredictionFloor = 0.25;  // In log-odds.
constexpr double kSizeFloor = 1.5;         // In powers of two.

// A column has lost its values if they recur this many times less often than on
// any good day.
constexpr double kLostFactor = 10;
// A column that is filled in a smaller share of the rows may reflect only a few
// users, so it is allowed to move more.
constexpr double kSparseShare = 0.1;
// In a column with more distinct values, values are expected to come and go.
constexpr double kMaxStableValues = 100;
// When this many filled rows or recurring values are expected, their absence is
// not chance.
constexpr double kMinFilledRows = 20;
constexpr double kMinRecurringValues = 30;

double Share(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) /
         static_cast<double>(std::max<uint64_t>(whole, 1));
}

double MeanPrediction(const DayProfile& day) {
  return day.predicted / static_cast<double>(day.rows());
}

// Returns three standard errors of the difference between the two days' means
// of a variable with variance 1.
double SamplingError(const DayProfile& a, const DayProfile& b) {
  return 3 * std::sqrt(Share(1, a.rows()) + Share(1, b.rows()));
}

// Returns infinity if `good` has no day other than `day`.
double DistanceToNearest(const DayProfile& day, const Days& good,
                         Distance distance) {
  double nearest = HUGE_VAL;
  for (const DayProfile& other : good) {
    if (&other != &day) nearest = std::min(nearest, distance(day, other));
  }
  return std::max(nearest, 0.0);
}

// Returns today's distance divided by its threshold, so above 1 means drift.
double Severity(const DayProfile& today, const Days& good, double floor,
                Distance distance) {
  double threshold = good.size() < kMinReliableDays ? 2 * floor : floor;
  for (const DayProfile& day : good) {
    if (good.size() > 1)
      threshold =
          std::max(threshold, kUsualDistanceFactor *
                                  DistanceToNearest(day, good, distance));
  }
  return DistanceToNearest(today, good, distance) / threshold;
}

Days Without(Days days, const DayProfile* left_out) {
  std::erase_if(days, [&](const DayProfile& day) { return &day == left_out; });
  return days;
}

// Returns the day that lies so far from all the others that it must be broken,
// or null. A Sunday may differ from the other days, but not by this much.
const DayProfile* Outlier(const Days& days, double floor, Distance distance) {
  constexpr double kBrokenSeverity = 2;
  if (days.size() < 3) return nullptr;
  const DayProfile& farthest =
      *std::ranges::max_element(days, {}, [&](const DayProfile& day) {
        return DistanceToNearest(day, days, distance);
      });
  return Severity(farthest, Without(days, &farthest), floor, distance) >
                 kBrokenSeverity
             ? &farthest
             : nullptr;
}

// Measures the drift of one column. The name and the days must outlive it.
class ColumnJudge {
 public:
  ColumnJudge(const std::string& name, const DayProfile& today, Days good)
      : name_(name), today_(today), good_(std::move(good)) {}

  ColumnDrift Judge();
  // Excludes the reference days that disagree with the rest, since they would
  // hide the same breakage today. Returns their names. Call it before Judge.
  std::vector<std::string> ExcludeBrokenDays();
  // Returns whether the column behaves like part of a date. The month, for
  // example, is constant for weeks and then legitimately changes.
  bool IsDateLike() const;
  // Returns the column's mean contribution to the log-odds of a row.
  double MeanTerm(const DayProfile& day) const {
    return static_cast<double>(ColumnOf(day).terms) / kMarginScale /
           static_cast<double>(day.rows());
  }

 private:
  const ColumnProfile& ColumnOf(const DayProfile& day) const {
    return day.Of(name_);
  }
  DayProfile::Traits Traits(const DayProfile& day) const {
    const auto found = day.traits.find(name_);
    return found == day.traits.end() ? DayProfile::Traits() : found->second;
  }
  const ValueSample& Values(const DayProfile& day) const {
    return ColumnOf(day).values;
  }

  ColumnState StateOver(const Days& days) const;
  // A measure returns the distance between two days, less what chance explains.
  using Measure = double (ColumnJudge::*)(const DayProfile&,
                                          const DayProfile&) const;
  double EmptinessDistance(const DayProfile& a, const DayProfile& b) const;
  double ValueDistance(const DayProfile& a, const DayProfile& b) const {
    return ShiftBetween(Values(a), Values(b));
  }
  double CountDistance(const DayProfile& a, const DayProfile& b) const;
  double TermDistance(const DayProfile& a, const DayProfile& b) const {
    return std::abs(MeanTerm(a) - MeanTerm(b)) - SamplingError(a, b);
  }
  double SizeDistance(const DayProfile& a, const DayProfile& b) const;
  double SeverityBy(Measure measure, double floor) const {
    return Severity(today_, good_, floor, std::bind_front(measure, this));
  }
  double NearestBy(Measure measure) const {
    return DistanceToNearest(today_, good_, std::bind_front(measure, this));
  }

  // Returns the share of the day's cells whose values occur on another good
  // day. If there is no other day, it is estimated from this day alone.
  double Recurring(const DayProfile& day) const;

  // Returns whether today's dates are written differently from every good
  // day's.
  bool HasNewSpelling() const;

  // Keeps the maximum severity, and the reason for the first one above 1.
  void Record(double severity, const std::string& reason);
  void CheckEmptiness();
  void CheckNewValues();
  void CheckDistribution();
  void CheckSizes();

  const std::string& name_;
  const DayProfile& today_;
  Days good_;
  ColumnDrift drift_;
};

ColumnState ColumnJudge::StateOver(const Days& days) const {
  uint64_t rows = 0;
  uint64_t filled = 0;
  uint64_t cells = 0;
  uint64_t unknown = 0;
  double values = 0;
  for (const DayProfile& day : days) {
    rows += day.rows();
    filled += ColumnOf(day).filled();
    cells += ColumnOf(day).cells;
    unknown += ColumnOf(day).unknown;
    values += Values(day).Distinct();
  }
  return {1 - Share(filled, rows),
          std::round(values / static_cast<double>(days.size())),
          Share(unknown, cells)};
}

double ColumnJudge::Recurring(const DayProfile& day) const {
  std::vector<const ValueSample*> others;
  for (const DayProfile& other : good_) {
    if (&other != &day) others.push_back(&Values(other));
  }
  return others.empty() ? Values(day).ExpectedRecurring()
                        : RecurringShare(Values(day), others);
}

bool ColumnJudge::IsDateLike() const {
  // Two values are allowed, since a day's log may run past midnight.
  const auto is_steady = [&](const DayProfile& day) {
    return Values(day).Distinct() <= 2 && Traits(day).may_be_date;
  };
  return is_steady(today_) && std::ranges::all_of(good_, is_steady);
}

double ColumnJudge::EmptinessDistance(const DayProfile& a,
                                      const DayProfile& b) const {
  const auto angle = [&](const DayProfile& day) {
    return 2 * std::asin(std::sqrt(Share(ColumnOf(day).filled(), day.rows())));
  };
  return std::abs(angle(a) - angle(b)) - SamplingError(a, b);
}

// The number of distinct values may grow in proportion to the cells, or not at
// all. Only a change outside that range counts.
double ColumnJudge::CountDistance(const DayProfile& a,
                                  const DayProfile& b) const {
  const double values =
      std::log((Values(a).Distinct() + 2) / (Values(b).Distinct() + 2));
  const double cells =
      std::log(Share(ColumnOf(a).cells + 1, ColumnOf(b).cells + 1));
  return std::abs(
      values - std::clamp(values, std::min(cells, 0.0), std::max(cells, 0.0)));
}

double ColumnJudge::SizeDistance(const DayProfile& a,
                                 const DayProfile& b) const {
  // Three standard errors, taking the standard deviation of an exponent as 3.
  constexpr double kChance = 9;
  const ColumnProfile& x = ColumnOf(a);
  const ColumnProfile& y = ColumnOf(b);
  if (x.cells == 0 || y.cells == 0) return 0;
  return std::abs(Share(x.exponents, x.cells) - Share(y.exponents, y.cells)) -
         kChance * std::sqrt(Share(1, x.cells) + Share(1, y.cells));
}

std::vector<std::string> ColumnJudge::ExcludeBrokenDays() {
  if (good_.size() < 3 || IsDateLike()) return {};
  std::set<const DayProfile*> broken;
  for (const auto& [measure, floor] :
       {std::pair<Measure, double>(&ColumnJudge::EmptinessDistance,
                                   kEmptinessFloor),
        {&ColumnJudge::ValueDistance, kShiftFloor},
        {&ColumnJudge::CountDistance, kCountFloor},
        {&ColumnJudge::TermDistance, kMarginFloor},
        {&ColumnJudge::SizeDistance, kSizeFloor}})
    broken.insert(Outlier(good_, floor, std::bind_front(measure, this)));

  // Outlier finds only one day, but several may be empty, or may have lost the
  // values that most days share.
  std::vector<double> shares;
  for (const DayProfile& day : good_)
    shares.push_back(static_cast<double>(ColumnOf(day).filled()) >=
                             kMinFilledRows
                         ? Recurring(day)
                         : -1);
  std::vector<double> sorted = shares;
  std::ranges::sort(sorted);
  const double usual = sorted[(sorted.size() - 1) / 2];
  for (size_t k = 0; k < good_.size() && usual >= 0; ++k) {
    const DayProfile& day = good_[k];
    const bool values_last =
        usual > 1 - 1 / kLostFactor ||
        usual * static_cast<double>(Values(day).entries.size()) >=
            kMinRecurringValues;
    if (ColumnOf(day).filled() == 0 ||
        (values_last && shares[k] >= 0 && shares[k] < usual / kLostFactor))
      broken.insert(&day);
  }

  broken.erase(nullptr);
  if (2 * broken.size() >= good_.size()) return {};
  std::vector<std::string> names;
  std::erase_if(good_, [&](const DayProfile& day) {
    if (broken.contains(&day)) names.push_back(day.name);
    return broken.contains(&day);
  });
  return names;
}

bool ColumnJudge::HasNewSpelling() const {
  std::set<std::string> shapes;
  for (const DayProfile& day : good_) shapes.insert(Traits(day).shape);
  shapes.erase("");
  const std::string shape = Traits(today_).shape;
  return !shape.empty() && !shapes.empty() && !shapes.contains(shape);
}

void ColumnJudge::Record(double severity, const std::string& reason) {
  if (severity > 1 && !drift_.drifted()) drift_.reason = reason;
  drift_.severity = std::max(drift_.severity, severity);
}

void ColumnJudge::CheckEmptiness() {
  double severity =
      SeverityBy(&ColumnJudge::EmptinessDistance, kEmptinessFloor);
  const auto predicts_cells = [&](const DayProfile& day) {
    return Share(ColumnOf(day).filled(), day.rows()) *
               static_cast<double>(std::min(today_.rows(), day.rows())) >=
           kMinFilledRows;
  };
  // A column that is entirely empty has drifted, however sparse or variable it
  // usually is.
  if (ColumnOf(today_).filled() == 0 &&
      std::ranges::all_of(good_, predicts_cells))
    severity = std::max(severity, kLostFactor);
  // A numeric 0 counts as empty, so a flag such as "is a holiday" is
  // legitimately empty on some days.
  if (IsDateLike() && !std::ranges::all_of(good_, predicts_cells)) return;
  Record(
      severity,
      absl::StrFormat(
          "it is empty in %.3g%% of the rows, against %.3g%% in the reference",
          100 * drift_.today.empty, 100 * drift_.reference.empty));
}

void ColumnJudge::CheckNewValues() {
  double min_recurring = 1;
  for (const DayProfile& day : good_)
    min_recurring = std::min(min_recurring, Recurring(day));
  const std::string reason = absl::StrFormat(
      "%.3g%% of its cells hold values that are not in the reference, whereas "
      "up to %.3g%% is usual",
      100 * drift_.new_values, 100 * (1 - min_recurring));
  if (good_.size() >= kMinReliableDays ||
      drift_.reference.values <= kMaxStableValues) {
    const double chance = std::sqrt(Share(4, ColumnOf(today_).cells));
    Record(drift_.new_values /
               (kNewValuesFloor + kUsualDistanceFactor * (1 - min_recurring) +
                chance),
           reason);
  }
  // It is normal for many of a day's ids to be new, but not for all of them.
  const double expected =
      min_recurring * static_cast<double>(Values(today_).entries.size());
  // A single good day cannot show how quickly values are replaced, so rely on
  // the order of the rows within it.
  const bool is_guess = good_.size() == 1;
  if (is_guess && Traits(good_[0]).is_short_lived) return;
  if (expected >= kMinRecurringValues)
    Record(std::min(min_recurring / kLostFactor / (is_guess ? kLostFactor : 1) /
                        std::max(1 - drift_.new_values, 1e-9),
                    kLostFactor),
           reason);
}

void ColumnJudge::CheckDistribution() {
  constexpr double kNearlyAll = 0.45;  // Severity doubles this to 0.9.
  const bool may_come_and_go = good_.size() < kMinReliableDays &&
                               drift_.reference.values > kMaxStableValues;
  const bool is_sparse = 1 - drift_.reference.empty < kSparseShare;
  Record(SeverityBy(
             &ColumnJudge::ValueDistance,
             may_come_and_go ? kNearlyAll : kShiftFloor * (is_sparse ? 2 : 1)),
         absl::StrFormat("%.0f%% of its distribution has moved to other values",
                         100 * drift_.shift));
  Record(SeverityBy(&ColumnJudge::CountDistance, kCountFloor),
         absl::StrFormat("it has %s, against %s in the reference",
                         Counted(std::llrint(drift_.today.values), "value"),
                         WithCommas(std::llrint(drift_.reference.values))));

  Record(SeverityBy(&ColumnJudge::TermDistance, kMarginFloor),
         absl::StrFormat(
             "its mean contribution to the log-odds has moved by %+.2f",
             drift_.margin_shift));
}

void ColumnJudge::CheckSizes() {
  Record(SeverityBy(&ColumnJudge::SizeDistance, kSizeFloor),
         absl::StrFormat("its numbers differ in size from the reference by a "
                         "factor of about %.2g",
                         std::exp2(NearestBy(&ColumnJudge::SizeDistance))));
}

ColumnDrift ColumnJudge::Judge() {
  drift_ = {name_,
            StateOver({today_}),
            StateOver(good_),
            1 - Recurring(today_),
            NearestBy(&ColumnJudge::ValueDistance),
            MeanTerm(today_)};
  for (const DayProfile& day : good_)
    drift_.margin_shift -= MeanTerm(day) / static_cast<double>(good_.size());
  CheckEmptiness();
  if (!IsDateLike()) {
    CheckNewValues();
    CheckDistribution();
    CheckSizes();
  } else if (HasNewSpelling()) {
    Record(kLostFactor,
           absl::StrCat("its values, such as ", Quoted(Traits(today_).example),
                        ", are in a format that no reference day has"));
  }
  return drift_;
}

void WarnIfDoubled(const DayProfile& today, const Days& good,
                   Observer& observer) {
  constexpr double kNearlyTwice = 1.7;
  uint64_t max_rows = 0;
  for (const DayProfile& day : good) max_rows = std::max(max_rows, day.rows());
  if (good.size() < kMinReliableDays ||
      Share(today.rows(), max_rows) < kNearlyTwice)
    return;
  observer.Warn(absl::StrCat("there are ", Counted(today.rows(), "row"),
                             ", and no reference day has over ",
                             WithCommas(max_rows),
                             ". Were some rows delivered twice?"));
}

}  // namespace

void DayProfile::TakeTraitsFrom(const Profile& head) {
  for (const auto& [column_name, column] : head.columns)
    traits[column_name] = {
        MayBeDate(column),
        NeverReturns(column) || !TimeFormatOf(column).empty(), ShapeOf(column),
        column.texts.empty() ? "" : column.texts[0]};
}

void JudgeDrift(const DayProfile& today, std::span<const DayProfile> reference,
                Observer& observer, Summary& summary) {
  const Days good(reference.begin(), reference.end());
  Drift& drift = summary.drift.emplace();
  std::set<std::string> names;
  const auto add_names = [&](const DayProfile& day) {
    for (const auto& [name, profile] : day.columns) names.insert(name);
  };
  add_names(today);
  for (const DayProfile& day : good) {
    add_names(day);
    drift.reference_rows += day.rows();
    drift.reference_mean_prediction += day.predicted;
  }
  drift.reference_days = good.size();
  drift.reference_mean_prediction /= static_cast<double>(drift.reference_rows);
  drift.mean_prediction = MeanPrediction(today);
  std::vector<ColumnJudge> dates;
  for (const std::string& name : names) {
    ColumnJudge judge(name, today, good);
    if (const std::vector<std::string> broken = judge.ExcludeBrokenDays();
        !broken.empty())
      observer.Warn(absl::StrCat("the column ", Quoted(name),
                                 " looks broken in the reference, in ",
                                 absl::StrJoin(broken, " and "),
                                 ", so it is judged against the other days"));
    drift.columns.push_back(judge.Judge());
    if (judge.IsDateLike()) dates.push_back(judge);
  }
  WarnIfDoubled(today, good, observer);
  std::ranges::stable_sort(drift.columns, std::greater(),
                           &ColumnDrift::severity);

  std::vector<std::string>& objections = summary.objections.emplace();
  for (const ColumnDrift& column : drift.columns) {
    if (column.drifted())
      objections.push_back(absl::StrCat("the column ", Quoted(column.column),
                                        " has drifted: ", column.reason));
  }
  // Compare mean predictions in log-odds, without the terms of date columns.
  const auto level = [&](const DayProfile& day) {
    constexpr double kMin = 1e-9;
    double log_odds = std::log((MeanPrediction(day) + kMin) /
                               (1 + kMin - MeanPrediction(day)));
    for (const ColumnJudge& date : dates) log_odds -= date.MeanTerm(day);
    return log_odds;
  };
  const auto prediction_distance = [&](const DayProfile& a,
                                       const DayProfile& b) {
    return std::abs(level(a) - level(b)) - SamplingError(a, b);
  };
  const Days agreeing =
      Without(good, Outlier(good, kPredictionFloor, prediction_distance));
  if (Severity(today, agreeing, kPredictionFloor, prediction_distance) > 1)
    objections.push_back(absl::StrFormat(
        "the mean prediction is %.3g, against %.3g in the reference",
        drift.mean_prediction, drift.reference_mean_prediction));
}

void JudgeByCounts(const DayProfile& today, const InputCounts& counts,
                   const std::vector<Misfit>& misfits, Summary& summary) {
  Drift& drift = summary.drift.emplace();
  drift.reference_rows = counts.rows();
  drift.mean_prediction = MeanPrediction(today);
  drift.reference_mean_prediction = counts.click_rate();
  for (const ColumnCounts& usual : counts.columns()) {
    const ColumnProfile& column = today.Of(usual.name());
    drift.columns.push_back(
        {usual.name(),
         {1 - Share(column.filled(), today.rows()), column.values.Distinct(),
          Share(column.unknown, column.cells)},
         {1 - double{usual.filled()}}});
  }
  summary.objections.emplace();
  for (const Misfit& misfit : misfits) {
    // Unlike a stop, a check that was asked for also reports what is in doubt.
    summary.objections->push_back(misfit.reason);
    for (ColumnDrift& column : drift.columns) {
      if (column.column != misfit.column) continue;
      column.severity = 2;
      column.reason = misfit.reason;
    }
  }
  std::ranges::stable_sort(drift.columns, std::greater(),
                           &ColumnDrift::severity);
}

}  // namespace ftrl
