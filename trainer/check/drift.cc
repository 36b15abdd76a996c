#include "trainer/check/drift.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

using GoodDays = std::span<const DayProfile>;
using Distance =
    absl::FunctionRef<double(const DayProfile&, const DayProfile&)>;

// Times the usual movement.
constexpr double kUsualTimes = 3;
// With fewer good days, the usual movement is mostly unknown, and floors
// double.
constexpr size_t kTellingDays = 4;
constexpr double kEmptinessFloor =
    0.3;  // As Cohen's h: from 0% to 2%, or 50% to 65%.
constexpr double kNewValuesFloor = 0.1;
constexpr double kShiftFloor = 0.15;
constexpr double kCountFloor = 1;  // As a logarithm, like the next two.
constexpr double kMarginFloor = 0.25;
constexpr double kPredictionFloor = 0.25;
constexpr double kSizeFloor = 1.5;  // In powers of two.
// Values that come back this many times less than on any good day have been
// lost.
constexpr double kLostTimes = 10;
// The cells of a column with a smaller share of the rows may be a few users'.
constexpr double kSparseShare = 0.1;
// A column with more has values that come and go.
constexpr double kLastingValues = 100;
constexpr double kSurelyFilled = 20;  // Rows.

double Share(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) /
         static_cast<double>(std::max<uint64_t>(whole, 1));
}

double MeanPrediction(const DayProfile& day) {
  return day.predicted / static_cast<double>(day.rows);
}

// What a difference between two means of spread 1 may owe to chance.
double Chance(const DayProfile& a, const DayProfile& b) {
  return 3 * std::sqrt(Share(1, a.rows) + Share(1, b.rows));
}

// Infinite if `day` is the only one.
double ToNearest(const DayProfile& day, GoodDays good, Distance distance) {
  double least = HUGE_VAL;
  for (const DayProfile& other : good) {
    if (&other != &day) least = std::min(least, distance(day, other));
  }
  return std::max(least, 0.0);
}

double Severity(const DayProfile& today, GoodDays good, double floor,
                Distance distance) {
  double threshold = good.size() < kTellingDays ? 2 * floor : floor;
  for (const DayProfile& day : good.first(good.size() > 1 ? good.size() : 0))
    threshold =
        std::max(threshold, kUsualTimes * ToNearest(day, good, distance));
  return ToNearest(today, good, distance) / threshold;
}

bool HasAnyWord(absl::string_view name,
                std::initializer_list<absl::string_view> words) {
  return std::ranges::any_of(words, [&](absl::string_view word) {
    return absl::StrContains(name, word);
  });
}

class ColumnJudge {
 public:
  ColumnJudge(const std::string& name, const DayProfile& today, GoodDays good)
      : name_(name), today_(today), good_(good) {}

  ColumnDrift Judge();
  // Good days on which alone it is empty, or has other values.
  std::vector<std::string> BrokenDays() const;
  // Such as the month, which is the same for weeks and then rightly new.
  bool TellsTheDate() const;
  double MeanPart(const DayProfile& day) const {
    return static_cast<double>(Counts(day).terms) / kMarginScale /
           static_cast<double>(day.rows);
  }

 private:
  const ColumnCounts& Counts(const DayProfile& day) const {
    return day.Of(name_).counts;
  }
  const ValueSample& Values(const DayProfile& day) const {
    return day.Of(name_).values;
  }

  ColumnState StateOver(GoodDays days) const;
  // Among the other good days.
  double Recurring(const DayProfile& day) const;

  // A weekday, once the good days have had all seven.
  bool HasComeFullCircle() const;

  // The first that is past its threshold gives the reason.
  void Weigh(double severity, const std::string& reason);
  void WeighEmptiness();
  void WeighNewValues();
  void WeighDistribution();
  void WeighSizes();

  const std::string& name_;
  const DayProfile& today_;
  const GoodDays good_;
  ColumnDrift drift_;
};

ColumnState ColumnJudge::StateOver(GoodDays days) const {
  ColumnCounts all;
  uint64_t rows = 0;
  double values = 0;
  for (const DayProfile& day : days) {
    all.Add(Counts(day));
    rows += day.rows;
    values += Values(day).Distinct();
  }
  return {1 - Share(all.filled, rows),
          std::round(values / static_cast<double>(days.size())),
          Share(all.unknown, all.cells)};
}

double ColumnJudge::Recurring(const DayProfile& day) const {
  std::vector<const ValueSample*> others;
  for (const DayProfile& other : good_) {
    if (&other != &day) others.push_back(&Values(other));
  }
  return others.empty() ? Values(day).ExpectedRecurring()
                        : RecurringShare(Values(day), others);
}

bool ColumnJudge::TellsTheDate() const {
  // A day's log may run past midnight.
  const auto is_steady = [&](const DayProfile& day) {
    return Values(day).Distinct() <= 2;
  };
  return is_steady(today_) && std::ranges::all_of(good_, is_steady) &&
         (name_ == "dow" || name_ == "dt" ||
          HasAnyWord(name_, {"day", "date", "week", "month", "quarter",
                             "season", "year"}));
}

std::vector<std::string> ColumnJudge::BrokenDays() const {
  std::vector<std::string> broken;
  size_t steady = 0;
  for (const DayProfile& day : good_) {
    const bool is_filled =
        static_cast<double>(Counts(day).filled) >= kSurelyFilled;
    const double recurring = Recurring(day);
    if (Counts(day).filled == 0 || (is_filled && recurring < 1 / kLostTimes)) {
      broken.push_back(day.name);
    } else if (is_filled && recurring > 1 - 1 / kLostTimes) {
      ++steady;
    }
  }
  if (TellsTheDate() || 2 * steady <= good_.size()) broken.clear();
  return broken;
}

bool ColumnJudge::HasComeFullCircle() const {
  std::set<uint64_t> hashes;
  for (const DayProfile& day : good_) {
    for (const ValueSample::Entry& entry : Values(day).entries)
      hashes.insert(entry.hash);
  }
  return hashes.size() == 7 &&
         (name_ == "dow" ||
          (HasAnyWord(name_, {"week"}) && HasAnyWord(name_, {"day"})));
}

void ColumnJudge::Weigh(double severity, const std::string& reason) {
  if (severity > 1 && !drift_.drifted()) drift_.reason = reason;
  drift_.severity = std::max(drift_.severity, severity);
}

void ColumnJudge::WeighEmptiness() {
  const auto angle = [&](const DayProfile& day) {
    return 2 * std::asin(std::sqrt(Share(Counts(day).filled, day.rows)));
  };
  double severity =
      Severity(today_, good_, kEmptinessFloor,
               [&](const DayProfile& a, const DayProfile& b) {
                 return std::abs(angle(a) - angle(b)) - Chance(a, b);
               });
  const auto promises_cells = [&](const DayProfile& day) {
    return Share(Counts(day).filled, day.rows) *
               static_cast<double>(std::min(today_.rows, day.rows)) >=
           kSurelyFilled;
  };
  // However sparse or unsteady it usually is.
  if (Counts(today_).filled == 0 && std::ranges::all_of(good_, promises_cells))
    severity = std::max(severity, kLostTimes);
  // A numeric 0 is empty too, and says whether today is a holiday, say.
  if (TellsTheDate() && !std::ranges::all_of(good_, promises_cells)) return;
  Weigh(severity, absl::StrFormat(
                      "it is empty in %.3g%% of the rows, against %.3g%%",
                      100 * drift_.today.empty, 100 * drift_.reference.empty));
}

void ColumnJudge::WeighNewValues() {
  constexpr double kSurelyRecurring = 30;  // Values.
  double least = 1;
  for (const DayProfile& day : good_) least = std::min(least, Recurring(day));
  const std::string reason = absl::StrFormat(
      "%.3g%% of its cells hold values that the reference lacks, where up to "
      "%.3g%% is usual",
      100 * drift_.new_values, 100 * (1 - least));
  if (good_.size() >= kTellingDays ||
      drift_.reference.values <= kLastingValues) {
    const double chance = std::sqrt(Share(4, Counts(today_).cells));
    Weigh(drift_.new_values /
              (kNewValuesFloor + kUsualTimes * (1 - least) + chance),
          reason);
  }
  // Many of the ids of a day are new by nature, but not all.
  const double expected =
      least * static_cast<double>(Values(today_).entries.size());
  // One day cannot show how soon values pass, and some pass by their names.
  const bool is_guess = good_.size() == 1;
  if (is_guess && HasAnyWord(name_, {"request", "impression", "auction",
                                     "session", "visit", "time"}))
    return;
  if (expected >= kSurelyRecurring)
    Weigh(std::min(least / kLostTimes / (is_guess ? kLostTimes : 1) /
                       std::max(1 - drift_.new_values, 1e-9),
                   kLostTimes),
          reason);
}

void ColumnJudge::WeighDistribution() {
  constexpr double kNearlyAll = 0.45;  // Once it has been doubled.
  const bool may_come_and_go =
      good_.size() < kTellingDays && drift_.reference.values > kLastingValues;
  const bool is_sparse = 1 - drift_.reference.empty < kSparseShare;
  Weigh(
      Severity(today_, good_,
               may_come_and_go ? kNearlyAll : kShiftFloor * (is_sparse ? 2 : 1),
               [&](const DayProfile& a, const DayProfile& b) {
                 return ShiftBetween(Values(a), Values(b));
               }),
      absl::StrFormat("%.0f%% of its distribution has moved to other values",
                      100 * drift_.shift));

  // The number of values may grow with the rows, or not at all.
  const auto count_apart = [&](const DayProfile& a, const DayProfile& b) {
    const double values =
        std::log((Values(a).Distinct() + 2) / (Values(b).Distinct() + 2));
    const double cells =
        std::log(Share(Counts(a).cells + 1, Counts(b).cells + 1));
    return std::abs(values - std::clamp(values, std::min(cells, 0.0),
                                        std::max(cells, 0.0)));
  };
  Weigh(Severity(today_, good_, kCountFloor, count_apart),
        absl::StrFormat("it has %s, against %s",
                        Counted(std::llrint(drift_.today.values), "value"),
                        WithCommas(std::llrint(drift_.reference.values))));

  Weigh(Severity(today_, good_, kMarginFloor,
                 [&](const DayProfile& a, const DayProfile& b) {
                   return std::abs(MeanPart(a) - MeanPart(b)) - Chance(a, b);
                 }),
        absl::StrFormat("its part of the log-odds has moved by %+.2f",
                        drift_.margin_shift));
}

void ColumnJudge::WeighSizes() {
  constexpr double kChance = 9;  // Three deviations, of three powers of two.
  const auto sizes_apart = [&](const DayProfile& a, const DayProfile& b) {
    const ColumnCounts& x = Counts(a);
    const ColumnCounts& y = Counts(b);
    if (x.cells == 0 || y.cells == 0) return 0.0;
    return std::abs(Share(x.exponents, x.cells) - Share(y.exponents, y.cells)) -
           kChance * std::sqrt(Share(1, x.cells) + Share(1, y.cells));
  };
  Weigh(Severity(today_, good_, kSizeFloor, sizes_apart),
        absl::StrFormat("its numbers differ in size by about %.2g times",
                        std::exp2(ToNearest(today_, good_, sizes_apart))));
}

ColumnDrift ColumnJudge::Judge() {
  drift_ = {name_,
            StateOver({&today_, 1}),
            StateOver(good_),
            1 - Recurring(today_),
            ToNearest(today_, good_,
                      [&](const DayProfile& a, const DayProfile& b) {
                        return ShiftBetween(Values(a), Values(b));
                      }),
            MeanPart(today_)};
  for (const DayProfile& day : good_)
    drift_.margin_shift -= MeanPart(day) / static_cast<double>(good_.size());
  WeighEmptiness();
  if (!TellsTheDate()) {
    WeighNewValues();
    WeighDistribution();
    WeighSizes();
  } else if (HasComeFullCircle()) {
    Weigh(drift_.new_values / kNewValuesFloor,
          "it holds an eighth day of the week");
  }
  return drift_;
}

void WarnIfDoubled(const DayProfile& today, GoodDays good, Observer& observer) {
  constexpr double kNearlyTwice = 1.7;
  const uint64_t most =
      std::ranges::max_element(good, {}, &DayProfile::rows)->rows;
  if (good.size() < kTellingDays || Share(today.rows, most) < kNearlyTwice)
    return;
  observer.Warn(absl::StrCat("there are ", Counted(today.rows, "row"),
                             ", and no reference day has over ",
                             WithCommas(most), "; were some delivered twice?"));
}

}  // namespace

void JudgeDrift(const DayProfile& today, std::span<const DayProfile> good,
                Observer& observer, Summary& summary) {
  Drift& drift = summary.drift.emplace();
  std::set<std::string> names;
  const auto add_names = [&](const DayProfile& day) {
    for (const auto& [name, profile] : day.columns) names.insert(name);
  };
  add_names(today);
  for (const DayProfile& day : good) {
    add_names(day);
    ++drift.reference_days;
    drift.reference_rows += day.rows;
    drift.reference_mean_prediction += day.predicted;
  }
  drift.reference_mean_prediction /= static_cast<double>(drift.reference_rows);
  drift.mean_prediction = MeanPrediction(today);
  std::vector<ColumnJudge> dates;
  for (const std::string& name : names) {
    ColumnJudge judge(name, today, good);
    drift.columns.push_back(judge.Judge());
    if (judge.TellsTheDate()) dates.push_back(judge);
    if (const std::vector<std::string> broken = judge.BrokenDays();
        !broken.empty())
      observer.Warn(absl::StrCat(
          "the column ", Quoted(name), " looks broken in the reference, in ",
          absl::StrJoin(broken, " and "),
          ", which lets the same break pass; name only good days"));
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
  // In log-odds, less what the date explains.
  const auto level = [&](const DayProfile& day) {
    constexpr double kLeast = 1e-9;
    double log_odds = std::log((MeanPrediction(day) + kLeast) /
                               (1 + kLeast - MeanPrediction(day)));
    for (const ColumnJudge& date : dates) log_odds -= date.MeanPart(day);
    return log_odds;
  };
  const auto predictions_apart = [&](const DayProfile& a, const DayProfile& b) {
    return std::abs(level(a) - level(b)) - Chance(a, b);
  };
  if (Severity(today, good, kPredictionFloor, predictions_apart) > 1)
    objections.push_back(absl::StrFormat(
        "the mean prediction is %.3g, against %.3g", drift.mean_prediction,
        drift.reference_mean_prediction));
}

}  // namespace ftrl
