// Detects drift by comparing one day's profile with those of good reference
// days. Each measure is a distance to the nearest good day, so that a Sunday is
// compared with a Sunday. Its threshold is the larger of a fixed floor and a
// multiple of the farthest that any good day lies from its own nearest
// neighbor. docs/daily.md has the numbers.

#ifndef FTRL_TRAINER_CHECK_DRIFT_H_
#define FTRL_TRAINER_CHECK_DRIFT_H_

#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/observer.h"
#include "trainer/profile/fit_monitor.h"
#include "trainer/profile/profile.h"
#include "trainer/summary.h"

namespace ftrl {

struct DayProfile : Profile {
  // What the text and the order of a column's first cells show.
  struct Traits {
    bool may_be_date = false;
    bool is_short_lived = false;  // Old values do not recur, as with times.
    std::string shape;            // See ShapeOf.
    std::string example;          // The text of its first cell.
  };

  // Fills `traits` from a profile of the day's first rows that has their text.
  void TakeTraitsFrom(const Profile& head);

  std::string name;                      // The name of the day's first file.
  std::map<std::string, Traits> traits;  // Keyed by column name.
};

// Sets `drift` and `objections` in `summary`. Every day must have rows, and
// `reference` must not be empty. A reference day that disagrees with the others
// on a column is excluded for that column, with a warning.
void JudgeDrift(const DayProfile& today, std::span<const DayProfile> reference,
                Observer& observer, Summary& summary);

// Like JudgeDrift, with a model's own `counts` as the reference. `misfits` are
// what a FitMonitor with those counts found in today's rows.
void JudgeByCounts(const DayProfile& today, const InputCounts& counts,
                   const std::vector<Misfit>& misfits, Summary& summary);

}  // namespace ftrl

#endif  // FTRL_TRAINER_CHECK_DRIFT_H_
