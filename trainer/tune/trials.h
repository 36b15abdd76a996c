// Tries settings on a sample. Each model goes through it in ten rounds, and
// from the fifth on it scores a round frozen before it learns it. A progressive
// loss would reward chasing neighbouring rows that are alike, and one split at
// the end would leave few rows to judge by.

#ifndef FTRL_TRAINER_TUNE_TRIALS_H_
#define FTRL_TRAINER_TUNE_TRIALS_H_

#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/run.h"
#include "trainer/tune/race.h"
#include "trainer/tune/sample.h"
#include "trainer/tune/train_config.h"

namespace ftrl {

// Losses that differ by less than this share are a near-tie.
inline constexpr double kNearTie = 0.0005;

struct TrialResult {
  TrainConfig config;
  double log_loss = HUGE_VAL;  // Infinite for one that was dropped early.
  // On the last two rounds, which are all that several passes are scored on.
  double late_log_loss = HUGE_VAL;
  ModelFooter footer = {};
};

class Trials {
 public:
  // The most that a search gives its tables, whatever the recipes say.
  static constexpr uint32_t kMaxBits = 22;
  static constexpr uint32_t kMaxFactorBits = 20;

  // All must outlive it.
  Trials(const TuneRequest& request, const Sample& sample,
         const Environment& environment)
      : request_(request), sample_(sample), environment_(environment) {}

  // Sees each scored round, with its features by field, and its margins.
  using Watcher = std::function<void(const Round&, const Margin*)>;

  // The recipes differ only in their rates, penalties and number of factors.
  // The results do not depend on the threads.
  absl::StatusOr<std::vector<TrialResult>> TryAll(
      const std::vector<TrainConfig>& configs);
  absl::StatusOr<TrialResult> Try(const TrainConfig& config,
                                  const Watcher& watcher = nullptr);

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
