#include "io/schema/open_schema.h"

#include <algorithm>
#include <tuple>

#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/schema/role_flags.h"

namespace ftrl {
namespace {

// Returns the role flags that can apply to unlisted columns, strongest first.
std::vector<RoleFlag> RoleFlagsOnUnlisted(const InputOptions& options,
                                          const Schema& schema) {
  const Names names = ColumnNames(schema);
  const HashSet<absl::string_view> listed(names.begin(), names.end());
  std::vector<RoleFlag> role_flags = RoleFlagsOf(options);
  std::erase_if(role_flags, [&](const RoleFlag& role_flag) {
    return IsSingular(role_flag.role) || listed.contains(role_flag.pattern);
  });
  std::ranges::sort(role_flags, [](const RoleFlag& a, const RoleFlag& b) {
    // Of two equally strong globs, the longer is more specific.
    return std::tuple(b.Strength(), b.pattern.size(), a.pattern, a.role) <
           std::tuple(a.Strength(), a.pattern.size(), b.pattern, b.role);
  });
  return role_flags;
}

Column AsGlob(const RoleFlag& role_flag) {
  Column glob;
  glob.set_name(role_flag.pattern);
  glob.set_role(role_flag.role);
  return glob;
}

void AddUnlisted(const Schema& schema, LateRoles& roles) {
  const auto add_globs = [&](bool exact) {
    for (const Column& glob : schema.role_globs()) {
      if (IsGlob(glob.name()) != exact) roles.AddGlob(glob.name(), glob.role());
    }
  };
  add_globs(true);
  for (const auto* columns : {&schema.columns(), &schema.role_globs()}) {
    for (const Column& column : *columns) {
      if (column.role() == Column::IGNORED && !IsGlob(column.name()))
        roles.AddGlob(NestedName(column.name(), "*"), Column::IGNORED);
    }
  }
  add_globs(false);
  if (schema.open()) roles.AddGlob("*", Column::CATEGORY);
}

}  // namespace

void OpenSchema(const InputOptions& options, Schema& schema) {
  schema.set_open(true);
  for (const RoleFlag& role_flag : RoleFlagsOnUnlisted(options, schema))
    *schema.add_role_globs() = AsGlob(role_flag);
}

absl::Status ReviseRoleGlobs(const InputOptions& options, Schema& schema) {
  const LateRoles stored = RolesOfUnlisted(schema);
  const GlobList added = ColumnGlobs(options.add_columns());
  auto& globs = *schema.mutable_role_globs();
  std::vector<Column> revised;
  for (const RoleFlag& role_flag : RoleFlagsOnUnlisted(options, schema)) {
    // Looking up a glob as if it were a name gives the role of the columns that
    // it matches.
    const Column::Role old =
        stored.Of(role_flag.pattern).value_or(Column::CATEGORY);
    if (old == role_flag.role) continue;
    if (role_flag.role != Column::IGNORED &&
        !added.Matches(role_flag.pattern)) {
      return UsageError(
          role_flag.flag, " contradicts the stored role of ",
          Quoted(role_flag.pattern), ", which is ", RoleName(old),
          ". The roles in a model cannot change, but you can give a role to a "
          "new key if you also name it in --add-columns");
    }
    revised.push_back(AsGlob(role_flag));
  }
  revised.insert(revised.end(), globs.begin(), globs.end());
  globs = {revised.begin(), revised.end()};
  return absl::OkStatus();
}

LateRoles RolesOfUnlisted(const Schema& schema) {
  LateRoles roles;
  AddUnlisted(schema, roles);
  return roles;
}

LateRoles RolesOfAll(const Schema& schema) {
  LateRoles roles;
  for (const Column& column : schema.columns())
    roles.AddName(column.name(),
                  IsFeature(column.role()) ? column.role() : Column::IGNORED);
  AddUnlisted(schema, roles);
  return roles;
}

LateRoles RolesInRun(const InputRequest& request, const Schema& schema) {
  LateRoles roles = RolesOfAll(schema);
  for (const std::string& item : request.options.ignore())
    roles.AddGlob(ColumnName(item), Column::IGNORED);
  if (!request.extends_schema) roles.AddGlob("*", Column::IGNORED);
  return roles;
}

}  // namespace ftrl
