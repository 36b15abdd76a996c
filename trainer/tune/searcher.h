// The search of `tune --auto`. Starting from the user's flags, it chooses
// history keys, roles, rates, crosses, factors, passes and the table size, one
// after another.

#ifndef FTRL_TRAINER_TUNE_SEARCHER_H_
#define FTRL_TRAINER_TUNE_SEARCHER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/defaults/defaults.h"
#include "trainer/run.h"
#include "trainer/tune/coordinate_search.h"
#include "trainer/tune/role_proposals.h"
#include "trainer/tune/sample.h"
#include "trainer/tune/trials.h"

namespace ftrl {

class Searcher {
 public:
  // All the arguments must outlive this object.
  // `request` has the user's flags, and the search starts from `defaults`.
  Searcher(const TuneRequest& request, const Defaults& defaults,
           const Sample& sample, const Environment& environment);

  // Returns the best config. Each choice is reported to the observer and added
  // to `search`. Call it only once.
  absl::StatusOr<TrainConfig> Run(Search& search);

 private:
  // Tries keys and their pairs, if the user gave --history-step and the best
  // config has no keys yet. This step is defined in searcher_history.cc.
  absl::Status ChooseHistory();
  // Returns the trial of the best config with one more key.
  absl::StatusOr<std::optional<TrialResult>> TryKey(const std::string& key);
  absl::Status ChooseRoles();
  absl::Status TryProposal(const RoleProposal& proposal);
  // Repeats the leak test on the columns whose roles the search has changed.
  absl::Status LeaveOutNewLeaks();
  absl::Status ChooseRates();
  // Tunes only the settings that may change under --init.
  absl::Status RetuneBaseModel();
  absl::Status ChooseCrosses();
  absl::Status ChooseFactors();
  // Tries several passes with factors, if the sample is the whole input.
  absl::Status ChoosePasses();
  absl::Status ChooseBits();

  absl::StatusOr<TrialResult> SearchRates(
      const std::vector<LearningSettings>& starts);
  // Runs a trial. Returns nullopt if the rows cannot be read with `config`.
  absl::StatusOr<std::optional<TrialResult>> TryIfPossible(
      const TrainConfig& config, const Trials::Watcher& watcher = nullptr);
  // Returns the best config with 16 factors in place of any crosses that the
  // search chose, or nullopt if factors are ruled out.
  std::optional<TrainConfig> WithFactors() const;
  // Replaces the crosses of `config`, and sizes its table for them unless the
  // user gave --bits.
  TrainConfig WithCrosses(TrainConfig config,
                          const std::vector<std::string>& crosses) const;
  // Returns whether `result` clearly beats the best, within --max-nonzero.
  bool Gains(const TrialResult& result) const;
  // Reports a choice, and makes `result` the best if it is `kept`.
  void Record(const char* step, const std::string& reason,
              const TrialResult& result, bool kept);

  const TuneRequest& request_;
  const Defaults& defaults_;
  const Sample& sample_;
  const StopFlag& stop_;
  Observer& observer_;
  const uint64_t max_nonzero_;  // UINT64_MAX without --max-nonzero.
  Trials trials_;
  TrialResult best_;
  // The crosses of `best_` that the search chose.
  std::vector<std::string> crosses_;
  std::vector<Choice> choices_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_SEARCHER_H_
