#include "model/learning/forgetting.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "model/learning/fade_slots.h"
#include "model/learning/kernels.h"

namespace ftrl {
namespace {

// A vector whose sum of squares has fallen below this is cleared.
constexpr float kMinVectorSquares = 1e-12F;

// Returns the threshold for FadeSlots. Unless beta + alpha l2 is below 0.001, a
// slot under it has a weight of less than a thousandth of alpha.
float ClearingThreshold(const LearningSettings& settings) {
  return static_cast<float>(std::clamp(
      1e-3 * (settings.beta() + settings.alpha() * settings.l2()), 1e-6, 1e-3));
}

// Decays the bias's n, and finds a z that gives exactly the same weight. For
// some n there is no such z, so it also tries nearby values of n.
void FadeBias(Model& model) {
  constexpr int kMaxTries = 64;
  const FtrlSlot old = model.bias;
  if (old.n < kMinFaded) return;
  const float weight = BiasWeight(model, model.rows_learned);
  const double beta = model.settings.beta();
  for (int k = 0; k < kMaxTries; ++k) {
    const float n =
        old.n * kFadeOfSquares * (1 + static_cast<float>(k) * 0x1p-18F);
    const auto z = static_cast<float>(old.z * (std::sqrt(double{n}) + beta) /
                                      (std::sqrt(double{old.n}) + beta));
    for (const float candidate :
         {z, std::nextafter(z, HUGE_VALF), std::nextafter(z, -HUGE_VALF)}) {
      model.bias = {candidate, n};
      if (BiasWeight(model, model.rows_learned) == weight) return;
    }
  }
  model.bias = old;
}

void FadeFactors(FactorBlock& block) {
  for (size_t slot = 0; slot < block.size(); ++slot) {
    float& squares = block.squares()[slot];
    if (squares == 0) continue;
    squares *= kFadeOfSquares;
    if (squares >= kMinVectorSquares) continue;
    squares = 0;
    block.vectors()[slot] = {};
  }
  for (FieldLines& lines : block.fields.squares) {
    for (Line* line : {&lines.a, &lines.b}) {
      for (float& squares : line->lanes)
        squares = squares < kMinFaded ? 0 : squares * kFadeOfSquares;
    }
  }
}

}  // namespace

TimedForgetting FollowTimes(const LearningSettings& settings,
                            std::span<const Timestamp> times, RowRange range,
                            ForgettingClock& clock) {
  constexpr uint32_t kRowsToAgree = 100;
  // After 32 half-lives, nothing is left to forget.
  constexpr int64_t kMaxPeriods = 256;
  const auto period =
      static_cast<int64_t>(settings.half_life_seconds()) * kMicrosPerSecond / 8;
  if (period == 0) return {range.end};
  const int64_t now = FloorDivide(clock.time(), period);
  for (size_t r = range.begin; r < std::min(range.end, times.size()); ++r) {
    if (!times[r].known()) continue;
    const int64_t time = times[r].micros();
    if (clock.has_time() && FloorDivide(time, period) <= now) {
      clock.clear_later_rows();
      clock.clear_earliest_later();
      continue;
    }
    if (clock.later_rows() == 0 || time < clock.earliest_later())
      clock.set_earliest_later(time);
    clock.set_later_rows(clock.later_rows() + 1);
    if (clock.later_rows() < kRowsToAgree) continue;
    const int64_t later = clock.earliest_later();
    const int64_t periods =
        clock.has_time() ? FloorDivide(later, period) - now : 0;
    clock.Clear();
    clock.set_time(later);
    return {r + 1, static_cast<int>(std::min(periods, kMaxPeriods)), true};
  }
  return {range.end};
}

void Forget(Model& model) {
  FadeSlots({model.slots(), model.table.size()},
            ClearingThreshold(model.settings));
  FadeBias(model);
  for (FactorBlock& block : model.factors.blocks) FadeFactors(block);
}

}  // namespace ftrl
