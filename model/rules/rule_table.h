// The tables of update rules and learning rates. Other code looks up what a
// rule or a rate supports here, instead of testing which one it is.
//
// The rule classes here are scalar. Default runs use the SIMD update in
// ftrl_proximal-inl.h.

#ifndef FTRL_MODEL_RULES_RULE_TABLE_H_
#define FTRL_MODEL_RULES_RULE_TABLE_H_

#include <array>
#include <cstddef>
#include <tuple>

#include "model/model.pb.h"
#include "model/rules/dual_averaging.h"
#include "model/rules/ftrl_proximal.h"
#include "model/rules/gradient_descent.h"

namespace ftrl {

struct RuleInfo {
  LearningSettings::Algorithm algorithm;
  // Whether slots store the weights themselves, so that a new learning rate
  // does not change them.
  bool stores_weights = false;
  // Whether the penalties apply to every weight on every row, through the
  // penalty clock. Such penalties default to 0, and do not work with a delay or
  // with aggregated rows.
  bool charges_each_row = false;
};

template <typename RuleClass>
struct RuleRow : RuleInfo {
  using Rule = RuleClass;
};

inline constexpr std::tuple kRules = {
    RuleRow<FtrlProximalRule>{{.algorithm = LearningSettings::FTRL_PROXIMAL}},
    RuleRow<DualAveragingRule>{{.algorithm = LearningSettings::DUAL_AVERAGING}},
    RuleRow<GradientDescentRule>{{.algorithm = LearningSettings::OGD,
                                  .stores_weights = true,
                                  .charges_each_row = true}},
};

struct RateInfo {
  LearningSettings::Rate rate;
  bool uses_beta = true;
  // Whether an update needs the gradient of the whole row, which is not
  // available under a delay.
  bool needs_whole_row = false;
  bool takes_aggregated_rows = false;
};

inline constexpr std::array kRates = {
    RateInfo{.rate = LearningSettings::PER_COORDINATE,
             .takes_aggregated_rows = true},
    RateInfo{.rate = LearningSettings::GLOBAL, .needs_whole_row = true},
    RateInfo{.rate = LearningSettings::INVERSE_SQRT},
    RateInfo{.rate = LearningSettings::CONSTANT, .uses_beta = false},
};

// Without an entry, a new algorithm or rate would be mistaken for another.
static_assert(std::tuple_size_v<decltype(kRules)> ==
              LearningSettings::Algorithm_ARRAYSIZE);
static_assert(kRates.size() == LearningSettings::Rate_ARRAYSIZE);

// Calls `work` with the entry of kRules that `settings` select.
template <size_t kRow = 0, typename Work>
decltype(auto) WithRuleRow(const LearningSettings& settings, const Work& work) {
  constexpr const auto& kEntry = std::get<kRow>(kRules);
  static_assert(kEntry.algorithm == kRow);
  if constexpr (kRow + 1 < std::tuple_size_v<decltype(kRules)>) {
    if (settings.algorithm() != kEntry.algorithm)
      return WithRuleRow<kRow + 1>(settings, work);
  }
  return work(kEntry);
}

// Constructs the rule that `settings` select, and calls `work` with it.
template <typename Work>
auto WithRule(const LearningSettings& settings, const Work& work) {
  return WithRuleRow(settings, [&]<typename Row>(const Row&) {
    return work(typename Row::Rule(settings));
  });
}

inline RuleInfo RuleOf(const LearningSettings& settings) {
  return WithRuleRow(settings, [](const RuleInfo& info) { return info; });
}

inline const RateInfo& RateOf(const LearningSettings& settings) {
  return kRates[settings.rate()];
}

// Returns the size of a slot in bytes, which is a multiple of 8.
inline size_t SlotBytes(const LearningSettings& settings) {
  return WithRuleRow(settings, []<typename Row>(const Row&) {
    return sizeof(typename Row::Rule::Slot);
  });
}

}  // namespace ftrl

#endif  // FTRL_MODEL_RULES_RULE_TABLE_H_
