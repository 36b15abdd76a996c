// Exchanges batches between the processes (ranks) of a distributed run, so that
// every rank sees all rows in order, with only the features that it owns.
//
// The ranks take turns to parse blocks. In each round, every rank sends its
// next block to all the others, while the rows of the previous round are
// learned.

#ifndef FTRL_TRAINER_STREAM_BATCH_EXCHANGE_H_
#define FTRL_TRAINER_STREAM_BATCH_EXCHANGE_H_

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "io/base/team.h"
#include "trainer/stream/batch.h"
#include "trainer/stream/pipeline.h"

namespace ftrl {

// All ranks get the same batches, except for the slots, so they all take the
// same steps. Not thread-safe.
class BatchExchange {
 public:
  // `pipeline` must produce this rank's blocks, with their features routed to
  // all ranks. Both arguments must outlive the exchange.
  BatchExchange(Pipeline& pipeline, Team& team);

  // Works like Pipeline::Next, but blocks instead of returning kIdle.
  Flow Next(Batch*& batch);
  // Waits for the round in progress. It must be the last call, and either all
  // ranks or none must make it.
  void Close();

 private:
  // Starts to send this rank's next block, unless it is too far ahead.
  void StartRound();
  void PackBlock();
  // Waits for the round, and queues the batches that it brought.
  void FinishRound();
  void Unpack(std::span<const uint64_t> words, Batch& batch);
  // Sets an error in `batch` if its block does not start where the previous one
  // ended, which means that the ranks are reading different files.
  void CheckContiguous(Batch& batch);

  Pipeline& pipeline_;
  Team& team_;

  std::vector<Buffer<uint64_t>> packed_;  // Indexed by destination rank.
  bool sent_end_ = false;
  RankBuffers out_;
  RankBuffers in_;
  std::unique_ptr<Team::Operation> round_;

  // Received batches, indexed by the rank that parsed them. A null batch marks
  // the end of the input.
  std::vector<std::deque<std::unique_ptr<Batch>>> queues_;
  int turn_ = 0;                    // The rank that has the next block.
  std::unique_ptr<Batch> current_;  // The batch that Next last returned.
  std::vector<std::unique_ptr<Batch>> spare_;
  std::optional<BlockPlace> next_place_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_BATCH_EXCHANGE_H_
