// The ranks of an MPI job as a Team. A failed MPI call ends the job.

#ifndef FTRL_MPI_MPI_TEAM_H_
#define FTRL_MPI_MPI_TEAM_H_

#include "io/base/team.h"

namespace ftrl {

// Needs MPI to be initialised.
class MpiTeam : public Team {
 public:
  // The ranks of a host share `host_memory`.
  explicit MpiTeam(uint64_t host_memory);

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  uint64_t memory() const override { return host_memory_ / ranks_on_host_; }
  // This rank's share of its host.
  int cores() const;

  std::unique_ptr<Operation> StartSum(std::span<int64_t> numbers) override;
  std::unique_ptr<Operation> StartExchange(const RankBuffers& out,
                                           RankBuffers& in) override;

 private:
  int rank_ = 0;
  int size_ = 1;
  int ranks_on_host_ = 1;
  const uint64_t host_memory_;
};

}  // namespace ftrl

#endif  // FTRL_MPI_MPI_TEAM_H_
