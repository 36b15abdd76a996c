#include "io/schema/roles.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/block.h"
#include "io/schema/dialects.h"
#include "io/schema/history_spec.h"
#include "io/schema/open_schema.h"
#include "io/schema/role_flags.h"

namespace ftrl {
namespace {

using NameSet = HashSet<absl::string_view>;

// Chooses the label column when no flag names it.
absl::Status PickLabel(Labels labels, Schema& schema,
                       const RoleFlags& role_flags) {
  std::vector<Column*> found;
  for (Column& column : *schema.mutable_columns()) {
    FTRL_ASSIGN_OR_RETURN(const RoleFlag* role_flag, role_flags.On(column));
    if (role_flag != nullptr && !IsGlob(role_flag->pattern)) continue;
    if (std::ranges::count(kLabelNames, column.name()) > 0)
      found.push_back(&column);
  }
  if (found.empty() && !schema.dialect().header()) {
    FTRL_ASSIGN_OR_RETURN(const RoleFlag* role_flag,
                          role_flags.On(schema.columns(0)));
    if (role_flag != nullptr && !IsGlob(role_flag->pattern)) {
      return UsageError(
          "the first column would be the label, but it is named in ",
          role_flag->flag, ". Name the label with --label");
    }
    found.push_back(schema.mutable_columns(0));
  }
  if (found.size() > 1) {
    return UsageError("both ", Quoted(found[0]->name()), " and ",
                      Quoted(found[1]->name()),
                      " could be the label. Choose one with --label");
  }
  if (!found.empty()) found[0]->set_role(Column::LABEL);
  if (!found.empty() || labels != Labels::kRequired) return absl::OkStatus();
  if (NamesColumns(schema.dialect().format())) {
    return UsageError(
        "no key is called label, click, clicked, target or y. The first rows "
        "have ",
        ShortList(ColumnNames(schema)), ". Name the label with --label");
  }
  return UsageError(
      "no column is called label, click, clicked, target or y. The first line "
      "has ",
      ShortList(ColumnNames(schema)),
      ". Name the label with --label. If there is a title above the header, "
      "give --skip-lines. If the file has no header, give --no-header or "
      "--format criteo");
}

// If later rows may name other columns, only singular roles are checked. With
// history, --ignore may name its fields, so ResolveHistory checks that flag.
absl::Status CheckFlagsMatch(const InputRequest& request, const Names& names,
                             const FileColumns& file) {
  std::vector<RoleFlag> role_flags = RoleFlagsOf(request.options);
  std::erase_if(role_flags, [&](const RoleFlag& role_flag) {
    return (file.more_may_come && !IsSingular(role_flag.role)) ||
           (role_flag.role == Column::IGNORED && MayHaveHistory(request));
  });
  return CheckAllMatch(role_flags, names);
}

// Returns whether a row may name this column although the file does not list
// it.
bool MayComeLater(const std::string& name, const FileColumns& file) {
  return (file.more_may_come && file.maps.empty()) ||
         std::ranges::any_of(file.maps, [&](const std::string& map) {
           return name.starts_with(NestedName(map, ""));
         });
}

// Applies a flag to a stored column, or fails if its role cannot change that
// way. `ignored` and `added` say whether --ignore and --add-columns match it.
absl::Status ReviseColumn(const RoleFlag& role_flag, bool ignored, bool added,
                          Column& column) {
  const Column::Role old = column.role();
  if (role_flag.role == old || (IsGlob(role_flag.pattern) && !IsFeature(old))) {
    return absl::OkStatus();
  }
  if (IsFeature(role_flag.role) ? old == Column::IGNORED && added
                                : !IsFeature(old) || ignored) {
    column.set_role(role_flag.role);
    return absl::OkStatus();
  }
  return UsageError(role_flag.flag,
                    " contradicts the stored role of the column ",
                    Quoted(column.name()), ", which is ", RoleName(old),
                    IsSingular(role_flag.role)
                        ? ". To stop using it as a feature, add --ignore " +
                              Quoted(column.name())
                        : ". The roles in a model cannot change");
}

// Marks a numeric column that holds lists. A file's own role for a column is
// something other than CATEGORY only if the column holds lists.
void MarkNumberLists(const Column& given, Column& column) {
  if (column.role() == Column::NUMERIC && given.role() != Column::CATEGORY)
    column.set_number_lists(true);
}

// Leaves the field unset unless it has an effect, so that a schema's bytes do
// not depend on flags that change nothing.
void SetLenient(bool lenient, Column& column) {
  const Column::Role role = column.role();
  column.clear_lenient();
  if (lenient && (role == Column::NUMERIC || role == Column::BUCKET ||
                  role == Column::TIME))
    column.set_lenient(true);
}

// Applies --lenient to a schema whose roles are final. A time column that
// --time names is strict unless --lenient matches it too.
void MarkLenient(const InputOptions& options, Schema& schema) {
  const GlobList asked = ColumnGlobs(options.lenient());
  for (auto* columns :
       {schema.mutable_columns(), schema.mutable_role_globs()}) {
    for (Column& column : *columns) {
      const bool is_stated_time =
          column.role() == Column::TIME && options.has_time();
      SetLenient(
          asked.Matches(column.name()) || (column.lenient() && !is_stated_time),
          column);
    }
  }
}

}  // namespace

absl::Status CheckInputOptions(const InputOptions& options) {
  FTRL_RETURN_IF_ERROR(CheckDialect(options.dialect()));
  if (options.has_clicks() != options.has_impressions() ||
      (options.has_clicks() && options.has_label())) {
    return UsageError(
        "--clicks and --impressions must be given together, and without "
        "--label");
  }
  if (!(options.presampled_negatives() >= kMinSamplingRate &&
        options.presampled_negatives() <= 1)) {
    return UsageError("--presampled-negatives must be from ", kMinSamplingRate,
                      " to 1");
  }
  for (const RoleFlag& role_flag : RoleFlagsOf(options)) {
    if (IsSingular(role_flag.role) && IsGlob(role_flag.pattern)) {
      return UsageError(role_flag.flag,
                        " names one column, so it cannot contain *");
    }
  }
  return absl::OkStatus();
}

absl::Status AssignRoles(const InputRequest& request, const FileColumns& file,
                         Schema& schema) {
  const InputOptions& options = request.options;
  if (!options.add_columns().empty()) {
    return UsageError("--add-columns needs --init");
  }
  const RoleFlags role_flags(options);
  FTRL_RETURN_IF_ERROR(CheckFlagsMatch(request, NamesOf(file.listed), file));
  const auto default_role = InfoOf(schema.dialect().format()).default_role;
  for (const Column& given : file.listed) {
    FTRL_ASSIGN_OR_RETURN(const RoleFlag* role_flag, role_flags.On(given));
    if (given.name().empty() && role_flag == nullptr) continue;
    Column& column = *schema.add_columns() = given;
    column.set_role(role_flag != nullptr ? role_flag->role
                    : default_role != nullptr && !given.has_source()
                        ? default_role(given.name())
                        : given.role());
    MarkNumberLists(given, column);
  }
  if (file.more_may_come) OpenSchema(options, schema);
  MarkLenient(options, schema);
  if (schema.columns().empty()) return DataError("no column has a name");
  return options.has_label() || options.has_clicks()
             ? absl::OkStatus()
             : PickLabel(request.labels, schema, role_flags);
}

absl::Status ReviseRoles(const InputRequest& request, const FileColumns& file,
                         Schema& schema) {
  const InputOptions& options = request.options;
  const RoleFlags role_flags(options);
  const GlobList ignored = ColumnGlobs(options.ignore());
  const GlobList added = ColumnGlobs(options.add_columns());
  const LateRoles late = RolesOfUnlisted(schema);
  const Names stored = ColumnNames(schema);
  const NameSet known(stored.begin(), stored.end());
  Names all = stored;
  for (const Column& given : file.listed) {
    const std::string& name = given.name();
    if (known.contains(name)) continue;
    all.push_back(name);
    FTRL_ASSIGN_OR_RETURN(const RoleFlag* role_flag, role_flags.On(given));
    const bool is_added = !name.empty() && added.Matches(name);
    const bool is_time_part = given.source() == Column::TIME_PART;
    // An open schema leaves the other columns to its globs, so that it does not
    // depend on which file comes first.
    const bool by_glob = schema.open() && !is_time_part &&
                         (role_flag == nullptr || IsGlob(role_flag->pattern)) &&
                         !(is_added && late.Of(name) == Column::IGNORED);
    if (by_glob || !(is_added || is_time_part ||
                     (role_flag != nullptr && !IsFeature(role_flag->role))))
      continue;
    Column& column = *schema.add_columns() = given;
    column.set_role(role_flag != nullptr ? role_flag->role
                    : is_added           ? Column::CATEGORY
                                         : Column::IGNORED);
    MarkNumberLists(given, column);
  }
  if (!request.resumes) {
    FTRL_RETURN_IF_ERROR(CheckFlagsMatch(request, all, file));
    std::vector<RoleFlag> additions;
    for (const std::string& item : options.add_columns())
      additions.push_back(
          {"--add-columns", ColumnName(item), Column::CATEGORY});
    if (!(schema.open() && file.more_may_come))
      FTRL_RETURN_IF_ERROR(CheckAllMatch(additions, NamesOf(file.listed)));
  }
  if (schema.open()) FTRL_RETURN_IF_ERROR(ReviseRoleGlobs(options, schema));

  for (Column& column : *schema.mutable_columns()) {
    FTRL_ASSIGN_OR_RETURN(const RoleFlag* role_flag, role_flags.On(column));
    const bool no_longer_aggregated =
        column.role() == Column::IMPRESSIONS && options.has_label();
    if (no_longer_aggregated || role_flags.Reassigns(column)) {
      column.set_role(Column::IGNORED);
    } else if (column.role() == Column::IGNORED &&
               added.Matches(column.name())) {
      column.set_role(role_flag != nullptr ? role_flag->role
                                           : Column::CATEGORY);
    }
    if (role_flag != nullptr) {
      FTRL_RETURN_IF_ERROR(ReviseColumn(*role_flag,
                                        ignored.Matches(column.name()),
                                        added.Matches(column.name()), column));
    }
  }
  MarkLenient(options, schema);
  if (request.labels == Labels::kRequired &&
      FindRole(schema, Column::LABEL) == nullptr) {
    return UsageError("the rows have no label column. Name it with --label");
  }
  return absl::OkStatus();
}

absl::Status ApplyFieldOptions(const InputOptions& options, Schema& schema) {
  const Dialect& dialect = options.dialect();
  absl::string_view flag;
  for (const RoleFlag& role_flag : RoleFlagsOf(options)) {
    if (role_flag.role != Column::IGNORED) flag = role_flag.flag;
  }
  if (!options.add_columns().empty()) flag = "--add-columns";
  if (!dialect.missing().empty()) flag = "--missing";
  if (!dialect.separators().empty()) flag = "--separators";
  if (dialect.has_decimal()) flag = "--decimal";
  if (dialect.has_thousands()) flag = "--thousands";
  if (dialect.has_escape()) flag = "--escape";
  if (dialect.partition_columns()) flag = "--partition-columns";
  if (!options.columns().empty()) flag = "--columns";
  if (dialect.has_delimiter()) flag = "--delimiter";
  if (!flag.empty()) {
    return UsageError(
        flag, " works only on tables with named columns, but this input is ",
        FormatName(schema.dialect().format()));
  }
  auto& ignored = *schema.mutable_ignored_fields();
  for (const std::string& item : options.ignore())
    ignored.Add(std::string(Trim(item)));
  std::sort(ignored.begin(), ignored.end());
  ignored.erase(std::unique(ignored.begin(), ignored.end()), ignored.end());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Column>> BindColumns(const InputRequest& request,
                                                const FileColumns& file,
                                                const Schema& schema) {
  const InputOptions& options = request.options;
  const bool uses_labels = request.labels != Labels::kUnused;
  const Names names = NamesOf(file.listed);
  const Column* const time = FindRole(schema, Column::TIME);
  const NameSet present(names.begin(), names.end());
  HashMap<absl::string_view, const Column*> stored;
  Names missing;
  for (const Column& column : schema.columns()) {
    const Column::Role role = RoleToRead(schema, column);
    stored[column.name()] = &column;
    if (present.contains(column.name())) continue;
    if (role == Column::LABEL && uses_labels) {
      return DataError("the label column ", Quoted(column.name()),
                       " is missing", DidYouMean(column.name(), names),
                       ". Name it with --label, or give --skip-lines if there "
                       "is a title above the header");
    }
    if (column.source() == Column::MAP) continue;
    if (IsFeature(role) && column.source() == Column::TIME_PART) {
      const std::string& name =
          time != nullptr && !present.contains(time->name()) ? time->name()
                                                             : column.name();
      if (missing.empty() || missing.back() != name) missing.push_back(name);
    } else if ((IsFeature(role) && !MayComeLater(column.name(), file)) ||
               role == Column::BASE_MARGIN ||
               ((role == Column::WEIGHT || role == Column::IMPRESSIONS) &&
                uses_labels) ||
               (role == Column::ID && options.has_id())) {
      missing.push_back(column.name());
    }
  }
  if (!missing.empty()) {
    return DataError(
        missing.size() == 1 ? "the column " : "the columns ",
        ShortList(missing), missing.size() == 1 ? " is" : " are", " missing",
        DidYouMean(missing[0], names),
        ". To continue without a column, name it in --ignore",
        names.size() < 2 || missing.size() > names.size()
            ? ". If there is a title above the header, give --skip-lines"
            : "");
  }
  const LateRoles late = RolesInRun(request, schema);
  const GlobList lenient = LenientColumns(schema);
  std::vector<Column> columns = file.listed;
  for (Column& column : columns) {
    const std::string& name = column.name();
    const auto found = stored.find(name);
    const std::optional<Column::Role> role =
        found != stored.end() ? RoleToRead(schema, *found->second)
        : name.empty() || column.source() == Column::TIME_PART ? Column::IGNORED
        : column.source() == Column::MAP ? Column::CATEGORY
                                         : late.Of(name);
    if (!role) return DataError(WhyNotExpected(name));
    const bool unused = !uses_labels && role == Column::WEIGHT;
    column.set_role(unused ? Column::IGNORED : *role);
    SetLenient(found != stored.end() ? found->second->lenient()
                                     : lenient.Matches(name),
               column);
  }
  return columns;
}

GlobList LenientColumns(const Schema& schema) {
  GlobList lenient;
  for (const Column& column : schema.columns()) {
    if (column.lenient()) lenient.AddName(column.name());
  }
  for (const Column& glob : schema.role_globs()) {
    if (glob.lenient()) lenient.Add(glob.name());
  }
  return lenient;
}

Names ColumnNames(const Schema& schema) { return NamesOf(schema.columns()); }

Names CellFeatures(const Schema& schema) {
  Names names;
  for (const Column& column : schema.columns()) {
    if (IsFeature(column.role()) && !column.has_source())
      names.push_back(column.name());
  }
  return names;
}

Names FeatureFields(const Schema& schema) {
  Names names = HistoryFields(schema);
  for (const Column& column : schema.columns()) {
    if (IsFeature(column.role())) names.push_back(column.name());
  }
  std::ranges::sort(names);
  return names;
}

const Column* FindRole(const Schema& schema, Column::Role role) {
  for (const Column& column : schema.columns()) {
    if (column.role() == role) return &column;
  }
  return nullptr;
}

absl::string_view RoleName(Column::Role role) {
  constexpr std::array<absl::string_view, Column::Role_ARRAYSIZE> kNames = {
      "category", "numeric", "bucket",      "multi", "label",      "weight",
      "id",       "ignored", "impressions", "time",  "base margin"};
  return kNames[role];
}

std::string DescribeRoles(const Schema& schema) {
  Names parts;
  for (const Column::Role role :
       {Column::LABEL, Column::IMPRESSIONS, Column::WEIGHT, Column::BASE_MARGIN,
        Column::TIME, Column::ID, Column::NUMERIC, Column::BUCKET,
        Column::CATEGORY, Column::MULTI, Column::IGNORED}) {
    Names names;
    for (const Column& column : schema.columns()) {
      if (column.role() == role) names.push_back(column.name());
    }
    for (const Column& glob : schema.role_globs()) {
      if (glob.role() == role) names.push_back(glob.name());
    }
    if (role == Column::CATEGORY && schema.open())
      names.emplace_back("any other key");
    if (role == Column::IGNORED) {
      for (const std::string& field : schema.ignored_fields())
        names.push_back(field.empty() ? "the default field" : field);
    }
    if (names.empty()) continue;
    parts.push_back(absl::StrCat(RoleName(role), ": ", ShortList(names)));
  }
  if (schema.has_history())
    parts.push_back("history: " + DescribeHistory(schema.history()));
  if (!schema.crosses().empty()) {
    parts.push_back("crosses: " +
                    ShortList(schema.crosses_size(), [&](size_t i) {
                      return absl::StrJoin(
                          schema.crosses(static_cast<int>(i)).fields(), ":");
                    }));
  }
  return absl::StrJoin(parts, "; ");
}

}  // namespace ftrl
