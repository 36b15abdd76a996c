// The whole life of one process of an MPI job.

#ifndef FTRL_MPI_RANK_H_
#define FTRL_MPI_RANK_H_

#include <cstdint>

namespace ftrl {

// Runs the command line, and gives the exit status. A failure ends every rank.
// The ranks of this host share `host_memory`.
int RunAsRank(int argc, char** argv, uint64_t host_memory);

}  // namespace ftrl

#endif  // FTRL_MPI_RANK_H_
