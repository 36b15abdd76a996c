#include "trainer/learn/step_policy.h"

#include <algorithm>

namespace ftrl {
namespace {

constexpr size_t kLeastFeaturesPerThread = 48;
// Fewer would not repay the call to the helpers.
constexpr size_t kLeastFeaturesPerCall = 4096;
constexpr double kMostSaved = 0.01;
constexpr double kMostLost = 0.002;
constexpr double kLongestRest = 2;

}  // namespace

int StepPolicy::Threads(size_t rows, size_t features, double now) const {
  if (now < rest_ends_) return 1;
  if (insists_) return most_;
  if (!alone_ || features < kLeastFeaturesPerCall) return 1;
  return static_cast<int>(
      std::clamp<size_t>(features / rows / kLeastFeaturesPerThread, 1, most_));
}

void StepPolicy::Record(const Outcome& outcome, double now) {
  const auto features = static_cast<double>(outcome.features);
  if (outcome.threads == 1) {
    if (outcome.features < kLeastFeaturesPerCall) return;
    const double cost = outcome.seconds / features;
    // One batch that lost its core must not make one thread look slow.
    alone_ =
        alone_ ? *alone_ + (std::min(cost, 2 * *alone_) - *alone_) / 8 : cost;
    return;
  }
  saved_ += insists_ ? outcome.seconds / 4 - outcome.seconds_stalled
                     : alone_.value_or(0) * features - outcome.seconds;
  if (saved_ > kMostSaved) {
    saved_ = kMostSaved;
    rest_ = kShortestRest;
  } else if (saved_ < -kMostLost) {
    saved_ = 0;
    rest_ends_ = now + rest_;
    rest_ = std::min(2 * rest_, kLongestRest);
  }
}

}  // namespace ftrl
