#include <mpi.h>

#include "cli/signals.h"
#include "mpi/mpi_team.h"

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  ftrl::MpiTeam team;
  const int status =
      ftrl::RunAsProcess({argv + 1, argv + argc}, &team, team.cores());
  // The other ranks may be waiting for this one.
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
  return status;
}
