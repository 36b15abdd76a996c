// Gives every rank of a team all the rows of a run in order, each with the
// features that the rank owns.
//
// The ranks parse the blocks in turn. In a round, each sends its next block to
// all, and that travels while the round before is learned.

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

// All ranks get the same batches but for their slots, so they take the same
// steps.
class BatchExchange {
 public:
  // `pipeline` has this rank's blocks, routed to all the ranks.
  // Both must outlive the exchange.
  BatchExchange(Pipeline& pipeline, Team& team);

  // It is never idle.
  Flow Next(Batch*& batch);
  // Call it last, on every rank or on none.
  void Close();

 private:
  void StartRound();
  void PackBlock();
  void FinishRound();
  void Unpack(std::span<const uint64_t> words, Batch& batch);
  void CheckContiguous(Batch& batch);

  Pipeline& pipeline_;
  Team& team_;

  std::vector<Buffer<uint64_t>> packed_;  // By the rank that it is for.
  bool sent_end_ = false;
  RankBuffers out_;
  RankBuffers in_;
  std::unique_ptr<Team::Operation> round_;

  // By the rank that parsed them. Null marks the end.
  std::vector<std::deque<std::unique_ptr<Batch>>> queues_;
  int turn_ = 0;
  std::unique_ptr<Batch> current_;
  std::vector<std::unique_ptr<Batch>> spare_;
  std::optional<BlockPlace> next_place_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_BATCH_EXCHANGE_H_
