#include "trainer/stream/survey.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/numbers.h"
#include "io/schema/claims.h"
#include "io/schema/open_schema.h"

namespace ftrl {
namespace {

// Where clicks are rare, a leak shows only after a few of them.
constexpr uint64_t kMostSurveyedRows = 65536;
constexpr uint64_t kWantedOfEachClass = 10;
constexpr uint64_t kMostFeatures = uint64_t{4} << 20;
constexpr float kLargeValue = 100;
constexpr float kLargeWeight = 20;

void Warn(const std::vector<std::string>& names, absl::string_view finding,
          absl::string_view remedy, Observer& observer) {
  if (names.empty()) return;
  observer.Warn(absl::StrCat(finding, ": ", ShortList(names), ". ", remedy));
}

// VW text reads `price:1,5` and `price:NA` as categories.
bool HasSpoiltNumber(absl::string_view name) {
  const size_t colon = name.find(':');
  if (colon == absl::string_view::npos) return false;
  const absl::string_view value = name.substr(colon + 1);
  return IsMissing(value) ||
         ParseNumber(absl::StrReplaceAll(
             value, {{",", ""}, {"%", ""}, {"$", ""}, {"\u2212", "-"}}));
}

}  // namespace

Survey::Survey(const Schema& schema, const Schema* stored,
               const InputOptions& options, uint32_t passes)
    : schema_(schema),
      passes_(passes),
      roles_(LateRolesOf({}, Purpose::kTrain, schema)),
      stated_categories_(ColumnGlobs(options.category())),
      parsers_(schema, {.fields = true, .names = true}) {
  for (const Column& column : schema.columns()) {
    if (column.has_source()) derived_.insert(column.name());
  }
  if (stored == nullptr) return;
  for (const Column& column : stored->columns()) {
    if (IsFeature(column.role())) fixed_roles_.insert(column.name());
  }
}

bool Survey::WantsMore() const {
  const uint64_t rows = rows_[0] + rows_[1];
  return feature_count_ < kMostFeatures && rows < kMostSurveyedRows &&
         (rows < ColumnLook::kRows ||
          std::min(rows_[0], rows_[1]) < kWantedOfEachClass);
}

void Survey::Look(Block& block) {
  if (done_) return;
  if (block.place.pass > 0) {
    done_ = block.place.ends_survey = true;
    return;
  }
  const absl::StatusOr<Parser*> parser = parsers_.Start(block);
  // Rows are slow to read one at a time, and --since may leave out most of a
  // file.
  constexpr int kMostLeftOut = 64;
  for (int left_out = 0; parser.ok() && !(*parser)->done() && WantsMore() &&
                         left_out < kMostLeftOut;) {
    batch_.Clear();
    features_.Clear();
    (*parser)->Parse(1, batch_, features_);
    left_out = batch_.rows_out_of_time > 0 ? left_out + 1 : 0;
    if (!batch_.rows.empty() && batch_.bad_rows.empty()) AddRow(batch_.rows[0]);
  }
  done_ = block.place.ends_survey = !WantsMore();
}

Column::Role Survey::RoleOf(size_t field) const {
  const std::string& name = parsers_.fields()[field].name;
  return derived_.contains(name) ? Column::IGNORED
                                 : roles_.Of(name).value_or(Column::IGNORED);
}

void Survey::AddRow(const Row& row) {
  while (samples_.size() < parsers_.fields().size()) {
    const Column::Role role = RoleOf(samples_.size());
    FieldSample& field = samples_.emplace_back();
    field.is_category = role == Column::CATEGORY;
    field.is_list = role == Column::MULTI;
  }
  const uint64_t number = rows_[0] + rows_[1];
  const bool label = row.label > 0;
  heavy_rows_ += row.weight > kLargeWeight;
  aggregated_rows_ += row.aggregated();
  ++rows_[label];
  feature_count_ += features_.hashes.size();
  for (size_t i = 0; i < features_.hashes.size(); ++i) {
    FieldSample& field = samples_[features_.fields[i]];
    field.filled_rows[label] += std::exchange(field.last_row, number) != number;
    field.AddFeature(label, features_.hashes[i], features_.names[i],
                     features_.value(i));
    if (field.is_category && number < ColumnLook::kRows)
      field.look.Add(features_.hashes[i], features_.names[i]);
  }
}

void Survey::FieldSample::AddFeature(bool label, uint64_t hash,
                                     absl::string_view name, float value) {
  ++features;
  large_values += std::abs(value) > kLargeValue;
  spoilt_numbers += HasSpoiltNumber(name);
  bracketed_items += absl::StartsWith(name, "[");
  has_hive_null |= name == "\\N";
  has_hive_list |= absl::StrContains(name, '\x02');
  varies |= last_hashes[label].value_or(hash) != hash;
  last_hashes[label] = hash;
}

bool Survey::Leaks(const FieldSample& field) const {
  for (const int label : {0, 1}) {
    if (field.filled_rows[1 - label] > 0 || rows_[1 - label] == 0) continue;
    if (IsBeyondChance(field.filled_rows[label], rows_[label],
                       rows_[0] + rows_[1]))
      return true;
  }
  return false;
}

bool Survey::CopiesLabel(const FieldSample& field) const {
  return !field.varies && field.filled_rows == rows_ &&
         field.last_hashes[0] != field.last_hashes[1] &&
         std::min(rows_[0], rows_[1]) >= kWantedOfEachClass;
}

void Survey::ReportUnseenFields(Observer& observer) const {
  const FieldTable& fields = parsers_.fields();
  const auto report = [&](absl::string_view flag,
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
    if (unseen.empty() || rows_[0] + rows_[1] == 0) return;
    observer.Warn(absl::StrCat(flag, " matches no field of the first rows: ",
                               ShortList(unseen.size(),
                                         [&](size_t i) {
                                           return Quoted(unseen[i]) +
                                                  DidYouMean(unseen[i], names);
                                         }),
                               ". Namespaces keep their case"));
  };

  report("--ignore",
         {schema_.ignored_fields().begin(), schema_.ignored_fields().end()},
         true);
  std::set<std::string> crossed;
  for (const Cross& cross : schema_.crosses())
    crossed.insert(cross.fields().begin(), cross.fields().end());
  report("--cross", {crossed.begin(), crossed.end()}, false);
}

void Survey::Report(Observer& observer) const {
  const FieldTable& fields = parsers_.fields();
  const bool table = IsTable(schema_.dialect().format());
  // `applies` takes a field's sample and its name.
  const auto warn_of = [&](const auto& applies, absl::string_view finding,
                           absl::string_view remedy) {
    std::vector<std::string> names;
    for (size_t i = 0; i < samples_.size(); ++i) {
      if (applies(samples_[i], fields[i].name))
        names.push_back(fields[i].name.empty() ? "the default field"
                                               : fields[i].name);
    }
    Warn(names, finding, remedy, observer);
  };
  using Name = absl::string_view;
  const auto holds_times = [&](const FieldSample& f, Name name) {
    return f.look.HoldsTimes() && !NamedAsId(name);
  };
  const auto is_settled = [&](Name name) {
    return fixed_roles_.contains(name) || stated_categories_.Matches(name);
  };
  warn_of(
      [&](const FieldSample& f, Name name) {
        return holds_times(f, name) && !is_settled(name);
      },
      "times are read as categories, which later rows will not have, in",
      "Give --time to learn from the hour and the weekday, with --time-format "
      "unless they are ISO 8601; or give --ignore or --category");
  warn_of(
      [&](const FieldSample& f, Name name) {
        return f.look.IsUnique() && !f.look.IsMagnitude(name) &&
               !holds_times(f, name);
      },
      "nearly every value is unique, which teaches nothing, in",
      "Give --ignore or --id for an id, and --bucket for a magnitude");
  warn_of(
      [&](const FieldSample& f, Name name) {
        return f.look.IsMagnitude(name) && !holds_times(f, name) &&
               !is_settled(name);
      },
      "numbers that look like magnitudes are read as categories in",
      "Give --bucket (or --numeric, if they are scaled), or --category if they "
      "are ids");
  warn_of([&](const FieldSample& f, Name) { return table && f.has_hive_null; },
          "\\N is read as a value in",
          "If it means no value, give --missing '\\N'");
  warn_of([](const FieldSample& f, Name) { return f.has_hive_list; },
          "cells hold Hive's separator of items in",
          "Give --multi for them, with --multi-separator '\\x02'");
  warn_of(
      [&](const FieldSample& f, Name name) {
        return passes_ == 1 && 2 * aggregated_rows_ > rows_[0] + rows_[1] &&
               f.look.IsSortedBy() && !holds_times(f, name);
      },
      "one pass over sorted counts leans to the last rows, and these are "
      "sorted by",
      "Give --passes 20 or so, or shuffle the rows");
  warn_of(
      [&](const FieldSample& f, Name) {
        return !table && f.spoilt_numbers * 100 > f.features;
      },
      "values such as x:1,5 or x:NA are read as categories in",
      "Write plain numbers with a decimal point, and leave out a missing one");
  warn_of([](const FieldSample& f,
             Name) { return f.large_values * 100 > f.features; },
          "large raw values make learning unstable in",
          table && fixed_roles_.empty()
              ? "Give --bucket in place of --numeric, or scale them to about 1"
              : "Scale them to about 1");
  warn_of(
      [](const FieldSample& f, Name) {
        return f.is_list && f.filled() >= 10 && f.features == f.filled();
      },
      "no cell splits under --multi in",
      "Set --multi-separator to what lies between the items");
  warn_of(
      [](const FieldSample& f, Name) {
        return f.is_list && f.bracketed_items * 2 > f.filled();
      },
      "the brackets and quotes of printed lists become part of their items in",
      "Save the cells as a,b,c, or as lists in Parquet");
  warn_of([&](const FieldSample& f, Name) { return Leaks(f); },
          "only rows of one class are filled, so the label may leak, in",
          "Give --ignore, unless it is known before the click");
  warn_of([&](const FieldSample& f, Name) { return CopiesLabel(f); },
          "the value is the label under another name, so it leaks, in",
          "Give --ignore, unless it is known before the click");
  if (!table) ReportUnseenFields(observer);
  if (heavy_rows_ * 100 > rows_[0] + rows_[1]) {
    observer.Warn(
        "many rows have a large importance, which is not the same as repeating "
        "them. In its place, give --presampled-negatives for sampled "
        "negatives, or a table with --clicks and --impressions for counts");
  }
}

}  // namespace ftrl
