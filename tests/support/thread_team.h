// A team whose ranks are threads, so that sanitizers see the code that MPI
// runs.

#ifndef FTRL_TESTS_SUPPORT_THREAD_TEAM_H_
#define FTRL_TESTS_SUPPORT_THREAD_TEAM_H_

#include <functional>

#include "io/base/team.h"

namespace ftrl {

// Calls `work` concurrently for each rank. Each rank is told that it has
// `memory` bytes.
void RunAsTeam(int ranks, uint64_t memory,
               const std::function<void(Team&)>& work);

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_THREAD_TEAM_H_
