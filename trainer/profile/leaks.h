// Finds the columns that give away the label, such as the time spent on a page
// after a click. docs/defaults.md states the tests.

#ifndef FTRL_TRAINER_PROFILE_LEAKS_H_
#define FTRL_TRAINER_PROFILE_LEAKS_H_

#include <string>
#include <vector>

#include "trainer/profile/profile.h"

namespace ftrl {

// Returns whether `head` has enough rows of each class to test a column.
bool CanShowLeaks(const Profile& head);

// Returns those of `columns` that give away the label in the profile of a head.
// A leak must stand out from the other `columns`. Aggregated rows have no
// class, so among them it finds only a column of click rates.
std::vector<std::string> FindLeaks(const Profile& head,
                                   const std::vector<std::string>& columns,
                                   int threads = 1);

// Like FindLeaks, but a leak must stand out from all the columns of `head`.
std::vector<std::string> FindLeaksAmong(
    const Profile& head, const std::vector<std::string>& columns);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_LEAKS_H_
