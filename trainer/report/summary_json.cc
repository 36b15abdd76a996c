#include "trainer/report/summary_json.h"

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <functional>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/dialects.h"
#include "io/schema/history_spec.h"
#include "io/schema/roles.h"
#include "model/learning/model.h"
#include "model/margin.h"
#include "trainer/metrics/ranking.h"

namespace ftrl {
namespace {

// Builds a JSON object member by member. Keys are not escaped.
class Json {
 public:
  // An empty std::optional becomes null.
  Json& Set(absl::string_view key, const auto& value) {
    return SetText(key, TextOf(value));
  }
  Json& SetIf(bool condition, absl::string_view key, const auto& value) {
    return condition ? Set(key, value) : *this;
  }
  // SetIfAny omits the key if there is no value, and SetList omits it if there
  // are no items.
  template <typename T>
  Json& SetIfAny(absl::string_view key, const std::optional<T>& value) {
    return SetIf(value.has_value(), key, value);
  }
  template <typename Convert = std::identity>
  Json& SetList(absl::string_view key, const auto& items,
                const Convert& convert = {}) {
    std::string list;
    for (const auto& item : items)
      absl::StrAppend(&list, list.empty() ? "[" : ",", TextOf(convert(item)));
    return list.empty() ? *this : SetText(key, list + "]");
  }
  Json& SetQuality(const Quality& quality) {
    return Set("log_loss", quality.log_loss)
        .Set("auc", quality.auc)
        .Set("normalized_entropy", quality.normalized_entropy)
        .Set("calibration", quality.calibration);
  }

  std::string text() const { return "{" + members_ + "}"; }

 private:
  static std::string TextOf(const Json& object) { return object.text(); }
  static std::string TextOf(absl::string_view text) { return JsonString(text); }
  static std::string TextOf(std::integral auto number) {
    if constexpr (std::same_as<decltype(number), bool>)
      return number ? "true" : "false";
    return std::to_string(number);
  }
  static std::string TextOf(std::floating_point auto given) {
    const double number = given;
    if (std::isnan(number)) return R"("NaN")";
    if (std::isinf(number))
      return number > 0 ? R"("Infinity")" : R"("-Infinity")";
    // A whole number gets no exponent, so that readers can take it as an
    // integer.
    if (number == std::round(number) && std::abs(number) < 1e15)
      return std::to_string(std::llrint(number));
    std::array<char, 32> digits;
    return {digits.data(),
            std::to_chars(digits.begin(), digits.end(), number).ptr};
  }
  template <typename T>
  static std::string TextOf(const std::optional<T>& value) {
    return value ? TextOf(*value) : "null";
  }

  Json& SetText(absl::string_view key, absl::string_view text) {
    absl::StrAppend(&members_, members_.empty() ? "\"" : ",\"", key,
                    "\":", text);
    return *this;
  }

  std::string members_;
};

Json QualityJson(const Quality& quality) { return Json().SetQuality(quality); }

// Returns a metric's key, such as "group_auc".
std::string KeyOf(Metric::Name metric) {
  return absl::AsciiStrToLower(Metric::Name_Name(metric));
}

void AddTuning(const Tuning& tuning, Json& json) {
  const bool has_half_lives = TriesHalfLives(tuning);
  json.SetList("candidates", tuning.candidates, [&](const Candidate& one) {
    return Json()
        .Set("alpha", one.settings.alpha())
        .Set("beta", one.settings.beta())
        .Set("l1", one.settings.l1())
        .Set("l2", one.settings.l2())
        .Set("log_loss", one.quality.log_loss)
        .Set("auc", one.quality.auc)
        .Set("nonzero_weights", one.nonzero_weights)
        .Set("hedge_weight", one.hedge_weight)
        .Set("frontier", one.on_frontier)
        .Set("chosen", one.chosen)
        .SetIf(NeedsGroups(tuning.metric), KeyOf(tuning.metric),
               AsLoss(tuning.metric, one.loss.value_or(0)))
        .SetIf(has_half_lives, "half_life", one.settings.half_life());
  });
  json.Set("mixture_log_loss", tuning.mixture_log_loss)
      .Set("hedge_eta", tuning.hedge_eta);
}

Json SearchJson(const Search& search) {
  return Json()
      .Set("rows", search.rows)
      .Set("trials", search.trials)
      .Set("seconds", search.seconds)
      .SetIf(search.trials > 0, "first_" + KeyOf(search.metric),
             AsLoss(search.metric, search.first_loss))
      .SetList("choices", search.choices, [&](const Choice& choice) {
        return Json()
            .Set("step", choice.step)
            .SetList("flags", choice.flags)
            .Set("reason", choice.reason)
            .Set(KeyOf(search.metric), AsLoss(search.metric, choice.loss))
            .Set("gain", choice.gain)
            .Set("kept", choice.kept);
      });
}

// `has_value` is false for the slice that merges all other values.
Json SliceJson(const Slice& slice, bool has_value) {
  Json json;
  json.SetIf(has_value, "value", slice.value)
      .Set("rows", slice.rows)
      .Set("positives", slice.positives)
      .Set("click_rate", slice.click_rate)
      .SetQuality(slice.quality)
      .SetIf(has_value, "partial", slice.partial);
  if (slice.baseline)
    json.Set("baseline", QualityJson(*slice.baseline))
        .Set("log_loss_difference", slice.LossDifference());
  return json;
}

Json& SetMeans(const Grouping& grouping, Json& json) {
  return json.Set("group_auc", grouping.auc)
      .Set("group_ndcg", grouping.ndcg)
      .Set("group_mrr", grouping.mrr);
}

void SetDifference(Metric::Name metric, const Difference& difference,
                   Json& json) {
  const std::string key = KeyOf(metric) + "_difference";
  json.Set(key, difference.mean)
      .Set(key + "_low", difference.low)
      .Set(key + "_high", difference.high);
}

void AddEvaluation(const Summary& summary, Json& json) {
  json.SetList("slices", summary.slicings, [](const Slicing& slicing) {
    Json entry;
    entry.Set("column", slicing.column)
        .SetList("values", slicing.slices,
                 [](const Slice& slice) { return SliceJson(slice, true); });
    if (slicing.others) entry.Set("others", SliceJson(*slicing.others, false));
    return entry;
  });
  if (const auto& grouping = summary.grouping)
    SetMeans(*grouping, json)
        .Set("groups", grouping->groups)
        .Set("scored_groups", grouping->scored_groups)
        .Set("clicked_groups", grouping->clicked_groups)
        .Set("at", grouping->at);
  if (const auto& comparison = summary.comparison) {
    Json baseline = QualityJson(comparison->baseline);
    if (comparison->grouping) SetMeans(*comparison->grouping, baseline);
    json.Set("baseline", baseline);
    SetDifference(Metric::LOG_LOSS, comparison->log_loss, json);
    if (comparison->metric != Metric::LOG_LOSS)
      SetDifference(comparison->metric, comparison->of_metric, json);
  }
  if (const auto& objections = summary.objections)
    json.Set("gate_passed", objections->empty())
        .SetList("objections", *objections);
}

void AddDrift(const Drift& drift, Json& json) {
  const bool has_days = drift.reference_days > 0;
  json.SetList("columns", drift.columns, [&](const ColumnDrift& one) {
    return Json()
        .Set("column", one.column)
        .Set("drifted", one.drifted())
        .SetIf(has_days, "severity", one.severity)
        .SetIf(one.drifted(), "reason", one.reason)
        .Set("empty", one.today.empty)
        .Set("reference_empty", one.reference.empty)
        .Set("values", one.today.values)
        .SetIf(has_days, "reference_values", one.reference.values)
        .Set("unknown", one.today.unknown)
        .SetIf(has_days, "reference_unknown", one.reference.unknown)
        .SetIf(has_days, "new_values", one.new_values)
        .SetIf(has_days, "shift", one.shift)
        .SetIf(has_days, "margin_shift", one.margin_shift);
  });
  json.Set("reference_days", drift.reference_days)
      .Set("reference_rows", drift.reference_rows)
      .Set("mean_prediction", drift.mean_prediction)
      .Set("reference_mean_prediction", drift.reference_mean_prediction);
}

void AddCalibration(const Calibration& map, Json& json) {
  std::vector<Json> points(map.margins_size());
  for (int k = 0; k < map.margins_size(); ++k)
    points[k]
        .Set("margin", LogOdds(map.margins(k)))
        .Set("calibrated", LogOdds(map.calibrated(k)));
  json.SetList("calibration_map", points);
}

Json SettingsJson(const LearningSettings& s) {
  Json json;
  json.Set("algorithm",
           AsFlagWord(LearningSettings::Algorithm_Name(s.algorithm())))
      .Set("rate", AsFlagWord(LearningSettings::Rate_Name(s.rate())))
      .Set("alpha", s.alpha())
      .Set("beta", s.beta())
      .Set("l1", s.l1())
      .Set("l2", s.l2())
      .Set("max_weight",
           s.has_max_weight() ? std::optional(s.max_weight()) : std::nullopt)
      .Set("bits", s.bits())
      .Set("passes", s.passes())
      .Set("delay", s.delay())
      // The seed is a string, since many JSON readers round 64-bit numbers.
      .Set("seed", std::to_string(s.seed()))
      .Set("sample_negatives", s.sample_negatives());
  if (s.has_factors())
    json.Set("factors", s.factors())
        .Set("factor_bits", s.factor_bits())
        .Set("factor_rate", s.factor_rate())
        .Set("factor_rank", s.factor_rank())
        .SetList("factor_fields", s.factor_fields());
  return json.SetIf(s.has_half_life(), "half_life", s.half_life())
      .SetIf(s.has_half_life_seconds(), "half_life",
             DurationText(s.half_life_seconds()))
      .SetIf(s.has_initial_bias(), "initial_bias", s.initial_bias());
}

Json SchemaJson(const Schema& schema) {
  std::vector<Column> other_keys(schema.role_globs().begin(),
                                 schema.role_globs().end());
  if (schema.open()) {
    other_keys.emplace_back().set_name("*");
    other_keys.back().set_role(Column::CATEGORY);
  }
  std::vector<std::string> read_with;
  for (const auto& [flag, value] : SpellingFlags(schema.dialect())) {
    read_with.push_back(flag);
    if (!value.empty()) read_with.push_back(value);
  }
  const auto column_json = [](const Column& column) {
    return Json()
        .Set("name", column.name())
        .Set("role", RoleName(column.role()))
        .SetIf(column.lenient(), "lenient", true);
  };
  return Json()
      .Set("format", FormatName(schema.dialect().format()))
      .SetList("columns", schema.columns(), column_json)
      .SetList("ignored_fields", schema.ignored_fields())
      .SetList(
          "crosses", schema.crosses(),
          [](const Cross& cross) { return absl::StrJoin(cross.fields(), ":"); })
      .SetList("history", schema.history().keys(), NameOfKey)
      .SetIf(schema.has_history(), "history_step",
             DurationText(schema.history().step_seconds()))
      .SetIf(schema.has_history(), "history_bits", schema.history().bits())
      .SetList("ignored_history", schema.history().ignored_fields())
      .SetIf(schema.has_classes(), "classes", schema.classes())
      .SetList("other_keys", other_keys, column_json)
      .SetList("read_with", read_with)
      .SetIf(schema.needs_base_margins(), "needs_base_margins", true);
}

void AddInspection(const Inspection& inspection, Json& json) {
  const ExportHeader& model = inspection.model;
  json.Set("kind", inspection.is_export ? "export" : "model")
      .Set("settings", SettingsJson(model.settings()))
      .Set("schema", SchemaJson(model.schema()))
      .Set("rows_learned", model.rows_learned())
      .Set("bias", model.bias())
      .Set("touched_slots", model.footer().touched_slots())
      .Set("table_use", inspection.table_use)
      .Set("estimated_features", inspection.estimated_features)
      .Set("estimated_collisions", inspection.estimated_collisions);
  json.SetList("weights", inspection.weights, [](const NamedWeight& named) {
    return Json()
        .SetList("names", named.names)
        .SetIf(named.more_names, "more_names", true)
        .Set("weight", named.weight)
        .Set("slot", named.slot)
        .Set("rows", named.rows);
  });
  json.SetList("fields", inspection.fields, [](const FieldImportance& field) {
    return Json()
        .Set("field", field.field)
        .Set("importance", field.importance)
        .Set("rows", field.rows);
  });
  json.SetList("pairs", inspection.pairs, [](const PairImportance& pair) {
    return Json()
        .SetList("fields", pair.fields)
        .Set("weight", pair.weight)
        .SetIfAny("importance", pair.importance)
        .SetIf(pair.importance.has_value(), "rows", pair.rows);
  });
  if (const std::vector<MinuteRows> minutes = DecodeMinutes(model.minutes());
      !minutes.empty())
    json.Set("first_learned", MinuteText(minutes[0].minute))
        .Set("last_learned", MinuteText(minutes.back().minute));
}

}  // namespace

std::string SummaryJson(const Summary& summary) {
  Json json;
  json.SetIf(summary.reads_rows, "rows", summary.rows)
      .SetIfAny("impressions", summary.impressions)
      .SetIfAny("positives", summary.positives)
      .SetIfAny("skipped_rows", summary.skipped_rows);
  if (summary.quality) json.SetQuality(*summary.quality);
  json.SetIfAny("nonzero_weights", summary.nonzero_weights);
  if (summary.fingerprint)
    json.Set("fingerprint", absl::StrFormat("%016x", *summary.fingerprint));
  json.Set("seconds", summary.seconds)
      .SetIf(summary.reads_rows, "rows_per_second", summary.RowsPerSecond())
      .SetIf(!summary.limited_by.empty(), "limited_by", summary.limited_by)
      .SetIfAny("factor_vectors", summary.factor_vectors);
  if (const auto& validation = summary.validation)
    json.SetList("validation", validation->passes, QualityJson)
        .Set("best_pass", validation->best_pass);
  if (summary.tuning) AddTuning(*summary.tuning, json);
  if (summary.search) json.Set("search", SearchJson(*summary.search));
  json.SetList("chosen_flags", summary.chosen_flags);
  AddEvaluation(summary, json);
  if (summary.inspection) AddInspection(*summary.inspection, json);
  if (summary.calibration_map) AddCalibration(*summary.calibration_map, json);
  if (summary.uncalibrated)
    json.Set("uncalibrated", QualityJson(*summary.uncalibrated));
  if (summary.drift) AddDrift(*summary.drift, json);
  if (const auto& following = summary.following)
    json.Set("learned_files", following->learned_files)
        .Set("skipped_files", following->skipped_files)
        .Set("publications", following->publications);
  return json.text() + "\n";
}

std::string PublicationJson(const Publication& publication) {
  const bool is_published = publication.objection.empty();
  return Json()
             .Set("published", is_published)
             .Set("path", publication.path)
             .Set("rows", publication.rows)
             .Set("log_loss", publication.latest.log_loss)
             .Set("normalized_entropy", publication.latest.normalized_entropy)
             .Set("calibration", publication.latest.calibration)
             .Set("lag_seconds", publication.lag_seconds)
             .Set("waiting_files", publication.waiting_files)
             .Set("fingerprint",
                  absl::StrFormat("%016x", publication.fingerprint))
             .SetIf(!is_published, "objection", publication.objection)
             .text() +
         "\n";
}

}  // namespace ftrl
