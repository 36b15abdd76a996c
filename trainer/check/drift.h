// Judges a day against good ones. Each measure is a distance to the nearest
// good day, so that a Sunday is held against a Sunday. Its threshold is a fixed
// floor, or a multiple of the farthest that any good day lies from the others.
// docs/daily.md has the numbers.

#ifndef FTRL_TRAINER_CHECK_DRIFT_H_
#define FTRL_TRAINER_CHECK_DRIFT_H_

#include <map>
#include <span>

#include "io/observer.h"
#include "trainer/profile/profile.h"
#include "trainer/summary.h"

namespace ftrl {

struct DayProfile : Profile {
  // What the first rows of a column show, by their text and their order.
  struct Traits {
    bool may_be_date = false;
    bool is_short_lived = false;  // Its values do not return, as times do not.
    std::string shape;
    std::string example;  // The text of its first cell.
  };

  void TakeTraitsFrom(const Profile& head);

  std::string name;  // Of the day's first file.
  std::map<std::string, Traits> traits;
};

// Sets the summary's drift and objections. All the days have rows, and there is
// at least one good one. A reference day that disagrees with the rest on a
// column is left out for that column, with a warning.
void JudgeDrift(const DayProfile& today, std::span<const DayProfile> reference,
                Observer& observer, Summary& summary);

}  // namespace ftrl

#endif  // FTRL_TRAINER_CHECK_DRIFT_H_
