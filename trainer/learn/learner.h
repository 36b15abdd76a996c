// Learns rows in order: exactly, on the calling thread, or under the model's
// delay, with the table split among threads. The model is the same for any
// number of shards, and however the rows are split between calls.

#ifndef FTRL_TRAINER_LEARN_LEARNER_H_
#define FTRL_TRAINER_LEARN_LEARNER_H_

#include <deque>
#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "io/base/parallel.h"
#include "io/base/spin.h"
#include "trainer/learn/shard_learner.h"

namespace ftrl {

// One thread at a time. Between calls, no other thread touches the model.
class Learner {
 public:
  // `model` must outlive the learner. `shards` is 1 without a delay. `spin` is
  // for when each shard has a core of its own. An `exchange` with other
  // processes needs a delay; if null, the shards are all there are.
  Learner(Model& model, int shards, bool spin,
          std::unique_ptr<MarginExchange> exchange = nullptr);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner();

  // With several shards, call it once before Learn. It fails if the system has
  // too few threads.
  absl::Status Start();

  // Sets `margins` to those that scored the rows of `range`. With several
  // shards, `parts` is `features` split by ShardRange. Aggregated rows need
  // settings that fit them. After an exception, the model is worthless.
  void Learn(const Row* rows, const SlotRows& features,
             std::span<const SlotRows> parts, RowRange range, Margin* margins);

  // Brings the model's pending rows up to date, for saving or applying them.
  void ExportPending();

 private:
  struct Job {
    const Row* rows = nullptr;  // Null asks the helpers to end.
    std::span<const SlotRows> parts;
    RowRange range = {};
  };

  void LearnExactly(const Row* rows, const SlotRows& features, RowRange range,
                    Margin* margins);
  void Help(size_t shard);
  void LearnShard(size_t shard, const SlotRows& features, Margin* margins);

  Model& model_;
  const bool spin_;
  Buffer<float> scratch_;
  std::unique_ptr<MarginExchange> exchange_;
  std::deque<ShardLearner> shards_;
  Job job_;
  uint64_t jobs_ = 0;
  Counter started_;
  std::vector<Counter> finished_;             // By shard.
  std::vector<std::exception_ptr> failures_;  // By shard.
  Workers helpers_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_LEARN_LEARNER_H_
