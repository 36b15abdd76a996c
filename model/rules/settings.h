// The limits of the learning settings, and how two sets of them differ.

#ifndef FTRL_MODEL_RULES_SETTINGS_H_
#define FTRL_MODEL_RULES_SETTINGS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/observer.h"
#include "model/model.pb.h"

namespace ftrl {

inline constexpr double kMaxHalfLife = 1e15;

// Errors name the flag.
absl::Status CheckSettings(const LearningSettings& settings);
absl::Status CheckFitsAggregatedRows(const LearningSettings& settings);

// The flag that keeps factors from working; empty if there is none.
std::string ObstacleToFactors(const LearningSettings& settings);

// `given` are those of `settings` that the user has just set.
void WarnOfUnusedFactorFlags(const LearningSettings& given,
                             const LearningSettings& settings,
                             Observer& observer);

// For a run that was given `--beta`.
void WarnIfBetaIsUnused(const LearningSettings& settings, Observer& observer);

// `base` with the set fields of `changes` on top, in the one form that a model
// stores: giving a default explicitly changes no byte.
LearningSettings MergeSettings(const LearningSettings& base,
                               const LearningSettings& changes);

// The bias has no L1 or L2.
LearningSettings WithoutPenalties(LearningSettings settings);

// Whether the SIMD kernels apply.
inline bool IsDefaultRule(const LearningSettings& settings) {
  return settings.algorithm() == LearningSettings::FTRL_PROXIMAL &&
         settings.rate() == LearningSettings::PER_COORDINATE &&
         !settings.has_max_weight();
}

// For each difference, "--alpha from 0.1 to 0.2".
std::vector<std::string> SettingChanges(const LearningSettings& from,
                                        const LearningSettings& to);

}  // namespace ftrl

#endif  // FTRL_MODEL_RULES_SETTINGS_H_
