#include "trainer/report/summary_tables.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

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
#include "trainer/metrics/ranking.h"
#include "trainer/report/slice_order.h"

namespace ftrl {
namespace {

std::string MetricText(std::optional<double> value) {
  return value ? absl::StrFormat("%#.5g", *value) : "undefined";
}

std::string JoinNames(const auto& names, absl::string_view separator) {
  return absl::StrJoin(names, separator,
                       [](std::string* out, const std::string& name) {
                         *out += Shortened(name);
                       });
}

std::string FieldText(const std::string& field) {
  return field.empty() ? "(default)" : Shortened(field);
}

void AddModelRows(const Inspection& inspection, Table& table) {
  const ExportHeader& model = inspection.model;
  const Schema& schema = model.schema();
  auto& rows = table.rows;
  rows.push_back({"kind", inspection.is_export ? "export, which can only score"
                                               : "model"});
  rows.push_back({"settings", SettingsText(model.settings())});
  rows.push_back({"format", FormatName(schema.dialect().format())});
  const auto list = [&](absl::string_view name, const auto& items) {
    if (!items.empty())
      rows.push_back({std::string(name), JoinNames(items, ", ")});
  };
  for (int role = 0; role < Column::Role_ARRAYSIZE; ++role) {
    std::vector<std::string> names;
    for (const Column& column : schema.columns()) {
      if (column.role() == role) names.push_back(column.name());
    }
    list(RoleName(static_cast<Column::Role>(role)), names);
  }
  list("ignored", schema.ignored_fields());
  std::vector<std::string> later;
  for (const Column& glob : schema.role_globs())
    later.push_back(
        absl::StrCat(glob.name(), " (", RoleName(glob.role()), ")"));
  if (schema.open()) later.emplace_back("* (category)");
  list("other keys", later);
  std::vector<std::string> reading;
  for (const auto& [flag, value] : SpellingFlags(schema.dialect()))
    reading.push_back(value.empty() ? flag
                                    : absl::StrCat(flag, " ", Quoted(value)));
  list("read with", reading);
  std::vector<std::string> crosses;
  for (const Cross& cross : schema.crosses())
    crosses.push_back(absl::StrJoin(cross.fields(), ":"));
  list("crosses", crosses);
  if (schema.has_history())
    rows.push_back({"history", DescribeHistory(schema.history())});
  list("ignored history", schema.history().ignored_fields());
  if (schema.has_classes())
    rows.push_back({"classes", Shortened(schema.classes())});
  if (schema.needs_base_margins()) rows.push_back({"base margins", "needed"});
  rows.push_back({"rows learned", WithCommas(model.rows_learned())});
  if (const std::vector<MinuteRows> minutes = DecodeMinutes(model.minutes());
      !minutes.empty())
    rows.push_back(
        {"times learned", absl::StrCat(MinuteText(minutes[0].minute), " to ",
                                       MinuteText(minutes.back().minute))});
  rows.push_back({"bias", MetricText(model.bias())});
  rows.push_back(
      {"table use",
       absl::StrFormat("%.3g%%: %s", 100 * inspection.table_use,
                       Counted(model.footer().touched_slots(), "slot"))});
  rows.push_back(
      {"collisions",
       inspection.estimated_collisions
           ? absl::StrCat(
                 "about ",
                 WithCommas(std::llrint(*inspection.estimated_collisions)),
                 " among ",
                 Counted(std::llrint(*inspection.estimated_features),
                         "feature"))
           : "too many to estimate"});
}

void AddGroupRows(const Grouping& grouping, Table& table) {
  const auto over = [&](uint64_t count, const char* which) {
    return absl::StrCat(", over the ", WithCommas(count), " of ",
                        Counted(grouping.groups, "group"), " with ", which);
  };
  table.rows.push_back(
      {"AUC by group", MetricText(grouping.auc) +
                           over(grouping.scored_groups, "both classes")});
  table.rows.push_back(
      {absl::StrCat("nDCG at ", grouping.at),
       MetricText(grouping.ndcg) + over(grouping.clicked_groups, "a click")});
  table.rows.push_back({"mean reciprocal rank", MetricText(grouping.mrr)});
}

void AddBaselineRows(const Comparison& comparison, Table& table) {
  const auto add = [&](const std::string& name, std::optional<double> value) {
    table.rows.push_back({"baseline " + name, MetricText(value)});
  };
  add("log loss", comparison.baseline.log_loss);
  add("AUC", comparison.baseline.auc);
  if (const auto& grouping = comparison.grouping) {
    add("AUC by group", grouping->auc);
    add(absl::StrCat("nDCG at ", grouping->at), grouping->ndcg);
    add("mean reciprocal rank", grouping->mrr);
  }
  const auto add_difference = [&](const std::string& name,
                                  const Difference& of) {
    table.rows.push_back({name + " minus baseline",
                          absl::StrCat(MetricText(of.mean),
                                       " (95% interval: ", MetricText(of.low),
                                       " to ", MetricText(of.high), ")")});
  };
  add_difference("loss", comparison.log_loss);
  if (comparison.metric != Metric::LOG_LOSS)
    add_difference(MetricTitle(comparison.metric), comparison.of_metric);
}

void AddEvaluationRows(const Summary& summary, Table& table) {
  auto& rows = table.rows;
  if (summary.grouping) AddGroupRows(*summary.grouping, table);
  if (summary.comparison) AddBaselineRows(*summary.comparison, table);
  if (const auto& drift = summary.drift) {
    rows.push_back({"reference",
                    absl::StrCat(Counted(drift->reference_rows, "row"), " of ",
                                 drift->reference_days == 0
                                     ? "training"
                                     : Counted(drift->reference_days, "day"))});
    rows.push_back(
        {"mean prediction",
         absl::StrCat(MetricText(drift->mean_prediction), ", against ",
                      MetricText(drift->reference_mean_prediction))});
  }
  if (summary.uncalibrated)
    rows.push_back(
        {"calibration before", MetricText(summary.uncalibrated->calibration)});
  if (const auto& map = summary.calibration_map) {
    // The two pieces that join the fitted range to the ends are not counted.
    rows.push_back(
        {"calibrated by",
         "a piecewise linear map with " +
             Counted(std::max(map->margins_size() - 3, 1), "piece")});
  }
  if (const auto& objections = summary.objections) {
    rows.push_back({std::string(GateName(summary)),
                    objections->empty()
                        ? "passed"
                        : "FAILED: " + absl::StrJoin(*objections, "; ")});
  }
}

void RemoveColumns(int first, int count, Table& table) {
  const auto remove_from = [&](auto& cells) {
    cells.erase(cells.begin() + first, cells.begin() + first + count);
  };
  remove_from(table.alignment);
  remove_from(table.header);
  for (auto& row : table.rows) remove_from(row);
}

Table CandidateTable(const Tuning& tuning) {
  Table table = {"Candidates",
                 "rrrrrrrrrrl",
                 {"alpha", "beta", "l1", "l2", "half-life", "log loss", "AUC",
                  MetricTitle(tuning.metric), "nonzero", "Hedge", ""}};
  for (const Candidate& one : tuning.candidates) {
    const LearningSettings& s = one.settings;
    table.rows.push_back(
        {absl::StrCat(s.alpha()), absl::StrCat(s.beta()), absl::StrCat(s.l1()),
         absl::StrCat(s.l2()),
         s.has_half_life() ? WithCommas(s.half_life()) : "none",
         MetricText(one.quality.log_loss), MetricText(one.quality.auc),
         MetricText(AsLoss(tuning.metric, one.loss.value_or(0))),
         WithCommas(one.nonzero_weights),
         absl::StrFormat("%.3f", one.hedge_weight),
         absl::StrCat(one.on_frontier ? "*" : "",
                      one.chosen ? " chosen" : "")});
  }
  if (!NeedsGroups(tuning.metric)) RemoveColumns(7, 1, table);
  if (!TriesHalfLives(tuning)) RemoveColumns(4, 1, table);
  table.note = absl::StrCat(
      "* No other candidate is both smaller and better. The Hedge column is "
      "each candidate's weight in a mixture of them all, whose log loss is ",
      MetricText(tuning.mixture_log_loss), ".");
  return table;
}

// Shows gains and no losses, since some steps are measured on fewer rows than
// others, and none on the same rows as the totals.
Table ChoiceTable(const Search& search) {
  Table table = {"Choices", "lrll", {"step", "gain", "result", "flags"}};
  for (const Choice& choice : search.choices) {
    table.rows.push_back({choice.step, absl::StrFormat("%+.5f", choice.gain),
                          choice.kept ? "kept" : "rejected",
                          absl::StrCat(Shortened(ShellWords(choice.flags), 120),
                                       " (", choice.reason, ")")});
  }
  table.note = absl::StrFormat(
      "A gain is the improvement in %s on rows that the model had not yet "
      "learned. The search ran %s on %s in %.1f s.",
      MetricTitle(search.metric), Counted(search.trials, "trial"),
      Counted(search.rows, "row"), search.seconds);
  return table;
}

Table PairTable(const Inspection& inspection) {
  Table table = {
      "Strongest pairs", "rrrl", {"importance", "rows", "weight", "pair"}};
  for (const PairImportance& pair : inspection.pairs) {
    table.rows.push_back(
        {MetricText(pair.importance), WithCommas(pair.rows),
         MetricText(pair.weight),
         FieldText(pair.fields[0]) + ":" + FieldText(pair.fields[1])});
  }
  if (inspection.pairs[0].importance) return table;
  RemoveColumns(0, 2, table);
  table.note =
      "A pair's weight multiplies the product of its features' factors. Give "
      "--data to rank the pairs by their contribution to the log-odds.";
  return table;
}

Table PassTable(const Validation& validation) {
  Table table = {
      "Validation", "rrrrl", {"pass", "log loss", "AUC", "calibration", ""}};
  for (const Quality& pass : validation.passes) {
    const size_t number = table.rows.size() + 1;
    table.rows.push_back({absl::StrCat(number), MetricText(pass.log_loss),
                          MetricText(pass.auc), MetricText(pass.calibration),
                          number == validation.best_pass ? "kept" : ""});
  }
  return table;
}

Table SliceTable(const Slicing& slicing) {
  const std::string column = Shortened(slicing.column);
  Table table = {"By " + column,
                 "lrrrrrrr",
                 {column, "rows", "click rate", "log loss", "baseline's",
                  "difference", "AUC", "calibration"}};
  const auto add = [&](const std::string& name, const Slice& slice) {
    const std::optional<double> difference = slice.LossDifference();
    table.rows.push_back(
        {name, absl::StrCat(slice.partial ? "~" : "", WithCommas(slice.rows)),
         MetricText(slice.click_rate), MetricText(slice.quality.log_loss),
         MetricText(slice.baseline.value_or(Quality()).log_loss),
         difference ? absl::StrFormat("%+.5f", *difference) : "undefined",
         MetricText(slice.quality.auc), MetricText(slice.quality.calibration)});
    if (slice.partial)
      table.note =
          "~ The column has too many values to count exactly, so some early "
          "rows with this value may be counted under (others).";
  };
  std::vector<const Slice*> order = InDisplayOrder(slicing);
  std::ranges::stable_sort(order, std::greater(), &Slice::LossDifference);
  for (const Slice* slice : order)
    add(slice->value.empty() ? "(empty)" : Shortened(slice->value), *slice);
  if (slicing.others) add("(others)", *slicing.others);
  if (std::ranges::any_of(slicing.slices, [](const Slice& slice) {
        return slice.baseline.has_value();
      })) {
    table.title += ", those that got worse first";
  } else {
    RemoveColumns(4, 2, table);
  }
  return table;
}

Table DriftTable(const Drift& drift) {
  Table table = {"Columns",
                 "llrrrrrrr",
                 {"column", "", "severity", "empty", "values", "unknown", "new",
                  "shift", "log-odds"}};
  const auto percent = [](double share) {
    return absl::StrFormat("%.1f%%", 100 * share);
  };
  const auto pair = [](const std::string& today, const std::string& reference) {
    return absl::StrCat(today, " (", reference, ")");
  };
  if (drift.reference_days == 0) {
    table = {
        table.title, "llrrr", {"column", "", "empty", "values", "unknown"}};
    for (const ColumnDrift& one : drift.columns)
      table.rows.push_back(
          {FieldText(one.column), one.drifted() ? "DRIFTED" : "",
           pair(percent(one.today.empty), percent(one.reference.empty)),
           WithCommas(std::llrint(one.today.values)),
           percent(one.today.unknown)});
    table.note =
        "The figures in brackets are from training. A cell is unknown if the "
        "model has no weight for its value.";
    return table;
  }
  for (const ColumnDrift& one : drift.columns) {
    table.rows.push_back(
        {FieldText(one.column), one.drifted() ? "DRIFTED" : "",
         absl::StrFormat("%.2f", one.severity),
         pair(percent(one.today.empty), percent(one.reference.empty)),
         pair(WithCommas(std::llrint(one.today.values)),
              WithCommas(std::llrint(one.reference.values))),
         pair(percent(one.today.unknown), percent(one.reference.unknown)),
         percent(one.new_values), percent(one.shift),
         absl::StrFormat("%+.3f", one.margin_shift)});
  }
  table.note =
      "The figures in brackets are from the reference. A column has drifted if "
      "its severity is above 1. A cell is unknown if the model has no weight "
      "for its value, and new if the reference lacks its value.";
  return table;
}

Table WeightTable(const Inspection& inspection) {
  Table table = {"Strongest weights", "rrl", {"weight", "rows", "feature"}};
  for (const NamedWeight& named : inspection.weights) {
    table.rows.push_back(
        {MetricText(named.weight), WithCommas(named.rows),
         JoinNames(named.names, " | ") + (named.more_names ? " | ..." : "")});
  }
  table.note =
      "Features that are joined by | hash to the same slot, and so share one "
      "weight. That may include a feature that was not in the training rows.";
  return table;
}

Table FieldImportanceTable(const Inspection& inspection) {
  Table table = {"Fields", "rrl", {"importance", "rows", "field"}};
  for (const FieldImportance& field : inspection.fields) {
    table.rows.push_back({MetricText(field.importance), WithCommas(field.rows),
                          FieldText(field.field)});
  }
  table.note =
      "Importance is the standard deviation of the field's part of the "
      "log-odds.";
  return table;
}

// Counts UTF-8 code points.
size_t CountCharacters(absl::string_view text) {
  return std::count_if(text.begin(), text.end(),
                       [](char c) { return (c & 0xC0) != 0x80; });
}

std::string TableText(Table table) {
  if (!table.header.empty())
    table.rows.insert(table.rows.begin(), table.header);
  std::vector<size_t> widths(table.alignment.size());
  for (const auto& row : table.rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], CountCharacters(row[i]));
  }
  std::string text;
  for (const auto& row : table.rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const bool ends_line = i + 1 == row.size() && table.alignment[i] == 'l';
      const std::string gap(ends_line ? 0 : widths[i] - CountCharacters(row[i]),
                            ' ');
      absl::StrAppend(
          &line, table.alignment[i] == 'l' ? row[i] + gap : gap + row[i], "  ");
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return absl::StrCat(text, table.note, table.note.empty() ? "" : "\n");
}

}  // namespace

std::string SettingsText(const LearningSettings& s) {
  std::string text = AsFlagWord(absl::StrCat(
      "--algorithm ", LearningSettings::Algorithm_Name(s.algorithm()),
      " --rate ", LearningSettings::Rate_Name(s.rate())));
  absl::StrAppend(&text, " --alpha ", s.alpha(), " --beta ", s.beta(), " --l1 ",
                  s.l1(), " --l2 ", s.l2(), " --bits ", s.bits());
  if (s.has_initial_bias())
    absl::StrAppend(&text, " --initial-bias ", s.initial_bias());
  if (s.has_max_weight())
    absl::StrAppend(&text, " --max-weight ", s.max_weight());
  if (s.passes() != 1) absl::StrAppend(&text, " --passes ", s.passes());
  if (s.delay() != 0) absl::StrAppend(&text, " --delay ", s.delay());
  if (s.seed() != 0) absl::StrAppend(&text, " --seed ", s.seed());
  if (s.has_sample_negatives())
    absl::StrAppend(&text, " --sample-negatives ", s.sample_negatives());
  if (s.has_half_life()) absl::StrAppend(&text, " --half-life ", s.half_life());
  if (s.has_half_life_seconds())
    absl::StrAppend(&text, " --half-life ",
                    DurationText(s.half_life_seconds()));
  if (s.has_factors()) {
    absl::StrAppend(&text, " --factors ", s.factors(), " --factor-bits ",
                    s.factor_bits(), " --factor-rate ", s.factor_rate(),
                    " --factor-rank ", s.factor_rank());
  }
  if (!s.factor_fields().empty())
    absl::StrAppend(&text, " --factor-fields ",
                    JoinNames(s.factor_fields(), ","));
  return text;
}

absl::string_view GateName(const Summary& summary) {
  return summary.drift || summary.following ? "check" : "release gate";
}

Table Totals(const Summary& summary) {
  Table table = {"Totals", "ll"};
  auto& rows = table.rows;
  const auto count = [&](const char* name, std::optional<uint64_t> value) {
    if (value) rows.push_back({name, WithCommas(*value)});
  };
  if (summary.inspection) AddModelRows(*summary.inspection, table);
  if (summary.reads_rows) count("rows", summary.rows);
  count("impressions", summary.impressions);
  count("positives", summary.positives);
  if (summary.skipped_rows > 0) count("skipped rows", summary.skipped_rows);
  if (const auto& quality = summary.quality) {
    rows.push_back({"log loss", MetricText(quality->log_loss)});
    rows.push_back({"AUC", MetricText(quality->auc)});
    rows.push_back(
        {"normalized entropy", MetricText(quality->normalized_entropy)});
    rows.push_back({"calibration", MetricText(quality->calibration)});
  }
  if (const auto& following = summary.following) {
    count("files learned", following->learned_files);
    count("files skipped", following->skipped_files);
    count("exports published", following->publications);
  }
  AddEvaluationRows(summary, table);
  if (summary.search)
    rows.push_back(
        {"chosen flags", Printable(ShellWords(summary.chosen_flags))});
  count("nonzero weights", summary.nonzero_weights);
  count("factor vectors", summary.factor_vectors);
  if (summary.fingerprint)
    rows.push_back(
        {"fingerprint", absl::StrFormat("%016x", *summary.fingerprint)});
  if (summary.reads_rows) {
    rows.push_back(
        {"time", absl::StrFormat("%.2f s, %s rows/s", summary.seconds,
                                 WithCommas(static_cast<uint64_t>(
                                     summary.RowsPerSecond())))});
  }
  if (!summary.limited_by.empty())
    rows.push_back({"speed limited by",
                    absl::StrCat(summary.limited_by, "; ", summary.advice)});
  return table;
}

std::vector<Table> Details(const Summary& summary) {
  std::vector<Table> tables;
  if (summary.tuning) tables.push_back(CandidateTable(*summary.tuning));
  if (summary.search && summary.search->trials > 0)
    tables.push_back(ChoiceTable(*summary.search));
  if (summary.drift) tables.push_back(DriftTable(*summary.drift));
  if (summary.validation) tables.push_back(PassTable(*summary.validation));
  for (const Slicing& slicing : summary.slicings)
    tables.push_back(SliceTable(slicing));
  if (summary.inspection && summary.reads_rows) {
    tables.push_back(WeightTable(*summary.inspection));
    tables.push_back(FieldImportanceTable(*summary.inspection));
  }
  if (summary.inspection && !summary.inspection->pairs.empty())
    tables.push_back(PairTable(*summary.inspection));
  return tables;
}

std::string PublicationText(const Publication& publication) {
  const bool is_published = publication.objection.empty();
  return absl::StrFormat(
      "%s %s: %s, latest log loss %s and calibration %s, %.1f s and %s behind "
      "the log, fingerprint %016x%s%s",
      is_published ? "published" : "held back", Printable(publication.path),
      Counted(publication.rows, "row"), MetricText(publication.latest.log_loss),
      MetricText(publication.latest.calibration), publication.lag_seconds,
      Counted(publication.waiting_files, "file"), publication.fingerprint,
      is_published ? "" : "; ", publication.objection);
}

std::string SummaryText(const Summary& summary) {
  std::string text;
  for (const Table& table : Details(summary)) text += TableText(table) + "\n";
  return text + TableText(Totals(summary));
}

}  // namespace ftrl
