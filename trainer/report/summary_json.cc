#include "trainer/report/summary_json.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/util/json_util.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/dialects.h"
#include "io/schema/roles.h"
#include "model/learning/model.h"
#include "model/margin.h"
#include "trainer/summary.pb.h"

namespace ftrl {
namespace {

double Real(uint64_t count) { return static_cast<double>(count); }

void SetMetric(google::protobuf::Value* to, std::optional<double> value) {
  value ? to->set_number_value(*value)
        : to->set_null_value(google::protobuf::NULL_VALUE);
}

void SetQuality(const Quality& quality, auto& report) {
  SetMetric(report.mutable_log_loss(), quality.log_loss);
  SetMetric(report.mutable_auc(), quality.auc);
  SetMetric(report.mutable_normalized_entropy(), quality.normalized_entropy);
  SetMetric(report.mutable_calibration(), quality.calibration);
}

void SetTuning(const Tuning& tuning, Report& report) {
  const bool has_half_lives = TriesHalfLives(tuning);
  for (const Candidate& one : tuning.candidates) {
    CandidateReport& entry = *report.add_candidates();
    entry.set_alpha(one.settings.alpha());
    entry.set_beta(one.settings.beta());
    entry.set_l1(one.settings.l1());
    entry.set_l2(one.settings.l2());
    if (has_half_lives) entry.set_half_life(Real(one.settings.half_life()));
    SetMetric(entry.mutable_log_loss(), one.quality.log_loss);
    SetMetric(entry.mutable_auc(), one.quality.auc);
    entry.set_nonzero_weights(Real(one.nonzero_weights));
    entry.set_hedge_weight(one.hedge_weight);
    entry.set_frontier(one.on_frontier);
    entry.set_chosen(one.chosen);
  }
  SetMetric(report.mutable_mixture_log_loss(), tuning.mixture_log_loss);
  report.set_hedge_eta(tuning.hedge_eta);
}

void SetSearch(const Search& search, SearchReport& report) {
  report.set_rows(Real(search.rows));
  report.set_trials(Real(search.trials));
  report.set_seconds(search.seconds);
  if (search.trials > 0) report.set_first_log_loss(search.first_log_loss);
  for (const Choice& choice : search.choices) {
    ChoiceReport& entry = *report.add_choices();
    entry.set_step(choice.step);
    entry.mutable_flags()->Add(choice.flags.begin(), choice.flags.end());
    entry.set_reason(choice.reason);
    entry.set_log_loss(choice.log_loss);
    entry.set_gain(choice.gain);
    entry.set_kept(choice.kept);
  }
}

void SetSlice(const Slice& slice, MetricsReport& report) {
  report.set_rows(Real(slice.rows));
  report.set_positives(Real(slice.positives));
  SetMetric(report.mutable_click_rate(), slice.click_rate);
  SetQuality(slice.quality, report);
  if (!slice.baseline) return;
  SetQuality(*slice.baseline, *report.mutable_baseline());
  SetMetric(report.mutable_log_loss_difference(), slice.Difference());
}

void SetEvaluation(const Summary& summary, Report& report) {
  for (const Slicing& slicing : summary.slicings) {
    SlicingReport& entry = *report.add_slices();
    entry.set_column(slicing.column);
    for (const Slice& slice : slicing.slices) {
      MetricsReport& value = *entry.add_values();
      value.set_value(slice.value);
      value.set_partial(slice.partial);
      SetSlice(slice, value);
    }
    if (slicing.others) SetSlice(*slicing.others, *entry.mutable_others());
  }
  if (const auto& grouping = summary.grouping) {
    SetMetric(report.mutable_group_auc(), grouping->auc);
    report.set_groups(Real(grouping->groups));
    report.set_scored_groups(Real(grouping->scored_groups));
  }
  if (const auto& comparison = summary.comparison) {
    SetQuality(comparison->baseline, *report.mutable_baseline());
    SetMetric(report.mutable_log_loss_difference(), comparison->difference);
    SetMetric(report.mutable_log_loss_difference_low(), comparison->low);
    SetMetric(report.mutable_log_loss_difference_high(), comparison->high);
  }
  if (const auto& objections = summary.objections) {
    report.set_gate_passed(objections->empty());
    report.mutable_objections()->Add(objections->begin(), objections->end());
  }
}

void SetDrift(const Drift& drift, Report& report) {
  for (const ColumnDrift& one : drift.columns) {
    ColumnReport& entry = *report.add_columns();
    entry.set_column(one.column);
    entry.set_drifted(one.drifted());
    entry.set_severity(one.severity);
    if (one.drifted()) entry.set_reason(one.reason);
    entry.set_empty(one.today.empty);
    entry.set_reference_empty(one.reference.empty);
    entry.set_values(one.today.values);
    entry.set_reference_values(one.reference.values);
    entry.set_unknown(one.today.unknown);
    entry.set_reference_unknown(one.reference.unknown);
    entry.set_new_values(one.new_values);
    entry.set_shift(one.shift);
    entry.set_margin_shift(one.margin_shift);
  }
  report.set_reference_days(Real(drift.reference_days));
  report.set_reference_rows(Real(drift.reference_rows));
  report.set_mean_prediction(drift.mean_prediction);
  report.set_reference_mean_prediction(drift.reference_mean_prediction);
}

void SetCalibration(const Calibration& map, Report& report) {
  for (int k = 0; k < map.margins_size(); ++k) {
    CalibrationPoint& point = *report.add_calibration_map();
    point.set_margin(LogOdds(map.margins(k)));
    point.set_calibrated(LogOdds(map.calibrated(k)));
  }
}

void SetSettings(const LearningSettings& s, SettingsReport& report) {
  report.set_algorithm(
      AsFlagWord(LearningSettings::Algorithm_Name(s.algorithm())));
  report.set_rate(AsFlagWord(LearningSettings::Rate_Name(s.rate())));
  report.set_alpha(s.alpha());
  report.set_beta(s.beta());
  report.set_l1(s.l1());
  report.set_l2(s.l2());
  SetMetric(report.mutable_max_weight(),
            s.has_max_weight() ? std::optional(s.max_weight()) : std::nullopt);
  report.set_bits(s.bits());
  report.set_passes(s.passes());
  report.set_delay(s.delay());
  report.set_seed(s.seed());
  report.set_sample_negatives(s.sample_negatives());
  if (s.has_half_life()) report.set_half_life(Real(s.half_life()));
  if (!s.has_factors()) return;
  report.set_factors(s.factors());
  report.set_factor_bits(s.factor_bits());
  report.set_factor_rate(s.factor_rate());
  *report.mutable_factor_fields() = s.factor_fields();
}

void SetSchema(const Schema& schema, SchemaReport& report) {
  report.set_format(FormatName(schema.dialect().format()));
  const auto set = [](SchemaReport::Column* entry, const std::string& name,
                      Column::Role role) {
    entry->set_name(name);
    entry->set_role(std::string(RoleName(role)));
  };
  for (const Column& column : schema.columns())
    set(report.add_columns(), column.name(), column.role());
  for (const Column& glob : schema.role_globs())
    set(report.add_other_keys(), glob.name(), glob.role());
  if (schema.open()) set(report.add_other_keys(), "*", Column::CATEGORY);
  for (const auto& [flag, value] : SpellingFlags(schema.dialect())) {
    report.add_read_with(flag);
    if (!value.empty()) report.add_read_with(value);
  }
  if (schema.has_classes()) report.set_classes(schema.classes());
  if (schema.needs_base_margins()) report.set_needs_base_margins(true);
  *report.mutable_ignored_fields() = schema.ignored_fields();
  for (const Cross& cross : schema.crosses())
    report.add_crosses(absl::StrJoin(cross.fields(), ":"));
}

void SetInspection(const Inspection& inspection, Report& report) {
  const ExportHeader& model = inspection.model;
  report.set_kind(inspection.is_export ? "export" : "model");
  SetSettings(model.settings(), *report.mutable_settings());
  SetSchema(model.schema(), *report.mutable_schema());
  report.set_rows_learned(Real(model.rows_learned()));
  if (const std::vector<MinuteRows> minutes = ListOf(model.minutes());
      !minutes.empty()) {
    report.set_first_learned(MinuteText(minutes[0].minute));
    report.set_last_learned(MinuteText(minutes.back().minute));
  }
  report.set_bias(model.bias());
  report.set_touched_slots(Real(model.footer().touched_slots()));
  report.set_table_use(inspection.table_use);
  SetMetric(report.mutable_estimated_features(), inspection.estimated_features);
  SetMetric(report.mutable_estimated_collisions(),
            inspection.estimated_collisions);
  for (const NamedWeight& named : inspection.weights) {
    WeightReport& entry = *report.add_weights();
    entry.mutable_names()->Add(named.names.begin(), named.names.end());
    if (named.more_names) entry.set_more_names(true);
    entry.set_weight(named.weight);
    entry.set_slot(Real(named.slot));
    entry.set_rows(Real(named.rows));
  }
  for (const FieldImportance& field : inspection.fields) {
    FieldReport& entry = *report.add_fields();
    entry.set_field(field.field);
    entry.set_importance(field.importance);
    entry.set_rows(Real(field.rows));
  }
  for (const PairImportance& pair : inspection.pairs) {
    PairReport& entry = *report.add_pairs();
    entry.mutable_fields()->Add(pair.fields.begin(), pair.fields.end());
    entry.set_weight(pair.weight);
    if (!pair.importance) continue;
    entry.set_importance(*pair.importance);
    entry.set_rows(Real(pair.rows));
  }
}

}  // namespace

std::string SummaryJson(const Summary& summary) {
  Report report;
  if (summary.reads_rows) {
    report.set_rows(Real(summary.rows));
    report.set_rows_per_second(summary.RowsPerSecond());
  }
  if (summary.impressions) report.set_impressions(Real(*summary.impressions));
  if (summary.positives) report.set_positives(Real(*summary.positives));
  if (summary.skipped_rows)
    report.set_skipped_rows(Real(*summary.skipped_rows));
  if (summary.quality) SetQuality(*summary.quality, report);
  if (summary.nonzero_weights)
    report.set_nonzero_weights(Real(*summary.nonzero_weights));
  if (summary.factor_vectors)
    report.set_factor_vectors(Real(*summary.factor_vectors));
  if (summary.fingerprint)
    report.set_fingerprint(absl::StrFormat("%016x", *summary.fingerprint));
  report.set_seconds(summary.seconds);
  if (!summary.limited_by.empty()) report.set_limited_by(summary.limited_by);
  if (summary.validation) {
    for (const Quality& pass : summary.validation->passes)
      SetQuality(pass, *report.add_validation());
    report.set_best_pass(Real(summary.validation->best_pass));
  }
  if (summary.tuning) SetTuning(*summary.tuning, report);
  if (summary.search) SetSearch(*summary.search, *report.mutable_search());
  report.mutable_chosen_flags()->Add(summary.chosen_flags.begin(),
                                     summary.chosen_flags.end());
  SetEvaluation(summary, report);
  if (summary.inspection) SetInspection(*summary.inspection, report);
  if (summary.drift) SetDrift(*summary.drift, report);
  if (summary.calibration_map) SetCalibration(*summary.calibration_map, report);
  if (summary.uncalibrated)
    SetQuality(*summary.uncalibrated, *report.mutable_uncalibrated());

  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(report, &json, options);
  return json + "\n";
}

}  // namespace ftrl
