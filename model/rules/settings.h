// Validates, merges and compares LearningSettings.

#ifndef FTRL_MODEL_RULES_SETTINGS_H_
#define FTRL_MODEL_RULES_SETTINGS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/observer.h"
#include "model/model.pb.h"

namespace ftrl {

inline constexpr double kMaxHalfLife = 1e15;

// Checks that each setting is in range and that the settings work together.
// Errors name the flag.
absl::Status CheckSettings(const LearningSettings& settings);
// Returns an error if the settings cannot be used with --impressions.
absl::Status CheckFitsAggregatedRows(const LearningSettings& settings);

// Returns text that names the flag which rules out factors, or "" if none does.
std::string ObstacleToFactors(const LearningSettings& settings);

// Warns if `given`, the settings that the user specified, has factor flags
// although the merged `settings` have no factors.
void WarnOfUnusedFactorFlags(const LearningSettings& given,
                             const LearningSettings& settings,
                             Observer& observer);

// Warns if the learning rate does not use beta. Call it if --beta was given.
void WarnIfBetaIsUnused(const LearningSettings& settings, Observer& observer);

// Returns `base` overridden by the fields that are set in `changes`. The result
// is in the canonical form that models store, so specifying a default value
// does not change the model file.
LearningSettings MergeSettings(const LearningSettings& base,
                               const LearningSettings& changes);
// Like MergeSettings, for a model that has already started, and so keeps its
// initial bias.
LearningSettings SettingsToContinue(const LearningSettings& stored,
                                    LearningSettings changes);

// Returns `settings` with L1 and L2 set to 0, as the bias uses them.
LearningSettings WithoutPenalties(LearningSettings settings);

// Returns whether the SIMD update in ftrl_proximal-inl.h applies. If not, the
// kernels use a scalar rule from rule_table.h. Aggregated rows always use a
// scalar rule.
inline bool IsDefaultRule(const LearningSettings& settings) {
  return settings.algorithm() == LearningSettings::FTRL_PROXIMAL &&
         settings.rate() == LearningSettings::PER_COORDINATE &&
         !settings.has_max_weight();
}

// Describes each difference, in the form "--alpha from 0.1 to 0.2".
std::vector<std::string> SettingChanges(const LearningSettings& from,
                                        const LearningSettings& to);

}  // namespace ftrl

#endif  // FTRL_MODEL_RULES_SETTINGS_H_
