#include "model/settings.h"

#include "google/protobuf/text_format.h"
#include "io/limits.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {
namespace {

absl::Status CheckRange(const char* flag, double value, double least,
                        double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return UsageError(flag, " must be from ", least, " to ", most, ", not ",
                    value);
}

}  // namespace

absl::Status CheckSettings(const LearningSettings& settings) {
  FTRL_RETURN_IF_ERROR(CheckRange("--alpha", settings.alpha(), 1e-12, 1e6));
  FTRL_RETURN_IF_ERROR(CheckRange("--beta", settings.beta(), 0, 1e12));
  FTRL_RETURN_IF_ERROR(CheckRange("--l1", settings.l1(), 0, 1e12));
  FTRL_RETURN_IF_ERROR(CheckRange("--l2", settings.l2(), 0, 1e12));
  FTRL_RETURN_IF_ERROR(CheckRange("--bits", settings.bits(), 1, 40));
  FTRL_RETURN_IF_ERROR(CheckRange("--passes", settings.passes(), 1, 1e6));
  FTRL_RETURN_IF_ERROR(CheckRange("--delay", settings.delay(), 0, 65536));
  FTRL_RETURN_IF_ERROR(CheckRange("--sample-negatives",
                                  settings.sample_negatives(),
                                  kLeastSamplingRate, 1));
  if (settings.has_max_weight()) {
    FTRL_RETURN_IF_ERROR(
        CheckRange("--max-weight", settings.max_weight(), 1e-12, 1e12));
  }
  if (settings.delay() == 0) return absl::OkStatus();
  if (settings.rate() == LearningSettings::GLOBAL) {
    return UsageError(
        "--rate global cannot work with --delay: each step needs the gradient "
        "of the whole row");
  }
  const LearningSettings merged = MergeSettings({}, settings);
  if (merged.algorithm() == LearningSettings::OGD &&
      merged.l1() + merged.l2() > 0) {
    return UsageError(
        "--algorithm ogd with --l1 or --l2 cannot work with --delay: it "
        "charges every weight on every row");
  }
  return absl::OkStatus();
}

absl::Status CheckFitsAggregatedRows(const LearningSettings& s) {
  const char* const flag =
      s.delay() > 0              ? "--delay"
      : s.sample_negatives() < 1 ? "--sample-negatives"
      : s.rate() != LearningSettings::PER_COORDINATE
          ? "a --rate other than per-coordinate"
      : s.algorithm() == LearningSettings::OGD && s.l1() + s.l2() > 0
          ? "--algorithm ogd with --l1 or --l2"
          : nullptr;
  if (flag == nullptr) return absl::OkStatus();
  return UsageError(flag,
                    " cannot work with --impressions, since an aggregated row "
                    "is learned in several steps");
}

LearningSettings MergeSettings(const LearningSettings& base,
                               const LearningSettings& changes) {
  LearningSettings merged = base;
  merged.MergeFrom(changes);
  if (merged.algorithm() == LearningSettings::OGD) {
    if (!merged.has_l1()) merged.set_l1(0);
    if (!merged.has_l2()) merged.set_l2(0);
  }
  if (merged.algorithm() == LearningSettings::FTRL_PROXIMAL)
    merged.clear_algorithm();
  if (merged.rate() == LearningSettings::PER_COORDINATE) merged.clear_rate();
  if (merged.sample_negatives() == 1) merged.clear_sample_negatives();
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

LearningSettings WithoutPenalties(LearningSettings settings) {
  settings.set_l1(0);
  settings.set_l2(0);
  return settings;
}

std::vector<std::string> SettingChanges(const LearningSettings& from,
                                        const LearningSettings& to) {
  using google::protobuf::TextFormat;
  std::vector<std::string> changes;
  const google::protobuf::Descriptor& fields = *LearningSettings::descriptor();
  for (int i = 0; i < fields.field_count(); ++i) {
    std::string before;
    std::string after;
    TextFormat::PrintFieldValueToString(from, fields.field(i), -1, &before);
    TextFormat::PrintFieldValueToString(to, fields.field(i), -1, &after);
    if (before == after) continue;
    changes.push_back(AsFlagWord(absl::StrCat(
        "--", fields.field(i)->name(), " from ", before, " to ", after)));
  }
  return changes;
}

}  // namespace ftrl
