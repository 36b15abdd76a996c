#include "model/learning/scalar_kernels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "io/base/portable_math.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"

namespace ftrl::scalar {
namespace {

constexpr size_t kPrefetchDistance = 96;

float ValueAt(const SlotRows& rows, size_t i) {
  return rows.values.empty() ? 1 : rows.values[i];
}

// Returns the squared norm of a row's values, including a 1 for the bias.
double SquaredNorm(const SlotRows& rows, size_t r) {
  if (rows.values.empty()) return rows.offsets[r + 1] - rows.offsets[r] + 1;
  return 1 + OrderFreeSum(rows.offsets[r], rows.offsets[r + 1], [&](size_t i) {
           return double{rows.values[i]} * rows.values[i];
         });
}

// A local copy of the model's bias. The model stores only the first eight bytes
// of its slot, since it has no penalties and so needs no penalty clock.
template <typename Rule>
class Bias {
 public:
  explicit Bias(const Model& model)
      : rule_(WithoutPenalties(model.settings)),
        slot_{model.bias.z, model.bias.n} {}

  float Weight(const RunningTotals& totals) const {
    return static_cast<float>(rule_.Weight(slot_, totals));
  }
  void Update(const Step& step) { rule_.Update(slot_, step); }
  FtrlSlot slot() const { return LoadBytes<FtrlSlot>(&slot_); }

 private:
  Rule rule_;
  typename Rule::Slot slot_;
};

// Returns the sum of a row's terms, and writes its weights to `weights`.
template <typename Rule>
MarginSum SumRow(const Rule& rule, const Model& model,
                 const RunningTotals& totals, const SlotRows& rows, size_t r,
                 float* weights) {
  const auto* const table = model.table.slots<typename Rule::Slot>();
  MarginSum sum = 0;
  for (size_t i = rows.offsets[r]; i < rows.offsets[r + 1]; ++i) {
    __builtin_prefetch(table + rows.slots[i + kPrefetchDistance]);
    const auto weight =
        static_cast<float>(rule.Weight(table[rows.slots[i]], totals));
    *weights++ = weight;
    sum += ToTerm(weight * ValueAt(rows, i));
  }
  return sum;
}

// Updates a row's slots. `step` is the update of the bias, whose gradient is
// the residual; each feature scales it by its value.
template <typename Rule>
void UpdateRow(const Rule& rule, const SlotRows& rows, size_t r,
               const float* weights, Step step, Model& model) {
  auto* const table = model.table.slots<typename Rule::Slot>();
  const double residual = step.gradient;
  const double squares = step.squared_gradients;
  for (size_t i = rows.offsets[r]; i < rows.offsets[r + 1]; ++i) {
    const double value = ValueAt(rows, i);
    step.weight = *weights++;
    step.gradient = residual * value;
    step.squared_gradients = squares * (value * value);
    rule.Update(table[rows.slots[i]], step);
  }
}

RunningTotals TotalsAt(const Model& model, uint64_t rows) {
  return {rows, model.squared_gradients, model.penalty_clock};
}

// Returns the sum of eta_i |x_i|, or of eta_i x_i^2 if `squared`, over a row's
// features and the bias.
template <typename Rule>
double SumOfRates(const Rule& rule, const Model& model, const SlotRows& rows,
                  size_t r, bool squared) {
  const auto* const table = model.table.slots<typename Rule::Slot>();
  const RunningTotals totals = TotalsAt(model, model.rows_learned);
  return rule.Rate(model.bias.n, totals) +
         OrderFreeSum(rows.offsets[r], rows.offsets[r + 1], [&](size_t i) {
           const double size = std::abs(ValueAt(rows, i));
           return size == 0 ? 0
                            : rule.Rate(table[rows.slots[i]].n, totals) *
                                  (squared ? size * size : size);
         });
}

}  // namespace

void LearnRows(const Row* rows, const SlotRows& features, RowRange range,
               Model& model, Margin* margins, Buffer<float>& scratch) {
  const uint64_t seed = MixBits(model.settings.seed());
  RunningTotals totals = TotalsAt(model, model.rows_learned);
  WithRule(model.settings, [&]<typename Rule>(const Rule& rule) {
    Bias<Rule> bias(model);
    for (size_t r = range.begin; r < range.end; ++r) {
      float* const weights =
          scratch.Room(features.offsets[r + 1] - features.offsets[r]);
      const float bias_weight = bias.Weight(totals);
      margins[r] = MarginOf(SumRow(rule, model, totals, features, r, weights),
                            OffsetOf(bias_weight, rows[r].base_margin));
      const double residual =
          Residual(margins[r], rows[r].label, rows[r].weight);
      const RunningTotals after =
          rule.Advance(totals, residual * residual * SquaredNorm(features, r));
      if (residual != 0) {
        const Step step = {
            bias_weight, residual, totals, after, {totals.rows, seed}};
        UpdateRow(rule, features, r, weights, step, model);
        bias.Update(step);
      }
      totals = after;
    }
    model.bias = bias.slot();
  });
  model.rows_learned = totals.rows;
  model.squared_gradients = totals.squared_gradients;
  model.penalty_clock = totals.penalty_clock;
}

// Let y be the row's click rate, c its importance, p the predicted probability,
// and x_i and eta_i the value and the learning rate of feature i. A step that
// learns s of the impressions has the gradient g_i, and adds to the sum of
// squared gradients n_i:
//
//   g_i = s c (p - y) x_i
//   n_i += s c^2 (y (1 - p)^2 + (1 - y) p^2) x_i^2
//
// It moves the margin by at most s c |p - y| sum_i eta_i x_i^2, and s is chosen
// to keep that small.
Margin LearnAggregatedRow(const Row& row, const SlotRows& features, size_t r,
                          Model& model, Buffer<float>& scratch) {
  constexpr double kMaxMove = 0.5;
  // Each step covers at least this fraction of the impressions learned so far,
  // which bounds the number of steps.
  constexpr double kMinGrowth = 1.0 / 1024;
  const RunningTotals totals = TotalsAt(model, model.rows_learned);
  const double y = row.label;
  const double c = row.weight;
  float* const weights =
      scratch.Room(features.offsets[r + 1] - features.offsets[r]);
  uint64_t seed = MixBits(model.settings.seed());
  std::optional<Margin> first;
  WithRule(model.settings, [&]<typename Rule>(const Rule& rule) {
    Bias<Rule> bias(model);
    for (double remaining = row.impressions; !first || remaining > 0;
         seed = MixBits(seed)) {
      const float bias_weight = bias.Weight(totals);
      const Margin margin =
          MarginOf(SumRow(rule, model, totals, features, r, weights),
                   OffsetOf(bias_weight, row.base_margin));
      first = first.value_or(margin);
      if (remaining * c == 0) return;
      const double p = Probability(margin);
      const double q = Probability(-margin);
      const double error = (1 - y) * p - y * q;
      // The second bound keeps a step from overshooting the row's own optimum.
      const double safe = std::min(kMaxMove / std::abs(error),
                                   1 / std::max(p * q, y * (1 - y))) /
                          (c * SumOfRates(rule, model, features, r, true));
      const double s = std::min(
          remaining,
          std::max({safe, 1.0, (row.impressions - remaining) * kMinGrowth}));
      const Step step = {bias_weight,
                         s * c * error,
                         totals,
                         totals,
                         {totals.rows, seed},
                         s * c * c * (y * q * q + (1 - y) * p * p)};
      UpdateRow(rule, features, r, weights, step, model);
      bias.Update(step);
      model.bias = bias.slot();
      remaining -= s;
    }
  });
  ++model.rows_learned;
  return *first;
}

double Uncertainty(const Model& model, const SlotRows& features, size_t r) {
  return WithRule(model.settings, [&](const auto& rule) {
    return SumOfRates(rule, model, features, r, false);
  });
}

void SumRows(const Model& model, uint64_t rows_applied,
             const SlotRows& features, RowRange range, MarginSum* sums,
             Buffer<float>& weights) {
  const size_t first = features.offsets[range.begin];
  weights.Resize(features.offsets[range.end] - first);
  WithRule(model.settings, [&](const auto& rule) {
    for (size_t r = range.begin; r < range.end; ++r) {
      *sums++ = SumRow(rule, model, TotalsAt(model, rows_applied), features, r,
                       &weights[features.offsets[r] - first]);
    }
  });
}

float BiasWeight(const Model& model, uint64_t rows_applied) {
  return WithRule(model.settings, [&]<typename Rule>(const Rule&) {
    return Bias<Rule>(model).Weight(TotalsAt(model, rows_applied));
  });
}

// With the settings that allow a delay, the row count is the only running total
// that matters.
void UpdateRows(const ScoredRows& rows, bool with_bias, Model& model) {
  const uint64_t seed = MixBits(model.settings.seed());
  WithRule(model.settings, [&]<typename Rule>(const Rule& rule) {
    std::optional<Bias<Rule>> bias;
    if (with_bias) bias.emplace(model);
    for (size_t r = 0; r < rows.residuals.size(); ++r) {
      if (rows.residuals[r] == 0) continue;
      const RunningTotals before = TotalsAt(model, rows.first_row + r);
      const RunningTotals after = TotalsAt(model, before.rows + 1);
      const Step step = {rows.bias_weight,
                         rows.residuals[r],
                         before,
                         after,
                         {before.rows, seed}};
      UpdateRow(rule, rows.features, r, &rows.weights[rows.features.offsets[r]],
                step, model);
      if (bias) bias->Update(step);
    }
    if (bias) model.bias = bias->slot();
  });
}

float SlotWeight(const Model& model, uint64_t slot) {
  return WithRule(model.settings, [&]<typename Rule>(const Rule& rule) {
    return static_cast<float>(
        rule.Weight(model.table.slots<typename Rule::Slot>()[slot],
                    TotalsAt(model, model.rows_learned)));
  });
}

void KeepWeightsUnder(const LearningSettings& next, Model& model) {
  LearningSettings new_rate = next;
  new_rate.set_l1(model.settings.l1());
  new_rate.set_l2(model.settings.l2());
  const RunningTotals totals = TotalsAt(model, model.rows_learned);
  WithRule(model.settings, [&]<typename Rule>(const Rule& old) {
    using Slot = typename Rule::Slot;
    const Rule rule(new_rate);
    Slot* const table = model.table.slots<Slot>();
    const Slot untouched;
    for (uint64_t i = 0; i < model.table.size(); ++i) {
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): as files do.
      if (std::memcmp(&table[i], &untouched, sizeof(Slot)) != 0)
        rule.Migrate(table[i], old, totals);
    }

    Slot bias = {model.bias.z, model.bias.n};
    Rule(WithoutPenalties(next))
        .Migrate(bias, Rule(WithoutPenalties(model.settings)), totals);
    model.bias = LoadBytes<FtrlSlot>(&bias);
  });
  model.penalty_clock = 0;
}

}  // namespace ftrl::scalar
