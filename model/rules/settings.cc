#include "model/rules/settings.h"

#include <set>

#include "absl/strings/str_join.h"
#include "google/protobuf/text_format.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/rules/rule_table.h"

namespace ftrl {
namespace {

absl::Status CheckRange(const char* flag, double value, double min,
                        double max) {
  if (value >= min && value <= max) return absl::OkStatus();
  return UsageError(flag, " must be from ", min, " to ", max, ", not ", value);
}

std::string AlgorithmFlag(const LearningSettings& settings) {
  return "--algorithm " +
         AsFlagWord(LearningSettings::Algorithm_Name(settings.algorithm()));
}

std::string RateFlag(const LearningSettings& settings) {
  return "--rate " + AsFlagWord(LearningSettings::Rate_Name(settings.rate()));
}

// Returns the flags that make the rule penalize every weight on every row, or
// "" if it does not.
std::string PerRowPenaltyFlags(const LearningSettings& settings) {
  const LearningSettings merged = MergeSettings({}, settings);
  if (!RuleOf(merged).charges_each_row || merged.l1() + merged.l2() == 0)
    return "";
  return AlgorithmFlag(merged) + " with --l1 or --l2";
}

absl::Status CheckFactors(const LearningSettings& settings) {
  FTRL_RETURN_IF_ERROR(CheckRange("--factors", settings.factors(), 0, 256));
  FTRL_RETURN_IF_ERROR(
      CheckRange("--factor-bits", settings.factor_bits(), 1, 30));
  FTRL_RETURN_IF_ERROR(
      CheckRange("--factor-rate", settings.factor_rate(), 1e-6, 10));
  FTRL_RETURN_IF_ERROR(
      CheckRange("--factor-rank", settings.factor_rank(), 1, kMaxFactorFields));
  if (settings.factors() % 8 != 0)
    return UsageError("--factors must be a multiple of 8, not ",
                      settings.factors());
  const std::string obstacle = ObstacleToFactors(settings);
  if (settings.factors() == 0 || obstacle.empty()) return absl::OkStatus();
  return UsageError("--factors cannot be used with ", obstacle);
}

absl::Status CheckInitialBias(const LearningSettings& settings) {
  if (settings.initial_bias() == 0) return absl::OkStatus();
  if (settings.algorithm() != LearningSettings::FTRL_PROXIMAL)
    return UsageError("--initial-bias cannot be used with ",
                      AlgorithmFlag(settings));
  if (settings.rate() != LearningSettings::PER_COORDINATE)
    return UsageError("--initial-bias cannot be used with ",
                      RateFlag(settings));
  return CheckRange("--initial-bias", settings.initial_bias(), -30, 30);
}

absl::Status CheckHalfLife(const LearningSettings& settings) {
  if (settings.half_life() == 0 && settings.half_life_seconds() == 0)
    return absl::OkStatus();
  if (RuleOf(settings).stores_weights)
    return UsageError("--half-life cannot be used with ",
                      AlgorithmFlag(settings));
  if (settings.rate() != LearningSettings::PER_COORDINATE)
    return UsageError("--half-life cannot be used with ", RateFlag(settings));
  FTRL_RETURN_IF_ERROR(
      CheckRange("--half-life in seconds",
                 static_cast<double>(settings.half_life_seconds()), 0, 1e10));
  return CheckRange("--half-life", static_cast<double>(settings.half_life()), 0,
                    kMaxHalfLife);
}

void MergeFactorSettings(const LearningSettings& changes,
                         LearningSettings& merged) {
  if (merged.factors() == 0) {
    merged.clear_factors();
    merged.clear_factor_bits();
    merged.clear_factor_rate();
    merged.clear_factor_rank();
    merged.clear_factor_fields();
    return;
  }
  merged.set_factor_bits(merged.factor_bits());
  merged.set_factor_rate(merged.factor_rate());
  merged.set_factor_rank(merged.factor_rank());
  if (changes.factor_fields().empty()) return;
  std::set<std::string> globs;
  for (const std::string& glob : changes.factor_fields())
    globs.emplace(Trim(glob));
  merged.mutable_factor_fields()->Assign(globs.begin(), globs.end());
}

std::string SettingText(const LearningSettings& settings,
                        const google::protobuf::FieldDescriptor& field) {
  if (field.is_repeated()) {
    return settings.factor_fields().empty()
               ? "the default"
               : Quoted(absl::StrJoin(settings.factor_fields(), ","));
  }
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(settings, &field, -1,
                                                        &text);
  return AsFlagWord(text);
}

}  // namespace

std::string ObstacleToFactors(const LearningSettings& settings) {
  if (settings.delay() > 0) return "--delay or ftrl-mpi";
  if (settings.has_max_weight()) return "--max-weight";
  return IsDefaultRule(settings) ? "" : "another --algorithm or --rate";
}

absl::Status CheckSettings(const LearningSettings& settings) {
  FTRL_RETURN_IF_ERROR(CheckFactors(settings));
  FTRL_RETURN_IF_ERROR(CheckHalfLife(settings));
  FTRL_RETURN_IF_ERROR(CheckInitialBias(settings));
  FTRL_RETURN_IF_ERROR(CheckRange("--alpha", settings.alpha(), 1e-12, 1e6));
  FTRL_RETURN_IF_ERROR(CheckRange("--beta", settings.beta(), 0, 1e12));
  FTRL_RETURN_IF_ERROR(CheckRange("--l1", settings.l1(), 0, 1e12));
  FTRL_RETURN_IF_ERROR(CheckRange("--l2", settings.l2(), 0, 1e12));
  FTRL_RETURN_IF_ERROR(CheckRange("--bits", settings.bits(), 1, 40));
  FTRL_RETURN_IF_ERROR(CheckRange("--passes", settings.passes(), 1, 1e6));
  FTRL_RETURN_IF_ERROR(CheckRange("--delay", settings.delay(), 0, 65536));
  FTRL_RETURN_IF_ERROR(CheckRange(
      "--sample-negatives", settings.sample_negatives(), kMinSamplingRate, 1));
  if (settings.has_max_weight()) {
    FTRL_RETURN_IF_ERROR(
        CheckRange("--max-weight", settings.max_weight(), 1e-12, 1e12));
  }
  if (settings.delay() == 0) return absl::OkStatus();
  if (RateOf(settings).needs_whole_row) {
    return UsageError(RateFlag(settings),
                      " cannot be used with --delay: each step needs the "
                      "gradient of the whole row");
  }
  if (const std::string flags = PerRowPenaltyFlags(settings); !flags.empty()) {
    return UsageError(flags,
                      " cannot be used with --delay: the penalty applies to "
                      "every weight on every row");
  }
  return absl::OkStatus();
}

absl::Status CheckFitsAggregatedRows(const LearningSettings& s) {
  const std::string flags = s.delay() > 0              ? "--delay"
                            : s.factors() > 0          ? "--factors"
                            : s.sample_negatives() < 1 ? "--sample-negatives"
                            : !RateOf(s).takes_aggregated_rows
                                ? "a --rate other than per-coordinate"
                                : PerRowPenaltyFlags(s);
  if (flags.empty()) return absl::OkStatus();
  return UsageError(flags,
                    " cannot be used with --impressions, since an aggregated "
                    "row is learned in several steps");
}

void WarnIfBetaIsUnused(const LearningSettings& settings, Observer& observer) {
  if (RateOf(settings).uses_beta) return;
  observer.Warn(absl::StrCat("--beta does nothing here: ", RateFlag(settings),
                             " uses --alpha alone"));
}

void WarnOfUnusedFactorFlags(const LearningSettings& given,
                             const LearningSettings& settings,
                             Observer& observer) {
  const LearningSettings defaults;
  const char* const flag =
      given.factor_bits() != defaults.factor_bits()   ? "--factor-bits"
      : given.factor_rate() != defaults.factor_rate() ? "--factor-rate"
      : given.factor_rank() != defaults.factor_rank() ? "--factor-rank"
      : !given.factor_fields().empty()                ? "--factor-fields"
                                                      : nullptr;
  if (flag != nullptr && settings.factors() == 0)
    observer.Warn(
        absl::StrCat(flag, " does nothing here: there is no --factors"));
}

LearningSettings MergeSettings(const LearningSettings& base,
                               const LearningSettings& changes) {
  LearningSettings merged = base;
  merged.MergeFrom(changes);
  if (RuleOf(merged).charges_each_row) {
    if (!merged.has_l1()) merged.set_l1(0);
    if (!merged.has_l2()) merged.set_l2(0);
  }
  if (merged.algorithm() == LearningSettings::FTRL_PROXIMAL)
    merged.clear_algorithm();
  if (merged.rate() == LearningSettings::PER_COORDINATE) merged.clear_rate();
  if (merged.sample_negatives() == 1) merged.clear_sample_negatives();
  if (merged.half_life() == 0) merged.clear_half_life();
  if (changes.half_life_seconds() > 0 && changes.half_life() == 0) {
    merged.clear_half_life();
  } else if (changes.has_half_life()) {
    merged.clear_half_life_seconds();
  }
  if (merged.initial_bias() == 0) merged.clear_initial_bias();
  MergeFactorSettings(changes, merged);
  // Store the defaults explicitly.
  merged.set_alpha(merged.alpha());
  // Adding 0 turns -0 into 0.
  merged.set_beta(merged.beta() + 0.0);
  merged.set_l1(merged.l1() + 0.0);
  merged.set_l2(merged.l2() + 0.0);
  merged.set_bits(merged.bits());
  merged.set_passes(merged.passes());
  merged.set_delay(merged.delay());
  merged.set_seed(merged.seed());
  return merged;
}

LearningSettings SettingsToContinue(const LearningSettings& stored,
                                    LearningSettings changes) {
  changes.clear_initial_bias();
  return MergeSettings(stored, changes);
}

LearningSettings WithoutPenalties(LearningSettings settings) {
  settings.set_l1(0);
  settings.set_l2(0);
  return settings;
}

std::vector<std::string> SettingChanges(const LearningSettings& from,
                                        const LearningSettings& to) {
  std::vector<std::string> changes;
  const google::protobuf::Descriptor& fields = *LearningSettings::descriptor();
  for (int i = 0; i < fields.field_count(); ++i) {
    const std::string before = SettingText(from, *fields.field(i));
    const std::string after = SettingText(to, *fields.field(i));
    if (before == after) continue;
    changes.push_back(absl::StrCat("--", AsFlagWord(fields.field(i)->name()),
                                   " from ", before, " to ", after));
  }
  return changes;
}

}  // namespace ftrl
