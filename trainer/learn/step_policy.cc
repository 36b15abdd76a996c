#include "trainer/learn/step_policy.h"

#include <algorithm>

namespace ftrl {
namespace {

constexpr size_t kMinFeaturesPerThread = 48;
// Roughly what one block of factors adds to the cost of a feature.
constexpr size_t kCostPerFactorBlock = 3;
// With fewer features, waking the helper threads costs more than it saves.
constexpr size_t kMinFeaturesPerCall = 4096;
constexpr double kMaxSecondsSaved = 0.01;
constexpr double kMaxSecondsLost = 0.002;
constexpr double kMaxBackoff = 2;

}  // namespace

int StepPolicy::Threads(Work work, double now) const {
  if (now < backoff_ends_) return 1;
  if (is_required_) return max_threads_;
  if (!serial_cost_ || work.features < kMinFeaturesPerCall) return 1;
  const size_t width = work.features / work.rows;
  // A block of factors cannot be split between threads.
  const size_t for_factors = std::min(
      work.factor_blocks,
      width * work.factor_blocks * kCostPerFactorBlock / kMinFeaturesPerThread);
  return static_cast<int>(std::clamp<size_t>(
      std::max(width / kMinFeaturesPerThread, for_factors), 1, max_threads_));
}

void StepPolicy::Record(const Outcome& outcome, double now) {
  const auto features = static_cast<double>(outcome.features);
  if (outcome.threads == 1) {
    if (outcome.features < kMinFeaturesPerCall) return;
    const double cost = outcome.seconds / features;
    // The cap keeps one descheduled batch from making a single thread look
    // slow.
    serial_cost_ =
        serial_cost_
            ? *serial_cost_ +
                  (std::min(cost, 2 * *serial_cost_) - *serial_cost_) / 8
            : cost;
    return;
  }
  seconds_saved_ += is_required_
                        ? outcome.seconds / 4 - outcome.seconds_stalled
                        : serial_cost_.value_or(0) * features - outcome.seconds;
  if (seconds_saved_ > kMaxSecondsSaved) {
    seconds_saved_ = kMaxSecondsSaved;
    backoff_ = kMinBackoff;
  } else if (seconds_saved_ < -kMaxSecondsLost) {
    seconds_saved_ = 0;
    backoff_ends_ = now + backoff_;
    backoff_ = std::min(2 * backoff_, kMaxBackoff);
  }
}

}  // namespace ftrl
