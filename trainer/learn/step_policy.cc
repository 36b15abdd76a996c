#include "trainer/learn/step_policy.h"

#include <algorithm>

namespace ftrl {
namespace {

constexpr size_t kMinFeaturesPerThread = 48;
// What one block of factors adds to the cost of a feature, roughly.
constexpr size_t kFeaturesPerFactored = 4;
// Fewer would not repay the call to the helpers.
constexpr size_t kMinFeaturesPerCall = 4096;
constexpr double kMaxSaved = 0.01;
constexpr double kMaxLost = 0.002;
constexpr double kLongestRest = 2;

}  // namespace

int StepPolicy::Threads(Work work, double now) const {
  if (now < rest_ends_) return 1;
  if (is_required_) return most_;
  if (!alone_ || work.features < kMinFeaturesPerCall) return 1;
  const size_t width = work.features / work.rows;
  // Threads own whole blocks.
  const size_t for_factors = std::min(
      work.factor_blocks, width * work.factor_blocks * kFeaturesPerFactored /
                              kMinFeaturesPerThread);
  return static_cast<int>(std::clamp<size_t>(
      std::max(width / kMinFeaturesPerThread, for_factors), 1, most_));
}

void StepPolicy::Record(const Outcome& outcome, double now) {
  const auto features = static_cast<double>(outcome.features);
  if (outcome.threads == 1) {
    if (outcome.features < kMinFeaturesPerCall) return;
    const double cost = outcome.seconds / features;
    // One batch that lost its core must not make one thread look slow.
    alone_ =
        alone_ ? *alone_ + (std::min(cost, 2 * *alone_) - *alone_) / 8 : cost;
    return;
  }
  saved_ += is_required_ ? outcome.seconds / 4 - outcome.seconds_stalled
                         : alone_.value_or(0) * features - outcome.seconds;
  if (saved_ > kMaxSaved) {
    saved_ = kMaxSaved;
    rest_ = kShortestRest;
  } else if (saved_ < -kMaxLost) {
    saved_ = 0;
    rest_ends_ = now + rest_;
    rest_ = std::min(2 * rest_, kLongestRest);
  }
}

}  // namespace ftrl
