// The entry point of each process of `ftrl-mpi`.

#ifndef FTRL_MPI_RANK_H_
#define FTRL_MPI_RANK_H_

#include <cstdint>

namespace ftrl {

// Initializes MPI, runs the command line and returns the exit status. A failure
// aborts every rank. The ranks on this host share `host_memory` bytes.
int RunAsRank(int argc, char** argv, uint64_t host_memory);

}  // namespace ftrl

#endif  // FTRL_MPI_RANK_H_
