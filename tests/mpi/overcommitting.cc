// ftrl-mpi, told that its host has 1 TiB. A table takes real memory only where
// it is touched, so a few rows can test one of any size.

#include "mpi/rank.h"

int main(int argc, char** argv) {
  return ftrl::RunAsRank(argc, argv, uint64_t{1} << 40);
}
