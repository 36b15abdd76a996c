// Finds the columns that give away the label, such as the time spent on a page
// after a click. docs/defaults.md states the tests.

#ifndef FTRL_TRAINER_PROFILE_LEAKS_H_
#define FTRL_TRAINER_PROFILE_LEAKS_H_

#include <string>
#include <vector>

#include "trainer/profile/profile.h"

namespace ftrl {

// Returns whether `head` has enough rows of each class for FindLeaks.
// Aggregated rows have no class, so among them it finds only a column of click
// rates.
bool CanShowLeaks(const Profile& head);

// Returns those of `columns` that give away the label in the profile of a head.
std::vector<std::string> FindLeaks(const Profile& head,
                                   const std::vector<std::string>& columns,
                                   int threads = 1);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_LEAKS_H_
