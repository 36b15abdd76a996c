#include "trainer/profile/warnings.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "io/base/globs.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/block.h"
#include "io/rows/numbers.h"
#include "io/schema/open_schema.h"
#include "io/schema/role_flags.h"
#include "io/schema/roles.h"
#include "trainer/profile/traits.h"

namespace ftrl {
namespace {

constexpr uint64_t kMinRowsToJudge = 20;

// VW text reads `price:1,5` and `price:NA` as categories.
bool HasMisspeltNumber(absl::string_view name) {
  const size_t colon = name.find(':');
  if (colon == absl::string_view::npos) return false;
  const absl::string_view value = name.substr(colon + 1);
  return IsMissing(value) ||
         ParseNumber(absl::StrReplaceAll(
             value, {{",", ""}, {"%", ""}, {"$", ""}, {"\u2212", "-"}}));
}

// One likely mistake, with the columns that show it.
struct Finding {
  absl::string_view symptom;
  absl::string_view remedy;
  std::vector<std::string> columns = {};
};

}  // namespace

Warnings WarningsForLearning(const Profile& profile, const LearningPlan& plan) {
  const bool is_table = IsTable(plan.schema.dialect().format());
  const LateRoles roles = RolesOfAll(plan.schema);
  const GlobList stated_categories = ColumnGlobs(plan.options.category());
  std::set<std::string> derived;
  for (const Column& column : plan.schema.columns()) {
    if (column.has_source()) derived.insert(column.name());
  }
  std::set<std::string> fixed;
  if (plan.stored != nullptr) {
    for (const Column& column : plan.stored->columns()) {
      if (IsFeature(column.role())) fixed.insert(column.name());
    }
  }

  std::vector<Finding> findings;
  for (const std::string& name : profile.Names()) {
    const ColumnProfile& column = profile.Of(name);
    size_t next = 0;
    // Every column makes the same calls in the same order, so the nth call
    // always belongs to the nth finding.
    const auto warn_if = [&](bool applies, absl::string_view symptom,
                             absl::string_view remedy) {
      if (next == findings.size()) findings.push_back({symptom, remedy});
      if (applies)
        findings[next].columns.push_back(name.empty() ? "the default field"
                                                      : name);
      ++next;
    };
    const auto share = [&](const auto& test) {
      return ShareOfCells(column, test);
    };
    const Column::Role role = derived.contains(name)
                                  ? Column::IGNORED
                                  : roles.Of(name).value_or(Column::IGNORED);
    const bool is_category = role == Column::CATEGORY;
    const bool may_change =
        !fixed.contains(name) && !stated_categories.Matches(name);
    const bool is_time = is_category && !TimeFormatOf(column).empty();
    const bool is_magnitude = is_category && !is_time &&
                              (HoldsFractions(column) || MayHoldCounts(column));

    warn_if(is_time && may_change,
            "times are read as categories, which later rows will not have, in",
            "Give --time to learn from the hour and the weekday, with "
            "--time-format unless they are ISO 8601; or give --ignore or "
            "--category");
    warn_if(is_category && !is_time && !is_magnitude && IsUnique(column, 0.98),
            "nearly every value is unique, which teaches nothing, in",
            "Give --ignore or --id for an id, and --bucket for a magnitude");
    warn_if(is_magnitude && may_change,
            "numbers that look like magnitudes are read as categories in",
            "Give --bucket (or --numeric, if they are scaled), or --category "
            "if they are ids");
    warn_if(is_table &&
                share([](absl::string_view text) { return text == "\\N"; }) > 0,
            "\\N is read as a value in",
            "If it means no value, give --missing '\\N'");
    warn_if(share([](absl::string_view text) {
              return absl::StrContains(text, '\x02');
            }) > 0,
            "cells hold Hive's separator of items in",
            "Give --multi for them, with --multi-separator '\\x02'");
    warn_if(is_category && !is_time && plan.passes == 1 &&
                2 * profile.aggregated_rows > profile.rows() &&
                IsGrouped(column),
            "one pass over sorted counts leans to the last rows, and these are "
            "sorted by",
            "Give --passes 20 or so, or shuffle the rows");
    warn_if(!is_table && share(HasMisspeltNumber) > 0.01,
            "values such as x:1,5 or x:NA are read as categories in",
            "Write plain numbers with a decimal point, and leave out a missing "
            "one");
    warn_if(
        column.large_cells * 100 > column.cells,
        "large raw values make learning unstable in",
        is_table && fixed.empty()
            ? "Give --bucket in place of --numeric, or scale them to about 1"
            : "Scale them to about 1");
    warn_if(role == Column::MULTI && column.filled() >= 10 &&
                column.cells == column.filled(),
            "no cell splits under --multi in",
            "Set --multi-separator to what lies between the items");
    warn_if(role == Column::MULTI && 2 * share([](absl::string_view text) {
                                       return absl::StartsWith(text, "[");
                                     }) * static_cast<double>(column.cells) >
                                         static_cast<double>(column.filled()),
            "the brackets and quotes of printed lists become part of their "
            "items in",
            "Save the cells as a,b,c, or as lists in Parquet");
    warn_if(LeaksLabel(column, profile),
            "the label can be told from the cells, so it probably leaks, in",
            "Give --ignore, unless it is known before the click");
  }

  Warnings warnings;
  for (const Finding& finding : findings) {
    if (!finding.columns.empty())
      warnings.push_back(absl::StrCat(finding.symptom, ": ",
                                      ShortList(finding.columns), ". ",
                                      finding.remedy));
  }
  if (profile.heavy_rows * 100 > profile.rows()) {
    warnings.emplace_back(
        "many rows have a large importance, which is not the same as repeating "
        "them. In its place, give --presampled-negatives for sampled "
        "negatives, or a table with --clicks and --impressions for counts");
  }
  return warnings;
}

Warnings WarningsOfUnmatchedFields(const FieldTable& fields,
                                   const Schema& schema) {
  Warnings warnings;
  const auto check = [&](absl::string_view flag,
                         const std::vector<std::string>& globs,
                         bool counts_ignored) {
    const GlobList list(globs);
    std::vector<bool> seen(globs.size());
    std::vector<std::string> names;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].ignored && !counts_ignored) continue;
      for (const uint32_t glob : list.Matching(fields[i].name))
        seen[glob] = true;
      names.push_back(fields[i].name);
    }
    std::vector<absl::string_view> unseen;
    for (size_t i = 0; i < globs.size(); ++i) {
      if (!seen[i]) unseen.push_back(globs[i]);
    }
    if (unseen.empty()) return;
    const std::string list_text = ShortList(unseen.size(), [&](size_t i) {
      return Quoted(unseen[i]) + DidYouMean(unseen[i], names);
    });
    warnings.push_back(
        absl::StrCat(flag, " matches no field of the first rows: ", list_text,
                     ". Namespaces keep their case"));
  };
  check("--ignore",
        {schema.ignored_fields().begin(), schema.ignored_fields().end()}, true);
  std::set<std::string> crossed;
  for (const Cross& cross : schema.crosses())
    crossed.insert(cross.fields().begin(), cross.fields().end());
  check("--cross", {crossed.begin(), crossed.end()}, false);
  return warnings;
}

std::vector<Column> LearnedColumns(const Schema& schema, const Schema& stored) {
  HashSet<absl::string_view> names;
  for (const Column& column : stored.columns()) {
    if (IsFeature(column.role())) names.insert(column.name());
  }
  std::vector<Column> learned;
  for (const Column& column : schema.columns()) {
    // Numeric and most derived columns may legitimately be empty: a 0 makes no
    // cell, and a plain date has no hour.
    const bool is_weekday =
        column.source() == Column::TIME_PART &&
        absl::EndsWith(column.name(), TimePartName("", TimePart::kWeekday));
    if (IsFeature(column.role()) && column.role() != Column::NUMERIC &&
        (!column.has_source() || is_weekday) && names.contains(column.name()))
      learned.push_back(column);
  }
  return learned;
}

Warnings WarningsOfUnknownValues(const Profile& profile,
                                 std::span<const Column> learned,
                                 const FeatureTest& is_known) {
  constexpr size_t kFewValues = 20;
  std::vector<std::string> unknown;
  for (const Column& own : learned) {
    const ColumnProfile& column = profile.Of(own.name());
    std::vector<uint64_t> hashes;
    hashes.reserve(column.values.entries.size());
    for (const ValueSample::Entry& entry : column.values.entries)
      hashes.push_back(entry.hash);
    if (own.role() == Column::BUCKET || own.has_source() ||
        hashes.size() > kFewValues ||
        column.cells < std::max(kMinRowsToJudge, 4 * hashes.size()))
      continue;
    // Dates and the ids of requests or visits are expected to be new each day.
    if (MayBeDate(column) || IsGrouped(column) || is_known(hashes)) continue;
    unknown.push_back(
        Shortened(own.name()) +
        (column.first_cells.empty()
             ? ""
             : " (such as " + Quoted(column.first_cells[0]) + ")"));
  }
  if (unknown.empty()) return {};
  return {absl::StrCat(
      "the model knows none of the few values that the first rows have in: ",
      ShortList(unknown),
      ". Check that they are spelt as in training, case too")};
}

Warnings WarningsOfEmptyColumns(const Profile& profile,
                                std::span<const Column> learned) {
  std::vector<std::string> empty;
  for (const Column& column : learned) {
    if (!profile.columns.contains(column.name()))
      empty.push_back(column.name());
  }
  if (empty.empty() || profile.rows() < kMinRowsToJudge) return {};
  return {absl::StrCat("columns of the model are empty in all of the first ",
                       Counted(profile.rows(), "row"), ": ", ShortList(empty),
                       ". Check that the log still fills them")};
}

}  // namespace ftrl
