#include "io/schema/open_schema.h"

#include <algorithm>
#include <tuple>

#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/schema/claims.h"

namespace ftrl {
namespace {

// Strongest first.
std::vector<Claim> ClaimsOnUnlisted(const InputOptions& options,
                                    const Schema& schema) {
  const std::vector<std::string> names = ColumnNames(schema);
  const HashSet<absl::string_view> listed(names.begin(), names.end());
  std::vector<Claim> claims = ClaimsOf(options);
  std::erase_if(claims, [&](const Claim& claim) {
    return IsSingular(claim.role) || listed.contains(claim.pattern);
  });
  std::sort(claims.begin(), claims.end(), [](const Claim& a, const Claim& b) {
    // Of two globs, the longer says more.
    return std::tuple(b.Strength(), b.pattern.size(), a.pattern, a.role) <
           std::tuple(a.Strength(), a.pattern.size(), b.pattern, b.role);
  });
  return claims;
}

Column AsGlob(const Claim& claim) {
  Column glob;
  glob.set_name(claim.pattern);
  glob.set_role(claim.role);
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
  for (const Claim& claim : ClaimsOnUnlisted(options, schema))
    *schema.add_role_globs() = AsGlob(claim);
}

absl::Status ReviseRoleGlobs(const InputOptions& options, Schema& schema) {
  const LateRoles stored = RolesOfUnlisted(schema);
  const GlobList added = ColumnGlobs(options.add_columns());
  auto& globs = *schema.mutable_role_globs();
  std::vector<Column> revised;
  for (const Claim& claim : ClaimsOnUnlisted(options, schema)) {
    // A glob, taken as a name, stands for the columns that it matches.
    const Column::Role old =
        stored.Of(claim.pattern).value_or(Column::CATEGORY);
    if (old == claim.role) continue;
    if (claim.role != Column::IGNORED && !added.Matches(claim.pattern)) {
      return UsageError(claim.flag, " contradicts the stored role of ",
                        Quoted(claim.pattern), ", which is ", RoleName(old),
                        "; roles cannot change, but a key that is new may have "
                        "one with --add-columns");
    }
    revised.push_back(AsGlob(claim));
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

LateRoles LateRolesOf(const InputOptions& options, Purpose purpose,
                      const Schema& schema) {
  LateRoles roles;
  for (const Column& column : schema.columns())
    roles.AddName(column.name(),
                  IsFeature(column.role()) ? column.role() : Column::IGNORED);
  AddUnlisted(schema, roles);
  for (const std::string& item : options.ignore())
    roles.AddGlob(ColumnName(item), Column::IGNORED);
  if (purpose == Purpose::kEval || purpose == Purpose::kPredict)
    roles.AddGlob("*", Column::IGNORED);
  return roles;
}

}  // namespace ftrl
