#include "trainer/tune/role_proposals.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "io/formats/format_table.h"
#include "io/schema/claims.h"
#include "io/schema/open_schema.h"
#include "trainer/tune/recipe.h"

namespace ftrl {
namespace {

using Burden = RoleProposal::Burden;

enum class Among : uint8_t { kAll, kCategories };

// The columns or fields that no flag names, and that pass `test`.
template <typename Test>
Names OpenFields(const Sample& sample, const InputOptions& input, Among among,
                 const Test& test) {
  const Claims claims(input);
  const LateRoles roles = LateRolesOf({}, Purpose::kTrain, sample.schema);
  const bool table = IsTable(sample.schema.dialect().format());
  std::set<std::string> derived;
  for (const Column& column : sample.schema.columns()) {
    if (column.has_source()) derived.insert(column.name());
  }
  Names names;
  for (const auto& [name, profile] : sample.fields) {
    Column column;
    column.set_name(ColumnName(name));
    const absl::StatusOr<const Claim*> claim = claims.On(column);
    const bool fits =
        among == Among::kAll || !table || roles.Of(name) == Column::CATEGORY;
    if (fits && CanBeNamed(name) && claim.ok() && *claim == nullptr &&
        !derived.contains(name) && test(name, profile))
      names.push_back(name);
  }
  return names;
}

InputOptions Naming(
    google::protobuf::RepeatedPtrField<std::string>* (InputOptions::*flag)(),
    const Names& names) {
  InputOptions options;
  (options.*flag)()->Add(names.begin(), names.end());
  return options;
}

// Whether the field's being filled, or having its commonest value, tells a
// class for certain.
bool GivesLabelAway(const FieldProfile& field, const ClassCounts& all) {
  const auto only = [&](const ClassCounts& rows, size_t label) {
    return rows[1 - label] == 0 && all[1 - label] > 0 &&
           IsBeyondChance(rows[label], all[label], all[0] + all[1]);
  };
  const auto less = [](const ClassCounts& a, const ClassCounts& b) {
    return ClassCounts{a[0] - b[0], a[1] - b[1]};
  };
  // Rows that are all of the commoner class are often just poor ones.
  const size_t rare = all[1] <= all[0];
  const bool has_lists = field.uses > field.filled[0] + field.filled[1];
  return only(field.filled, 0) || only(field.filled, 1) ||
         only(less(all, field.filled), rare) ||
         (!has_lists && only(less(field.filled, field.commonest), rare));
}

RoleProposal Leaks(const Sample& sample, const InputOptions& input) {
  const Names names = OpenFields(
      sample, input, Among::kAll, [&](const auto&, const FieldProfile& field) {
        return FindRole(sample.schema, Column::IMPRESSIONS) == nullptr &&
               GivesLabelAway(field, sample.classes);
      });
  if (names.empty()) return {};
  return {"likely to leak the label",
          Burden::kNone,
          {Naming(&InputOptions::mutable_ignore, names)}};
}

bool IsTimeColumn(const std::string& name, const FieldProfile& field) {
  return field.look.HoldsTimes() && !NamedAsId(name);
}

RoleProposal Times(const Sample& sample, const InputOptions& input) {
  const Names names =
      OpenFields(sample, input, Among::kCategories, IsTimeColumn);
  if (names.empty()) return {};
  RoleProposal proposal = {"times",
                           Burden::kNoLoss,
                           {},
                           Naming(&InputOptions::mutable_category, names)};
  if (!input.has_time()) {
    InputOptions timed =
        Naming(&InputOptions::mutable_ignore, {names.begin() + 1, names.end()});
    timed.set_time(names[0]);
    const absl::string_view format =
        sample.fields.at(names[0]).look.time_format();
    if (!input.dialect().has_time_format() && format != Dialect().time_format())
      timed.mutable_dialect()->set_time_format(std::string(format));
    proposal.ways = {timed, timed};
    proposal.ways[0].add_ignore(names[0] + ".*");
  }
  proposal.ways.push_back(Naming(&InputOptions::mutable_ignore, names));
  return proposal;
}

RoleProposal Bucketing(const Sample& sample, const Names& names,
                       const char* reason, Burden burden) {
  if (names.empty()) return {};
  RoleProposal proposal = {reason,
                           burden,
                           {Naming(&InputOptions::mutable_bucket, names)},
                           Naming(&InputOptions::mutable_category, names)};
  InputOptions mixed;
  for (const std::string& name : names) {
    const bool is_scaled =
        std::ranges::all_of(sample.fields.at(name).look.numbers(),
                            [](double x) { return std::abs(x) <= 10; });
    is_scaled ? mixed.add_numeric(name) : mixed.add_bucket(name);
  }
  if (!mixed.numeric().empty()) proposal.ways.push_back(mixed);
  return proposal;
}

RoleProposal Magnitudes(const Sample& sample, const InputOptions& input) {
  return Bucketing(
      sample,
      OpenFields(sample, input, Among::kCategories,
                 [](const std::string& name, const FieldProfile& field) {
                   return field.look.IsMagnitude(name) &&
                          !IsTimeColumn(name, field);
                 }),
      "magnitudes", Burden::kNoLoss);
}

// With few rows for each number, its size may say more than it does.
RoleProposal RareNumbers(const Sample& sample, const InputOptions& input) {
  constexpr uint64_t kLeastDistinct = 20;
  constexpr uint64_t kMostUses = 100;
  RoleProposal proposal = Bucketing(
      sample,
      OpenFields(sample, input, Among::kCategories,
                 [](const std::string& name, const FieldProfile& field) {
                   return !field.look.numbers().empty() && !NamedAsId(name) &&
                          !IsTimeColumn(name, field) &&
                          field.distinct >= kLeastDistinct &&
                          field.uses <= kMostUses * field.distinct;
                 }),
      "numbers with many values", Burden::kGain);
  proposal.otherwise.Clear();
  return proposal;
}

RoleProposal Lists(const Sample& sample, const InputOptions& input) {
  const Dialect& dialect = input.dialect();
  const bool is_fixed = dialect.has_multi_separator() || !input.multi().empty();
  RoleProposal proposal = {"lists", Burden::kNoLoss, {}};
  for (const char separator : kListSeparators) {
    const std::string text(1, separator);
    if (is_fixed && text != dialect.multi_separator()) continue;
    const Names names = OpenFields(
        sample, input, Among::kCategories,
        [&](const std::string& name, const FieldProfile& field) {
          // Words are worth splitting only where whole texts are rare.
          const bool is_rare =
              separator != ' ' || field.uses <= 100 * field.distinct;
          return field.cells > 0 &&
                 10 * field.cells_with.at(separator) >= field.cells &&
                 is_rare && !IsTimeColumn(name, field);
        });
    if (names.empty()) continue;
    InputOptions& way =
        proposal.ways.emplace_back(Naming(&InputOptions::mutable_multi, names));
    if (text != dialect.multi_separator())
      way.mutable_dialect()->set_multi_separator(text);
    if (separator == ' ' && proposal.ways.size() == 1)
      proposal.burden = Burden::kGain;
  }
  return proposal;
}

RoleProposal Ids(const Sample& sample, const InputOptions& input) {
  const Names open = OpenFields(sample, input, Among::kCategories,
                                [](const auto&, const auto&) { return true; });
  Names unique;
  Names all;
  for (const std::string& name : open) {
    const FieldProfile& field = sample.fields.at(name);
    // What is rare in a part of the input may recur in the rest.
    const bool is_unique =
        100 * field.distinct >= (sample.is_whole ? 95 : 99) * field.uses;
    // As a request's id does. Users by which the rows are sorted have longer
    // runs, or else are one of few columns.
    const bool never_returns = 50 * field.returns < field.uses &&
                               field.uses <= 30 * field.distinct &&
                               open.size() > 4;
    if (field.uses < 100) continue;
    if (is_unique) unique.push_back(name);
    if (is_unique || never_returns) all.push_back(name);
  }
  if (all.empty() || all.size() == sample.fields.size()) return {};
  RoleProposal proposal = {"ids, whose values later rows do not have",
                           Burden::kNoLoss,
                           {Naming(&InputOptions::mutable_ignore, all)}};
  if (!unique.empty() && unique != all)
    proposal.ways.push_back(Naming(&InputOptions::mutable_ignore, unique));
  return proposal;
}

}  // namespace

std::vector<RoleProposer> RoleProposers() {
  return {Leaks, Times, Magnitudes, Lists, Ids, RareNumbers};
}

}  // namespace ftrl
