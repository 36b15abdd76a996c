// The processes that share one training run, as the training code sees them.
// The base class is one process on its own, so that code has no case for ranks.

#ifndef FTRL_TRAINER_RANKS_PEERS_H_
#define FTRL_TRAINER_RANKS_PEERS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "io/reader/block_reader.h"
#include "model/files/table_parts.h"
#include "trainer/learn/margin_exchange.h"
#include "trainer/run.h"
#include "trainer/stream/batch.h"

namespace ftrl {

// Every process makes the same calls in the same order, from one thread.
class Peers {
 public:
  // `environment` must outlive the result.
  static std::unique_ptr<Peers> Of(const Environment& environment);

  virtual ~Peers() = default;

  // One process alone writes the files.
  virtual bool writes() const { return true; }
  // The value of that one. It returns once all have called it.
  virtual uint64_t Agreed(uint64_t own) { return own; }

  virtual TableParts& table() { return WholeTable(); }
  virtual BlockSharing* blocks() { return nullptr; }
  virtual std::unique_ptr<MarginExchange> MakeExchange(int shards) {
    return MakeThreadExchange(shards);
  }

  // These refuse what the processes cannot do together.
  virtual absl::Status CheckOutputs(const TrainRequest& /*request*/) const {
    return absl::OkStatus();
  }
  virtual absl::Status CheckSettings(
      const LearningSettings& /*settings*/) const {
    return absl::OkStatus();
  }
  virtual absl::Status CheckInputs(const std::vector<InputPath>& /*inputs*/) {
    return absl::OkStatus();
  }

  virtual void AdviseOn(const BlockReader& /*reader*/,
                        Observer& /*observer*/) const {}
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_RANKS_PEERS_H_
