// The parts of each margin, summed over threads and then over ranks.

#ifndef FTRL_TRAINER_RANKS_TEAM_MARGINS_H_
#define FTRL_TRAINER_RANKS_TEAM_MARGINS_H_

#include <memory>

#include "io/base/team.h"
#include "trainer/learn/margin_exchange.h"

namespace ftrl {

// Shard 0 runs on the thread that calls the team, and its Post waits for the
// other shards of this process.
std::unique_ptr<MarginExchange> MakeTeamExchange(Team& team, int shards);

}  // namespace ftrl

#endif  // FTRL_TRAINER_RANKS_TEAM_MARGINS_H_
