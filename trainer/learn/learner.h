// Learns rows in order, exactly or under the model's delay, with the table
// split among threads where that pays. The model is the same for any number of
// them, and however the rows are split between calls.

#ifndef FTRL_TRAINER_LEARN_LEARNER_H_
#define FTRL_TRAINER_LEARN_LEARNER_H_

#include <deque>
#include <memory>
#include <optional>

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
  // If not set, `count` is only the most; it then takes the helpers that are
  // free. A delay always insists.
  bool is_required = false;
};

// One thread at a time. Between calls, no other thread touches the model.
class Learner {
 public:
  // `model` must outlive the learner. If `team` is set, the model is this
  // rank's
  // share of the table, and must have a delay.
  explicit Learner(Model& model, LearnerThreads threads = {},
                   Team* team = nullptr);

  // With several threads, call it once before Learn. `pool` must last until the
  // last Learn. It fails if a delay's shards outnumber the threads.
  absl::Status UseThreadPool(ThreadPool& pool);

  // Sets `margins` to those that scored the rows of `range`. Aggregated rows
  // need settings that fit them. After an exception, the model is worthless.
  void Learn(const Row* rows, const SlotRows& features, RowRange range,
             Margin* margins);

  // Gives the model the fields of these rows, as Learn would, so that it can
  // score them.
  PlacedRows AddFields(const SlotRows& features, RowRange range);

  // Brings the model's pending rows up to date, for saving or applying them.
  void ExportPending();

  // How many rows several threads have learned in lock step.
  uint64_t rows_in_step() const { return rows_in_step_; }

 private:
  struct Job {
    const Row* rows;
    const SlotRows& features;
    RowRange range;
    Margin* margins;
  };
  // What one thread works in.
  struct alignas(128) ThreadBuffers {
    SlotRows selected;
    Buffer<float> scratch;
    Buffer<float> factor_scratch;
  };

  // Returns how many of the next rows are learned before a delay takes effect.
  uint64_t ExactRowsLeft() const;
  // Learns rows that are not aggregated, on as many threads as are worth using.
  void LearnExactly(const Job& job);
  // Returns the seconds for which the calling thread waited for the others.
  double LearnInStep(const Job& job, int threads);
  void LearnWithDelay(const Job& job);
  // Returns nothing without factors. Row 0 of the pass is `first_row` of the
  // job.
  std::optional<FactorPass> MakeFactorPass(const Job& job,
                                           FactorPass::Share share,
                                           size_t first_row);
  // The job's features in range `part` of `parts` of the table, from row 0.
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
