// A search along ladders of values: from the best so far, it tries a step up
// and down on each.

#ifndef FTRL_TRAINER_TUNE_CLIMB_H_
#define FTRL_TRAINER_TUNE_CLIMB_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/tune/trials.h"

namespace ftrl {

struct Ladder {
  double (*get)(const LearningSettings&);
  void (*set)(LearningSettings&, double);
  std::vector<double> values;  // Rising. If there is one, the setting is fixed.
};

// Each has the values that the user has given, if any.
Ladder PenaltyLadder(const TuneRequest& request);  // Of L1.
std::vector<Ladder> RateLadders(const TuneRequest& request);
std::vector<Ladder> FactorLadders(const TuneRequest& request);

// With the nearest values of the ladders.
LearningSettings OnLadders(const std::vector<Ladder>& ladders,
                           LearningSettings settings);

class Climb {
 public:
  // `base` gives all that the ladders do not. `trials` must outlive it.
  Climb(Trials& trials, Recipe base, std::vector<Ladder> ladders,
        std::optional<uint64_t> most_nonzero)
      : trials_(trials),
        base_(std::move(base)),
        ladders_(std::move(ladders)),
        most_nonzero_(most_nonzero) {}

  // Call it first.
  absl::Status Start(const std::vector<LearningSettings>& starts);
  // Returns whether another step is worth taking.
  absl::StatusOr<bool> Step();

  // The smallest of those in a near-tie with the best.
  const TrialResult& Pick() const;

 private:
  using Rungs = std::vector<size_t>;  // One for each ladder.

  absl::Status Visit(const std::vector<Rungs>& points);
  // Lower is better. Being too large counts first, and factors must earn their
  // cost.
  std::pair<uint64_t, double> Rank(const TrialResult& result) const;
  const std::pair<const Rungs, TrialResult>& Leader() const;

  Trials& trials_;
  const Recipe base_;
  const std::vector<Ladder> ladders_;
  const std::optional<uint64_t> most_nonzero_;
  std::map<Rungs, TrialResult> tried_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_CLIMB_H_
