#include "trainer/tune/role_proposals.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "io/formats/format_table.h"
#include "io/schema/open_schema.h"
#include "io/schema/role_flags.h"
#include "trainer/defaults/train_config.h"
#include "trainer/profile/traits.h"

namespace ftrl {
namespace {

using Requirement = RoleProposal::Requirement;
using Proposals = std::vector<RoleProposal>;

// Returns the columns or fields that no flag names and whose profiles pass
// `test`, in the order in which the rows have them.
template <typename Test>
Names FieldsWithoutRole(const Sample& sample, const InputOptions& input,
                        const Test& test) {
  const RoleFlags role_flags(input);
  const LateRoles roles = RolesOfAll(sample.schema);
  const bool table = IsTable(sample.schema.dialect().format());
  std::set<std::string> derived;
  for (const Column& column : sample.schema.columns()) {
    if (column.has_source()) derived.insert(column.name());
  }
  Names names;
  for (const std::string& name : sample.profile.Names()) {
    Column column;
    column.set_name(ColumnName(name));
    const absl::StatusOr<const RoleFlag*> role_flag = role_flags.On(column);
    const bool fits = !table || roles.Of(name) == Column::CATEGORY;
    if (fits && CanBeNamed(name) && role_flag.ok() && *role_flag == nullptr &&
        !derived.contains(name) && test(sample.profile.Of(name)))
      names.push_back(name);
  }
  return names;
}

// Returns options in which `flag` lists `names`.
InputOptions OptionsWith(
    google::protobuf::RepeatedPtrField<std::string>* (InputOptions::*flag)(),
    const Names& names) {
  InputOptions options;
  (options.*flag)()->Add(names.begin(), names.end());
  return options;
}

bool IsTimeColumn(const ColumnProfile& column) {
  return !TimeFormatOf(column).empty();
}

Proposals Times(const Sample& sample, const InputOptions& input) {
  const Names names = FieldsWithoutRole(sample, input, IsTimeColumn);
  if (names.empty()) return {};
  RoleProposal proposal = {"times", Requirement::kNoLoss, {}};
  if (!input.has_time()) {
    InputOptions timed = OptionsWith(&InputOptions::mutable_ignore,
                                     {names.begin() + 1, names.end()});
    timed.set_time(names[0]);
    const absl::string_view format = TimeFormatOf(sample.profile.Of(names[0]));
    if (!input.dialect().has_time_format() && format != Dialect().time_format())
      timed.mutable_dialect()->set_time_format(std::string(format));
    proposal.alternatives = {timed, timed};
    proposal.alternatives[0].add_ignore(names[0] + ".*");
  }
  proposal.alternatives.push_back(
      OptionsWith(&InputOptions::mutable_ignore, names));
  return {proposal};
}

RoleProposal Bucketing(const Sample& sample, const Names& names,
                       const char* reason, Requirement requirement) {
  RoleProposal proposal = {
      reason, requirement, {OptionsWith(&InputOptions::mutable_bucket, names)}};
  InputOptions mixed;
  for (const std::string& name : names) {
    const bool is_scaled =
        std::ranges::all_of(NumbersOf(sample.profile.Of(name)),
                            [](double x) { return std::abs(x) <= 10; });
    is_scaled ? mixed.add_numeric(name) : mixed.add_bucket(name);
  }
  if (!mixed.numeric().empty()) proposal.alternatives.push_back(mixed);
  return proposal;
}

// Whole numbers may be ids, and only a trial can tell. So each such column gets
// a trial of its own, unless there are too many.
Proposals BucketingEach(const Sample& sample, const Names& names,
                        const char* reason, Requirement requirement) {
  constexpr size_t kMaxTrials = 32;
  if (names.size() > kMaxTrials)
    return {Bucketing(sample, names, reason, requirement)};
  Proposals proposals;
  for (const std::string& name : names)
    proposals.push_back(Bucketing(sample, {name}, reason, requirement));
  return proposals;
}

Proposals Fractions(const Sample& sample, const InputOptions& input) {
  const Names names = FieldsWithoutRole(sample, input, HoldsFractions);
  if (names.empty()) return {};
  return {Bucketing(sample, names, "magnitudes", Requirement::kNoLoss)};
}

Proposals Counts(const Sample& sample, const InputOptions& input) {
  return BucketingEach(sample, FieldsWithoutRole(sample, input, MayHoldCounts),
                       "magnitudes", Requirement::kNoLoss);
}

// When each number occurs in few rows, its magnitude may predict better than
// its identity. Bucketing an id may also win a trial, but crosses and factors
// need the id itself, so this must show a real gain.
Proposals RareNumbers(const Sample& sample, const InputOptions& input) {
  constexpr double kMinDistinct = 20;
  constexpr double kMaxUses = 100;
  const Names names =
      FieldsWithoutRole(sample, input, [](const ColumnProfile& column) {
        const double distinct = column.values.Distinct();
        return !NumbersOf(column).empty() && !IsTimeColumn(column) &&
               !IsNumbering(column) && distinct >= kMinDistinct &&
               static_cast<double>(column.cells) <= kMaxUses * distinct;
      });
  return BucketingEach(sample, names, "numbers with many values",
                       Requirement::kGain);
}

Proposals Lists(const Sample& sample, const InputOptions& input) {
  const Dialect& dialect = input.dialect();
  const bool is_fixed = dialect.has_multi_separator() || !input.multi().empty();
  RoleProposal proposal = {"lists", Requirement::kNoLoss, {}};
  for (const char separator : {',', '|', ';', '\x02', ' '}) {
    const std::string text(1, separator);
    if (is_fixed && text != dialect.multi_separator()) continue;
    const Names names =
        FieldsWithoutRole(sample, input, [&](const ColumnProfile& column) {
          // Words are worth splitting only where whole texts are rare.
          const bool is_rare =
              separator != ' ' || static_cast<double>(column.cells) <=
                                      100 * column.values.Distinct();
          return ShareHolding(column, separator) >= 0.1 && is_rare &&
                 !IsTimeColumn(column);
        });
    if (names.empty()) continue;
    InputOptions& alternative = proposal.alternatives.emplace_back(
        OptionsWith(&InputOptions::mutable_multi, names));
    if (text != dialect.multi_separator())
      alternative.mutable_dialect()->set_multi_separator(text);
    if (separator == ' ' && proposal.alternatives.size() == 1)
      proposal.requirement = Requirement::kGain;
  }
  return {proposal};
}

Proposals Ids(const Sample& sample, const InputOptions& input) {
  const Names open = FieldsWithoutRole(
      sample, input, [](const ColumnProfile&) { return true; });
  Names unique;
  Names all;
  for (const std::string& name : open) {
    const ColumnProfile& column = sample.profile.Of(name);
    // What is rare in a part of the input may recur in the rest.
    const bool is_unique =
        IsUnique(column, sample.is_whole_input ? 0.95 : 0.99);
    // A request id fills a short run of rows and never returns. A user id by
    // which the rows are sorted has longer runs, or else is one of few columns.
    const bool never_returns =
        NeverReturns(column) &&
        static_cast<double>(column.cells) <= 30 * column.values.Distinct() &&
        open.size() > 4;
    if (is_unique) unique.push_back(name);
    if (is_unique || never_returns) all.push_back(name);
  }
  if (all.empty() || all.size() == sample.profile.columns.size()) return {};
  RoleProposal proposal = {"ids, whose values later rows do not have",
                           Requirement::kNoLoss,
                           {OptionsWith(&InputOptions::mutable_ignore, all)}};
  if (!unique.empty() && unique != all)
    proposal.alternatives.push_back(
        OptionsWith(&InputOptions::mutable_ignore, unique));
  return {proposal};
}

}  // namespace

Names PossibleKeys(const Sample& sample, InputOptions input) {
  constexpr size_t kMaxKeys = 8;
  constexpr double kMinDistinct = 10;
  input.clear_category();
  Names names =
      FieldsWithoutRole(sample, input, [](const ColumnProfile& column) {
        const double distinct = column.values.Distinct();
        return distinct >= kMinDistinct && !IsTimeColumn(column) &&
               static_cast<double>(column.cells) >= 1.5 * distinct;
      });
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) {
    return sample.profile.Of(name).values.Distinct();
  });
  names.resize(std::min(names.size(), kMaxKeys));
  return names;
}

std::vector<RoleProposer> RoleProposers() {
  return {{Times, true}, {Fractions, true}, {Counts}, {Lists},
          {Ids},         {RareNumbers}};
}

}  // namespace ftrl
