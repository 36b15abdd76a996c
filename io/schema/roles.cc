#include "io/schema/roles.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/block.h"

namespace ftrl {
namespace {

using NameSet = HashSet<absl::string_view>;

// One item of one flag.
struct Claim {
  // An exact name beats a glob, and leaving a column out beats using it.
  int Strength() const {
    const int rank = role == Column::IGNORED ? 1 : IsFeature(role) ? 0 : 2;
    return (IsGlob(pattern) ? 0 : 3) + rank;
  }

  absl::string_view flag;
  std::string pattern;
  Column::Role role;
};

std::vector<Claim> ClaimsOf(const InputOptions& options) {
  std::vector<Claim> claims;
  const auto add = [&](absl::string_view flag, const auto& items,
                       Column::Role role) {
    for (const std::string& item : items) {
      claims.push_back({flag, ColumnName(item), role});
    }
  };
  if (options.has_label()) {
    add("--label", std::array{options.label()}, Column::LABEL);
  }
  if (options.has_clicks()) {
    add("--clicks", std::array{options.clicks()}, Column::LABEL);
    add("--impressions", std::array{options.impressions()},
        Column::IMPRESSIONS);
  }
  if (options.has_weight()) {
    add("--weight", std::array{options.weight()}, Column::WEIGHT);
  }
  if (options.has_id()) add("--id", std::array{options.id()}, Column::ID);
  add("--numeric", options.numeric(), Column::NUMERIC);
  add("--bucket", options.bucket(), Column::BUCKET);
  add("--multi", options.multi(), Column::MULTI);
  add("--ignore", options.ignore(), Column::IGNORED);
  return claims;
}

bool IsSingular(Column::Role role) {
  return !IsFeature(role) && role != Column::IGNORED;
}

GlobList ColumnGlobs(const auto& items) {
  GlobList globs;
  for (const std::string& item : items) globs.Add(ColumnName(item));
  return globs;
}

// The columns that a flag may name.
class Choices {
 public:
  // `names` must outlive this.
  explicit Choices(const std::vector<std::string>& names)
      : names_(names), sorted_(names) {
    std::sort(sorted_.begin(), sorted_.end());
  }

  absl::Status CheckMatches(absl::string_view flag,
                            const std::string& pattern) const {
    if (!MatchingNames(pattern, sorted_).empty()) return absl::OkStatus();
    return UsageError(
        flag, " ", Quoted(pattern), " matches no column",
        DidYouMean(pattern, names_), "; the columns are ", ShortList(names_),
        "; if that line is a title above the header, give --skip-lines");
  }

 private:
  const std::vector<std::string>& names_;
  std::vector<std::string> sorted_;
};

// All the items of the flags that give roles.
class Claims {
 public:
  explicit Claims(const InputOptions& options) : all_(ClaimsOf(options)) {
    for (const Claim& claim : all_) patterns_.Add(claim.pattern);
  }

  absl::Status CheckMatch(const std::vector<std::string>& names) const {
    if (all_.empty()) return absl::OkStatus();
    const Choices choices(names);
    for (const Claim& claim : all_)
      FTRL_RETURN_IF_ERROR(choices.CheckMatches(claim.flag, claim.pattern));
    return absl::OkStatus();
  }

  // The strongest claim on a column, if any.
  absl::StatusOr<const Claim*> On(const std::string& name) const {
    const Claim* best = nullptr;
    const Claim* rival = nullptr;
    for (const uint32_t number : patterns_.Matching(name)) {
      const Claim& claim = all_[number];
      if (name.empty() && IsGlob(claim.pattern)) continue;
      if (best == nullptr || claim.Strength() > best->Strength()) {
        best = &claim;
        rival = nullptr;
      } else if (claim.Strength() == best->Strength() &&
                 claim.role != best->role) {
        rival = &claim;
      }
    }
    if (rival == nullptr) return best;
    return UsageError("the column ", Quoted(name), " is under both ",
                      best->flag, " and ", rival->flag);
  }

  // Whether the role of `column`, which only one can have, goes to another.
  bool Displace(const Column& column) const {
    return IsSingular(column.role()) &&
           std::any_of(all_.begin(), all_.end(), [&](const Claim& claim) {
             return claim.role == column.role() &&
                    claim.pattern != column.name();
           });
  }

 private:
  const std::vector<Claim> all_;
  GlobList patterns_;
};

absl::Status PickLabel(Purpose purpose, Schema& schema, const Claims& claims) {
  std::vector<Column*> found;
  for (Column& column : *schema.mutable_columns()) {
    FTRL_ASSIGN_OR_RETURN(const Claim* claim, claims.On(column.name()));
    if (claim != nullptr && !IsGlob(claim->pattern)) continue;
    for (const char* name : {"label", "click", "clicked", "target", "y"}) {
      if (column.name() == name) found.push_back(&column);
    }
  }
  if (found.empty() && !schema.dialect().header()) {
    FTRL_ASSIGN_OR_RETURN(const Claim* claim,
                          claims.On(schema.columns(0).name()));
    if (claim != nullptr && !IsGlob(claim->pattern)) {
      return UsageError("the first column is under ", claim->flag,
                        ", so name the label with --label");
    }
    found.push_back(schema.mutable_columns(0));
  }
  if (found.size() > 1) {
    return UsageError("both ", Quoted(found[0]->name()), " and ",
                      Quoted(found[1]->name()),
                      " could be the label; choose one with --label");
  }
  if (!found.empty()) found[0]->set_role(Column::LABEL);
  if (!found.empty() || purpose == Purpose::kPack) return absl::OkStatus();
  return UsageError(
      "no column is called label, click, clicked, target or y. The first line "
      "has ",
      ShortList(ColumnNames(schema)),
      ". Name the label with --label; for a title above the header, give "
      "--skip-lines; for a file with no header, give --no-header or --format "
      "criteo");
}

absl::Status ReviseColumn(const Claim& claim, bool retired, bool added,
                          Column& column) {
  const Column::Role old = column.role();
  if (claim.role == old || (IsGlob(claim.pattern) && !IsFeature(old))) {
    return absl::OkStatus();
  }
  if (IsFeature(claim.role) ? old == Column::IGNORED && added
                            : !IsFeature(old) || retired) {
    column.set_role(claim.role);
    return absl::OkStatus();
  }
  return UsageError(claim.flag, " contradicts the stored role of the column ",
                    Quoted(column.name()), ", which is ", RoleName(old),
                    IsSingular(claim.role)
                        ? "; to stop using it as a feature, add --ignore"
                        : "; roles cannot change");
}

}  // namespace

std::string ColumnName(absl::string_view text) {
  return absl::AsciiStrToLower(Trim(text));
}

absl::Status CheckInputOptions(const InputOptions& options) {
  const Dialect& dialect = options.dialect();
  if (dialect.has_delimiter() &&
      (dialect.delimiter().size() != 1 ||
       dialect.delimiter().find_first_of("\"\r\n") != std::string::npos ||
       !IsUtf8Text(dialect.delimiter()))) {
    return UsageError(
        "--delimiter must be one ASCII character, and not a "
        "quote or a line end");
  }
  if (options.has_clicks() != options.has_impressions() ||
      (options.has_clicks() && options.has_label())) {
    return UsageError(
        "--clicks and --impressions go together, in place of --label");
  }
  if (!(options.presampled_negatives() >= kLeastSamplingRate &&
        options.presampled_negatives() <= 1)) {
    return UsageError("--presampled-negatives must be from ",
                      kLeastSamplingRate, " to 1");
  }
  if (dialect.multi_separator().empty()) {
    return UsageError("--multi-separator cannot be empty");
  }
  for (const Claim& claim : ClaimsOf(options)) {
    if (IsSingular(claim.role) && IsGlob(claim.pattern)) {
      return UsageError(claim.flag, " names one column, so it takes no *");
    }
  }
  return absl::OkStatus();
}

absl::Status AssignRoles(const InputOptions& options, Purpose purpose,
                         const std::vector<std::string>& names,
                         Schema& schema) {
  if (!options.add_columns().empty()) {
    return UsageError("--add-columns needs --init");
  }
  const Claims claims(options);
  FTRL_RETURN_IF_ERROR(claims.CheckMatch(names));
  const auto default_role = InfoOf(schema.dialect().format()).default_role;
  for (const std::string& name : names) {
    FTRL_ASSIGN_OR_RETURN(const Claim* claim, claims.On(name));
    if (name.empty() && claim == nullptr) continue;
    Column& column = *schema.add_columns();
    column.set_name(name);
    column.set_role(claim != nullptr          ? claim->role
                    : default_role != nullptr ? default_role(name)
                                              : Column::CATEGORY);
  }
  if (schema.columns().empty()) return DataError("no column has a name");
  return options.has_label() || options.has_clicks()
             ? absl::OkStatus()
             : PickLabel(purpose, schema, claims);
}

absl::Status ReviseRoles(const InputOptions& options, Purpose purpose,
                         const std::vector<std::string>& names,
                         Schema& schema) {
  const Claims claims(options);
  const GlobList retired = ColumnGlobs(options.ignore());
  const GlobList added = ColumnGlobs(options.add_columns());
  const std::vector<std::string> stored = ColumnNames(schema);
  const NameSet known(stored.begin(), stored.end());
  std::vector<std::string> all = stored;
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    all.push_back(name);
    FTRL_ASSIGN_OR_RETURN(const Claim* claim, claims.On(name));
    if ((claim != nullptr && !IsFeature(claim->role)) ||
        (!name.empty() && added.Matches(name))) {
      Column& column = *schema.add_columns();
      column.set_name(name);
      column.set_role(claim != nullptr ? claim->role : Column::CATEGORY);
    }
  }
  if (purpose != Purpose::kResume) {
    FTRL_RETURN_IF_ERROR(claims.CheckMatch(all));
    const Choices choices(names);
    for (const std::string& item : options.add_columns())
      FTRL_RETURN_IF_ERROR(
          choices.CheckMatches("--add-columns", ColumnName(item)));
  }

  for (Column& column : *schema.mutable_columns()) {
    FTRL_ASSIGN_OR_RETURN(const Claim* claim, claims.On(column.name()));
    const bool now_raw =
        column.role() == Column::IMPRESSIONS && options.has_label();
    if (now_raw || claims.Displace(column)) {
      column.set_role(Column::IGNORED);
    } else if (column.role() == Column::IGNORED &&
               added.Matches(column.name())) {
      column.set_role(claim != nullptr ? claim->role : Column::CATEGORY);
    }
    if (claim != nullptr) {
      FTRL_RETURN_IF_ERROR(ReviseColumn(*claim, retired.Matches(column.name()),
                                        added.Matches(column.name()), column));
    }
  }
  if (purpose != Purpose::kPredict && purpose != Purpose::kPack &&
      FindRole(schema, Column::LABEL) == nullptr) {
    return UsageError("the rows have no label column");
  }
  return absl::OkStatus();
}

absl::Status ApplyFieldOptions(const InputOptions& options, Schema& schema) {
  const Dialect& dialect = options.dialect();
  absl::string_view flag;
  for (const Claim& claim : ClaimsOf(options)) {
    if (claim.role != Column::IGNORED) flag = claim.flag;
  }
  if (!options.add_columns().empty()) flag = "--add-columns";
  if (!options.columns().empty()) flag = "--columns";
  if (dialect.has_delimiter()) flag = "--delimiter";
  if (!flag.empty()) {
    return UsageError(flag, " is for tables, and this input is ",
                      FormatName(schema.dialect().format()));
  }
  auto& ignored = *schema.mutable_ignored_fields();
  for (const std::string& item : options.ignore())
    ignored.Add(std::string(Trim(item)));
  std::sort(ignored.begin(), ignored.end());
  ignored.erase(std::unique(ignored.begin(), ignored.end()), ignored.end());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Column>> BindColumns(
    const InputOptions& options, Purpose purpose,
    const std::vector<std::string>& names, const Schema& schema) {
  const bool scoring =
      purpose == Purpose::kEval || purpose == Purpose::kPredict;
  const NameSet present(names.begin(), names.end());
  HashMap<absl::string_view, Column::Role> roles;
  std::vector<std::string> missing;
  for (const Column& column : schema.columns()) {
    const Column::Role role = column.role();
    roles[column.name()] = role;
    if (present.contains(column.name())) continue;
    if (role == Column::LABEL && purpose != Purpose::kPredict) {
      return DataError("the label column ", Quoted(column.name()),
                       " is missing", DidYouMean(column.name(), names),
                       "; name it with --label, or give --skip-lines for a "
                       "title above the header");
    }
    if (IsFeature(role) ||
        ((role == Column::WEIGHT || role == Column::IMPRESSIONS) &&
         purpose != Purpose::kPredict) ||
        (role == Column::ID && options.has_id())) {
      missing.push_back(column.name());
    }
  }
  if (!missing.empty()) {
    return DataError(missing.size() == 1 ? "the column " : "the columns ",
                     ShortList(missing), missing.size() == 1 ? " is" : " are",
                     " missing", DidYouMean(missing[0], names),
                     "; give --ignore to do without",
                     names.size() < 2 || missing.size() > names.size()
                         ? ", or --skip-lines for a title above the header"
                         : "");
  }
  const GlobList ignored = ColumnGlobs(options.ignore());
  std::vector<Column> columns(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const auto found = roles.find(names[i]);
    if (found == roles.end() && !scoring && !names[i].empty() &&
        !ignored.Matches(names[i])) {
      return DataError("the column ", Quoted(names[i]),
                       " is new; leave it out with --ignore, or start on this "
                       "file with --init and --add-columns");
    }
    const bool unused =
        found == roles.end() ||
        (purpose == Purpose::kPredict && found->second == Column::WEIGHT);
    columns[i].set_name(names[i]);
    columns[i].set_role(unused ? Column::IGNORED : found->second);
  }
  return columns;
}

std::vector<std::string> ColumnNames(const Schema& schema) {
  std::vector<std::string> names;
  for (const Column& column : schema.columns()) names.push_back(column.name());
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
      "category", "numeric", "bucket",  "multi",      "label",
      "weight",   "id",      "ignored", "impressions"};
  return kNames[role];
}

std::string DescribeRoles(const Schema& schema) {
  std::vector<std::string> parts;
  for (const Column::Role role :
       {Column::LABEL, Column::IMPRESSIONS, Column::WEIGHT, Column::ID,
        Column::NUMERIC, Column::BUCKET, Column::CATEGORY, Column::MULTI,
        Column::IGNORED}) {
    std::vector<std::string> names;
    for (const Column& column : schema.columns()) {
      if (column.role() == role) names.push_back(column.name());
    }
    if (role == Column::IGNORED) {
      for (const std::string& field : schema.ignored_fields())
        names.push_back(field.empty() ? "the default field" : field);
    }
    if (names.empty()) continue;
    parts.push_back(absl::StrCat(RoleName(role), ": ", ShortList(names)));
  }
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
