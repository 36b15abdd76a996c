#include "mpi/rank.h"

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <iostream>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "cli/signals.h"
#include "io/base/machine.h"
#include "io/base/team.h"

namespace ftrl {
namespace {

struct MpiOperation : Team::Operation {
  void Wait() override { MPI_Wait(&handle, MPI_STATUS_IGNORE); }

  MPI_Request handle = MPI_REQUEST_NULL;
  // The arguments of an exchange, which MPI reads until it has finished.
  std::vector<int> out_counts, out_starts, in_counts, in_starts;
};

// Converts a size to MPI's int, and aborts the job if it does not fit.
int Count(size_t words) {
  if (words <= INT_MAX) return static_cast<int>(words);
  std::cerr << "error: a message between ranks exceeds MPI's limit of 16 GiB\n";
  return MPI_Abort(MPI_COMM_WORLD, 1);
}

// The ranks of the MPI job as a Team. MPI must be initialized first. A failed
// MPI call ends the job.
class MpiTeam : public Team {
 public:
  // The ranks of a host share `host_memory`.
  explicit MpiTeam(uint64_t host_memory);

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  uint64_t memory() const override { return host_memory_ / ranks_on_host_; }
  // Returns this rank's share of its host's cores.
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

MpiTeam::MpiTeam(uint64_t host_memory) : host_memory_(host_memory) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                      &host);
  MPI_Comm_size(host, &ranks_on_host_);
  MPI_Comm_free(&host);
}

int MpiTeam::cores() const {
  return std::clamp(
      static_cast<int>(std::thread::hardware_concurrency()) / ranks_on_host_, 1,
      UsableCores());
}

std::unique_ptr<Team::Operation> MpiTeam::StartSum(std::span<int64_t> numbers) {
  auto request = std::make_unique<MpiOperation>();
  MPI_Iallreduce(MPI_IN_PLACE, numbers.data(), Count(numbers.size()),
                 MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &request->handle);
  // MPI moves data only within its calls, and the other ranks may be waiting
  // for this one's next step of an earlier sum.
  int done = 0;
  MPI_Test(&request->handle, &done, MPI_STATUS_IGNORE);
  return request;
}

std::unique_ptr<Team::Operation> MpiTeam::StartExchange(const RankBuffers& out,
                                                        RankBuffers& in) {
  auto request = std::make_unique<MpiOperation>();
  for (int rank = 0; rank < size_; ++rank) {
    request->out_starts.push_back(Count(out.starts[rank]));
    request->out_counts.push_back(Count(out.From(rank).size()));
  }
  request->in_counts.resize(size_);
  MPI_Alltoall(request->out_counts.data(), 1, MPI_INT,
               request->in_counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  in.starts = {0};
  for (const int count : request->in_counts) {
    request->in_starts.push_back(Count(in.starts.back()));
    in.starts.push_back(in.starts.back() + count);
  }
  in.words.Clear();
  in.words.Resize(in.starts.back());
  MPI_Ialltoallv(out.words.data(), request->out_counts.data(),
                 request->out_starts.data(), MPI_UINT64_T, in.words.data(),
                 request->in_counts.data(), request->in_starts.data(),
                 MPI_UINT64_T, MPI_COMM_WORLD, &request->handle);
  return request;
}

}  // namespace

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
