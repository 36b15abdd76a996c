// A coordinate search over learning settings. Each setting has an axis of
// values, and each step tries the neighbours of the best point on every axis.

#ifndef FTRL_TRAINER_TUNE_COORDINATE_SEARCH_H_
#define FTRL_TRAINER_TUNE_COORDINATE_SEARCH_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/tune/trials.h"

namespace ftrl {

struct SearchAxis {
  double (*get)(const LearningSettings&);
  void (*set)(LearningSettings&, double);
  // In ascending order. A single value fixes the setting.
  std::vector<double> values;
};

// These return the axes to search. An axis has the values that the user gave
// for it, or else a default range.
SearchAxis L1Axis(const TuneRequest& request);
std::vector<SearchAxis> RateAxes(const TuneRequest& request);
std::vector<SearchAxis> FactorAxes(const TuneRequest& request);

class CoordinateSearch {
 public:
  // `base` gives everything that the axes do not. `trials` must outlive this
  // object.
  CoordinateSearch(Trials& trials, TrainConfig base,
                   std::vector<SearchAxis> axes, uint64_t max_nonzero)
      : trials_(trials),
        base_(std::move(base)),
        axes_(std::move(axes)),
        max_nonzero_(max_nonzero) {}

  // Tries the points nearest to `starts`. Call it before the other methods.
  absl::Status Start(const std::vector<LearningSettings>& starts);
  // Tries the neighbours of the best point, and returns whether they gained
  // enough to be worth another step.
  absl::StatusOr<bool> Step();

  // Returns the best result, or that of a much smaller model in a near-tie with
  // it.
  const TrialResult& Pick() const;

 private:
  using Point = std::vector<size_t>;  // An index into each axis.

  // Runs a trial for each of `points` that has not been tried.
  absl::Status Visit(const std::vector<Point>& points);
  // Returns a sort key, for which lower is better: the number of weights over
  // the limit, and then the loss with a small penalty for factors.
  std::pair<uint64_t, double> Rank(const TrialResult& result) const;
  const std::pair<const Point, TrialResult>& Best() const;

  Trials& trials_;
  const TrainConfig base_;
  const std::vector<SearchAxis> axes_;
  const uint64_t max_nonzero_;
  std::map<Point, TrialResult> tried_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_COORDINATE_SEARCH_H_
