// A search along ladders of values: from the best so far, it tries a step up
// and down on each.

#ifndef FTRL_TRAINER_TUNE_COORDINATE_SEARCH_H_
#define FTRL_TRAINER_TUNE_COORDINATE_SEARCH_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/tune/trials.h"

namespace ftrl {

struct SearchAxis {
  double (*get)(const LearningSettings&);
  void (*set)(LearningSettings&, double);
  std::vector<double> values;  // Rising. If there is one, the setting is fixed.
};

// Each has the values that the user has given, if any.
SearchAxis L1Axis(const TuneRequest& request);  // Of L1.
std::vector<SearchAxis> RateAxes(const TuneRequest& request);
std::vector<SearchAxis> FactorAxes(const TuneRequest& request);

// With the nearest values of the ladders.
LearningSettings SnapToAxes(const std::vector<SearchAxis>& axes,
                            LearningSettings settings);

class CoordinateSearch {
 public:
  // `base` gives all that the ladders do not. `trials` must outlive it.
  CoordinateSearch(Trials& trials, TrainConfig base,
                   std::vector<SearchAxis> axes,
                   std::optional<uint64_t> max_nonzero)
      : trials_(trials),
        base_(std::move(base)),
        axes_(std::move(axes)),
        max_nonzero_(max_nonzero) {}

  // Call it first.
  absl::Status Start(const std::vector<LearningSettings>& starts);
  // Returns whether another step is worth taking.
  absl::StatusOr<bool> Step();

  // The smallest of those in a near-tie with the best.
  const TrialResult& Pick() const;

 private:
  using Point = std::vector<size_t>;  // One for each ladder.

  absl::Status Visit(const std::vector<Point>& points);
  // Lower is better. Being too large counts first, and factors must earn their
  // cost.
  std::pair<uint64_t, double> Rank(const TrialResult& result) const;
  const std::pair<const Point, TrialResult>& Best() const;

  Trials& trials_;
  const TrainConfig base_;
  const std::vector<SearchAxis> axes_;
  const std::optional<uint64_t> max_nonzero_;
  std::map<Point, TrialResult> tried_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_COORDINATE_SEARCH_H_
