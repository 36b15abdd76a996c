// Measures configs on a sample. Each model goes through the sample in ten
// rounds. From the fifth on, it scores the whole round before it learns any of
// it. A progressive loss would instead reward fitting runs of similar rows, and
// a single held-out split would leave few rows to measure on.

#ifndef FTRL_TRAINER_TUNE_TRIALS_H_
#define FTRL_TRAINER_TUNE_TRIALS_H_

#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/defaults/train_config.h"
#include "trainer/run.h"
#include "trainer/tune/race.h"
#include "trainer/tune/sample.h"

namespace ftrl {

// Losses that differ by less than this share are a near-tie.
inline constexpr double kNearTie = 0.0005;

struct TrialResult {
  TrainConfig config;
  // See Objective. It is infinite if the trial was dropped early.
  double loss = HUGE_VAL;
  // The loss on the last two rounds. A config with several passes is scored
  // only on those.
  double late_loss = HUGE_VAL;
  ModelFooter footer = {};
};

class Trials {
 public:
  // The maximum table sizes of a trial, whatever its config says. A base model
  // keeps its own sizes.
  static constexpr uint32_t kMaxBits = 22;
  static constexpr uint32_t kMaxFactorBits = 20;

  // All the arguments must outlive this object.
  Trials(const TuneRequest& request, const Sample& sample,
         const Environment& environment)
      : request_(request), sample_(sample), environment_(environment) {}

  // Receives each scored round, with its features by field, and its margins. It
  // may be called on another thread, but for one round at a time.
  using Watcher = std::function<void(const Round&, const Margin*)>;

  // Tries configs side by side, and returns their results in the same order.
  // They may differ only in their rates, penalties and number of factors. The
  // results do not depend on the number of threads.
  absl::StatusOr<std::vector<TrialResult>> TryAll(
      const std::vector<TrainConfig>& configs);
  absl::StatusOr<TrialResult> Try(const TrainConfig& config,
                                  const Watcher& watcher = nullptr);

  // Returns the number of trials so far.
  uint64_t count() const { return count_; }

 private:
  class Group;

  const TuneRequest& request_;
  const Sample& sample_;
  const Environment& environment_;
  uint64_t count_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_TRIALS_H_
