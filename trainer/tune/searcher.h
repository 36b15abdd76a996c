// The steps of `tune --auto`, from the user's flags to a whole recipe.

#ifndef FTRL_TRAINER_TUNE_SEARCHER_H_
#define FTRL_TRAINER_TUNE_SEARCHER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/run.h"
#include "trainer/tune/coordinate_search.h"
#include "trainer/tune/role_proposals.h"
#include "trainer/tune/sample.h"
#include "trainer/tune/trials.h"

namespace ftrl {

class Searcher {
 public:
  // All must outlive it.
  Searcher(const TuneRequest& request, const Sample& sample,
           const Environment& environment);

  // Call it once. It tells the observer of each choice, and adds it to
  // `search`.
  absl::StatusOr<TrainConfig> Run(Search& search);

 private:
  absl::Status ChooseRoles();
  absl::Status TryProposal(const RoleProposal& proposal);
  absl::Status ChooseRates();
  // All that a model to go on from leaves open.
  absl::Status RetuneBaseModel();
  absl::Status ChooseCrosses();
  absl::Status ChooseFactors();
  // Of factors, where the sample is the whole input.
  absl::Status ChoosePasses();
  absl::Status ChooseBits();

  absl::StatusOr<TrialResult> SearchRates(
      const std::vector<LearningSettings>& starts);
  // Unset if the rows cannot be read so.
  absl::StatusOr<std::optional<TrialResult>> TryIfPossible(
      const TrainConfig& config, const Trials::Watcher& watcher = nullptr);
  // The best so far with 16 factors, in place of its own crosses; unset if
  // factors are ruled out.
  std::optional<TrainConfig> WithFactors() const;
  // In place of those that it has, and with room for them.
  TrainConfig WithCrosses(TrainConfig config,
                          const std::vector<std::string>& crosses) const;
  bool Gains(const TrialResult& result) const;
  void Record(const char* step, const std::string& reason,
              const TrialResult& result, bool kept);

  const TuneRequest& request_;
  const Sample& sample_;
  Observer& observer_;
  const std::optional<uint64_t> max_nonzero_;
  Trials trials_;
  TrialResult best_;
  std::vector<std::string> crosses_;  // Those of `best_` that it has chosen.
  std::vector<Choice> choices_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_SEARCHER_H_
