// Trains a model on rows in order, either exactly or with the model's update
// delay, and splits the table among threads when that is faster. The result
// does not depend on the number of threads, or on how the rows are divided
// between calls.

#ifndef FTRL_TRAINER_LEARN_LEARNER_H_
#define FTRL_TRAINER_LEARN_LEARNER_H_

#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "io/base/machine.h"
#include "io/base/thread_pool.h"
#include "model/factors/factor_pass.h"
#include "model/learning/lock_step.h"
#include "trainer/learn/shard_learner.h"
#include "trainer/learn/step_policy.h"

namespace ftrl {

struct LearnerThreads {
  int count = 1;
  // If false, `count` is only a maximum, and the learner uses the helper
  // threads that are free. With a delay, all `count` threads are always used.
  bool is_required = false;
};

// Not thread-safe. No helper thread touches the model between calls.
class Learner {
 public:
  // `model` must outlive the learner. If `team` is set, `model` is this rank's
  // share of the table, and must have a delay.
  explicit Learner(Model& model, LearnerThreads threads = {},
                   Team* team = nullptr);

  // To use several threads, call this once before Learn. `pool` must outlive
  // the last call of Learn. Fails if a delay needs more threads than there are.
  absl::Status UseThreadPool(ThreadPool& pool);

  // Trains on the rows of `range`, and sets `margins[r]` to the margin that row
  // r had before its update. Aggregated rows need settings that support them.
  // If it throws, the model must be discarded. `times` is indexed like `rows`,
  // and may be shorter; only a half-life in seconds needs it.
  void Learn(const Row* rows, const SlotRows& features, RowRange range,
             Margin* margins, std::span<const Timestamp> times = {});

  // Adds the fields of these rows to the model's factors, as Learn would, so
  // that the rows can be scored first.
  PlacedRows AddFields(const SlotRows& features, RowRange range);

  // Stores the rows whose updates are still delayed in `model.pending`, so that
  // they can be saved or applied.
  void ExportPending();

  // Returns how many rows were learned by several threads in lock step.
  uint64_t rows_in_step() const { return rows_in_step_; }

 private:
  struct Job {
    const Row* rows;
    const SlotRows& features;
    RowRange range;
    Margin* margins;
  };
  // One thread's scratch space, aligned to avoid false sharing.
  struct alignas(128) ThreadBuffers {
    SlotRows selected;
    Buffer<float> scratch;
    FactorPass::Scratch factor_scratch;
  };

  // Returns how many of the next rows are learned before a delay takes effect.
  uint64_t ExactRowsLeft() const;
  // Learns rows between which their times call for no forgetting.
  void LearnStretch(const Job& job);
  // Learns rows that are not aggregated, on as many threads as are worth using.
  void LearnExactly(const Job& job);
  // Learns on `threads` threads in lock step. Returns the seconds for which the
  // calling thread waited for the others.
  double LearnInStep(const Job& job, int threads);
  void LearnWithDelay(const Job& job);
  // Returns nullopt if the model has no factors. Row 0 of the pass is row
  // `first_row` of the job's features.
  std::optional<FactorPass> MakeFactorPass(const Job& job,
                                           FactorPass::Share share,
                                           size_t first_row);
  // Returns the job's features that fall in shard `part` of `parts`, with the
  // rows renumbered from 0.
  const SlotRows& SelectShard(const Job& job, int part, int parts);

  Model& model_;
  ThreadPool* pool_ = nullptr;
  std::deque<ThreadBuffers> buffers_;
  FieldPlaces places_;
  FirstFailure failure_;

  StepPolicy policy_;
  LockStep step_;
  Stopwatch clock_;
  uint64_t rows_in_step_ = 0;

  std::unique_ptr<MarginExchange> exchange_;
  std::deque<ShardLearner> shards_;  // Empty without a delay.
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_LEARN_LEARNER_H_
