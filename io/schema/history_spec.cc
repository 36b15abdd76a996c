#include "io/schema/history_spec.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "io/base/globs.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/timestamp.h"
#include "io/schema/open_schema.h"
#include "io/schema/role_flags.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

constexpr uint32_t kMinHistoryBits = 4;
constexpr uint32_t kMaxHistoryBits = 30;
constexpr size_t kMaxKeyColumns = 4;
constexpr uint64_t kMaxStepSeconds = 366 * kSecondsPerDay;

bool CanBeInKey(const Column& column) {
  return column.role() == Column::CATEGORY || column.role() == Column::IGNORED;
}

Names SplitKey(const std::string& text) {
  Names columns = absl::StrSplit(text, ':');
  std::ranges::transform(columns, columns.begin(), ColumnName);
  return columns;
}

// An open schema gets a column that it lacks, since later rows may have it.
absl::Status CheckKeyColumn(const std::string& name, Schema& schema) {
  const Names names = ColumnNames(schema);
  const auto index =
      static_cast<int>(std::ranges::find(names, name) - names.begin());
  if (index == schema.columns_size()) {
    if (!schema.open() || IsGlob(name))
      return UsageError("no column is called ", Quoted(name),
                        DidYouMean(name, names));
    const Column::Role role =
        RolesOfUnlisted(schema).Of(name).value_or(Column::CATEGORY);
    schema.add_columns()->set_name(name);
    schema.mutable_columns(index)->set_role(role);
  }
  if (CanBeInKey(schema.columns(index))) return absl::OkStatus();
  return UsageError(
      "a history key must be a categorical column, but the role of ",
      Quoted(name), " is ", RoleName(schema.columns(index).role()));
}

// Returns the columns of each key that `text` stands for.
absl::StatusOr<std::vector<Names>> ExpandKey(const std::string& text,
                                             Schema& schema) {
  const std::string whole = ColumnName(text);
  std::vector<Names> keys;
  for (const Column& column : schema.columns()) {
    if (IsGlob(whole) ? column.role() == Column::CATEGORY &&
                            MatchesGlob(whole, column.name())
                      : CanBeInKey(column) && column.name() == whole)
      keys.push_back({column.name()});
  }
  if (!keys.empty()) return keys;
  const Names columns = SplitKey(text);
  if (columns.size() > kMaxKeyColumns ||
      std::set(columns.begin(), columns.end()).size() < columns.size())
    return UsageError("a history key can join at most ", kMaxKeyColumns,
                      " columns, which must all be different");
  for (const std::string& name : columns)
    FTRL_RETURN_IF_ERROR(CheckKeyColumn(name, schema));
  keys.push_back(columns);
  return keys;
}

absl::Status SetKeys(const InputOptions& options, Schema& schema) {
  std::map<std::string, Names> keys;
  for (const std::string& text : options.history()) {
    if (text == "none") continue;
    const absl::StatusOr<std::vector<Names>> expanded = ExpandKey(text, schema);
    FTRL_RETURN_IF_ERROR(
        WithContext("--history " + Quoted(text), expanded.status()));
    for (const Names& columns : *expanded)
      keys[absl::StrJoin(columns, ":")] = columns;
  }
  if (keys.size() > kMaxHistoryKeys)
    return UsageError("--history exceeds the limit of ",
                      Counted(kMaxHistoryKeys, "key"));
  HistorySettings& history = *schema.mutable_history();
  history.clear_keys();
  for (const auto& [name, columns] : keys)
    history.add_keys()->mutable_columns()->Add(columns.begin(), columns.end());
  return absl::OkStatus();
}

absl::Status SetStepAndBits(const InputOptions& options,
                            HistorySettings& history) {
  const std::optional<uint64_t> step =
      options.has_history_step() ? ParseDuration(options.history_step())
                                 : history.step_seconds();
  if (!step || *step > kMaxStepSeconds)
    return UsageError(
        "--history-step must be a duration of up to a year, such as 30s, 5m, "
        "1h or 1d, not ",
        Quoted(options.history_step()));
  const uint32_t bits =
      options.has_history_bits() ? options.history_bits() : history.bits();
  if (bits < kMinHistoryBits || bits > kMaxHistoryBits)
    return UsageError("--history-bits must be from ", kMinHistoryBits, " to ",
                      kMaxHistoryBits);
  if (history.has_bits() &&
      (*step != history.step_seconds() || bits != history.bits()))
    return UsageError(
        "--history-step and --history-bits cannot change: the model has ",
        DurationText(history.step_seconds()), " and ", history.bits());
  history.set_step_seconds(*step);
  history.set_bits(bits);
  return absl::OkStatus();
}

// Applies --ignore to the fields, and removes the keys that are left with none.
absl::Status IgnoreFields(const InputRequest& request, Schema& schema) {
  HistorySettings& history = *schema.mutable_history();
  const GlobList ignored = ColumnGlobs(request.options.ignore());
  Names names = ColumnNames(schema);
  std::set<std::string> unused;
  HistorySettings kept;
  for (const HistorySettings::Key& key : history.keys()) {
    Names own_unused;
    for (const absl::string_view part : kHistoryParts) {
      const std::string field = HistoryFieldName(key, part);
      if (std::ranges::count(names, field) > 0)
        return UsageError(
            "--history creates a feature called ", Quoted(field),
            ", but a column already has that name. Rename the column");
      names.push_back(field);
      if (ignored.Matches(field) ||
          std::ranges::count(history.ignored_fields(), field) > 0)
        own_unused.push_back(field);
    }
    if (own_unused.size() == kHistoryParts.size()) continue;
    *kept.add_keys() = key;
    unused.insert(own_unused.begin(), own_unused.end());
  }
  history.mutable_keys()->Swap(kept.mutable_keys());
  history.mutable_ignored_fields()->Assign(unused.begin(), unused.end());
  if (request.resumes || schema.open() || !schema.role_globs().empty())
    return absl::OkStatus();
  // The check of the roles left these flags for here.
  std::vector<RoleFlag> role_flags = RoleFlagsOf(request.options);
  std::erase_if(role_flags, [&](const RoleFlag& role_flag) {
    return role_flag.role != Column::IGNORED ||
           (request.stored && EndsAsHistoryField(role_flag.pattern));
  });
  return CheckAllMatch(role_flags, names);
}

}  // namespace

std::string NameOfKey(const HistorySettings::Key& key) {
  return absl::StrJoin(key.columns(), ":");
}

std::string HistoryFieldName(const HistorySettings::Key& key,
                             absl::string_view part) {
  return absl::StrCat(NameOfKey(key), ".", part);
}

Names HistoryFields(const Schema& schema) {
  Names fields;
  for (const HistorySettings::Key& key : schema.history().keys()) {
    for (const absl::string_view part : kHistoryParts) {
      std::string field = HistoryFieldName(key, part);
      if (std::ranges::count(schema.history().ignored_fields(), field) == 0)
        fields.push_back(std::move(field));
    }
  }
  return fields;
}

std::string DescribeHistory(const HistorySettings& history) {
  return absl::StrCat(
      ShortList(history.keys_size(),
                [&](size_t k) {
                  return NameOfKey(history.keys(static_cast<int>(k)));
                }),
      ", in steps of ", DurationText(history.step_seconds()));
}

bool MayHaveHistory(const InputRequest& request) {
  return !request.options.history().empty() ||
         (request.stored && (*request.stored)->has_history());
}

bool EndsAsHistoryField(absl::string_view name) {
  const size_t dot = name.rfind('.');
  return dot != absl::string_view::npos &&
         std::ranges::any_of(kHistoryParts, [&](absl::string_view part) {
           return MatchesGlob(ColumnName(name.substr(dot + 1)), part);
         });
}

Names ColumnsInHistoryFlags(const InputOptions& options) {
  Names columns;
  for (const std::string& text : options.history()) {
    if (text != "none")
      std::ranges::move(SplitKey(text), std::back_inserter(columns));
  }
  return columns;
}

Column::Role RoleToRead(const Schema& schema, const Column& column) {
  const bool is_in_key =
      std::ranges::any_of(schema.history().keys(), [&](const auto& key) {
        return std::ranges::count(key.columns(), column.name()) > 0;
      });
  return is_in_key ? Column::CATEGORY : column.role();
}

bool IsSound(const HistorySettings& settings) {
  return settings.bits() >= kMinHistoryBits &&
         settings.bits() <= kMaxHistoryBits && settings.step_seconds() > 0 &&
         settings.step_seconds() <= kMaxStepSeconds &&
         settings.keys_size() <= kMaxHistoryKeys &&
         std::ranges::all_of(settings.keys(), [](const auto& key) {
           return std::cmp_less_equal(key.columns_size(), kMaxKeyColumns);
         });
}

absl::Status ResolveHistory(const InputRequest& request, Schema& schema) {
  const InputOptions& options = request.options;
  if (!MayHaveHistory(request)) {
    HistorySettings unused;
    return SetStepAndBits(options, unused);
  }
  if (schema.columns().empty())
    return UsageError(
        "--history works only on tables with named columns, but this input is ",
        FormatName(schema.dialect().format()));
  if (!options.history().empty())
    FTRL_RETURN_IF_ERROR(SetKeys(options, schema));
  FTRL_RETURN_IF_ERROR(SetStepAndBits(options, *schema.mutable_history()));
  FTRL_RETURN_IF_ERROR(IgnoreFields(request, schema));
  // A flag may have given a stored key's column another role.
  for (const HistorySettings::Key& key : schema.history().keys()) {
    for (const std::string& name : key.columns())
      FTRL_RETURN_IF_ERROR(
          WithContext("--history", CheckKeyColumn(name, schema)));
  }
  if (schema.history().keys().empty()) {
    schema.clear_history();
  } else if (request.labels == Labels::kRequired &&
             FindRole(schema, Column::TIME) == nullptr) {
    return UsageError(
        "--history needs the time of each row. Name the time column with "
        "--time");
  }
  return absl::OkStatus();
}

}  // namespace ftrl
