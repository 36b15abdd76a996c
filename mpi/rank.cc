#include "mpi/rank.h"

#include <mpi.h>

#include "cli/signals.h"
#include "mpi/mpi_team.h"

namespace ftrl {

int RunAsRank(int argc, char** argv, uint64_t host_memory) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MpiTeam team(host_memory);
  const int status = RunAsProcess({argv + 1, argv + argc}, &team, team.cores());
  // The other ranks may be waiting for this one.
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
  return status;
}

}  // namespace ftrl
