#include "io/base/machine.h"
#include "mpi/rank.h"

int main(int argc, char** argv) {
  return ftrl::RunAsRank(argc, argv, ftrl::UsableMemory());
}
