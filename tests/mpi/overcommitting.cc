// A build of ftrl-mpi that assumes its host has 1 TiB of memory. A table uses
// real memory only where it is touched, so a few rows can test any size.

#include "mpi/rank.h"

int main(int argc, char** argv) {
  return ftrl::RunAsRank(argc, argv, uint64_t{1} << 40);
}
