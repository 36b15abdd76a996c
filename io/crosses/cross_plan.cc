#include "io/crosses/cross_plan.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "absl/algorithm/container.h"
#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"

namespace ftrl {
namespace {

// Returns `combination` with `item` inserted in sorted order.
Combination WithItem(Combination combination, uint32_t item) {
  uint32_t at = combination.size++;
  for (; at > 0 && combination.places[at - 1] > item; --at)
    combination.places[at] = combination.places[at - 1];
  combination.places[at] = item;
  return combination;
}

}  // namespace

absl::Status AddCombinations(std::span<const std::span<const uint32_t>> lists,
                             std::vector<Combination>& out) {
  if (absl::c_any_of(lists, [](const auto& list) { return list.empty(); }))
    return absl::OkStatus();

  std::vector<Combination> partial(1);
  std::vector<Combination> longer;
  for (const std::span<const uint32_t> list : lists) {
    // A combination is generated at most once for each of its items, so this
    // many candidates must exceed the limit even without duplicates.
    if (partial.size() * list.size() > (partial[0].size + 1) * kMaxCrosses)
      return TooManyCrosses();
    longer.clear();
    longer.reserve(partial.size() * list.size());
    for (const Combination& start : partial) {
      for (const uint32_t item : list) longer.push_back(WithItem(start, item));
    }
    FTRL_RETURN_IF_ERROR(KeepDistinct(longer));
    partial.swap(longer);
  }
  out.insert(out.end(), partial.begin(), partial.end());
  return absl::OkStatus();
}

absl::Status KeepDistinct(std::vector<Combination>& combinations) {
  std::sort(combinations.begin(), combinations.end());
  combinations.erase(std::unique(combinations.begin(), combinations.end()),
                     combinations.end());
  return combinations.size() > kMaxCrosses ? TooManyCrosses()
                                           : absl::OkStatus();
}

absl::Status TooManyCrosses() {
  return UsageError("the crosses exceed the limit of ", WithCommas(kMaxCrosses),
                    ". Give fewer or narrower --cross patterns");
}

absl::StatusOr<std::shared_ptr<const CrossPlan>> CrossPlan::Of(
    const Schema& schema) {
  HashMap<absl::string_view, uint32_t> places;
  std::vector<absl::string_view> globs;
  for (const Cross& cross : schema.crosses()) {
    if (cross.fields_size() < 2 || cross.fields_size() > int{kMaxCrossFields})
      return DataError("a stored cross is invalid");
    for (const std::string& glob : cross.fields()) {
      if (places.try_emplace(glob).second) globs.push_back(glob);
    }
  }
  std::sort(globs.begin(), globs.end());

  auto plan = std::make_shared<CrossPlan>();
  const bool fixed = HasFixedFields(schema);
  for (uint32_t place = 0; place < globs.size(); ++place) {
    places[globs[place]] = place;
    fixed ? plan->globs_.AddName(globs[place]) : plan->globs_.Add(globs[place]);
  }
  plan->crosses_.reserve(schema.crosses_size());
  for (const Cross& cross : schema.crosses()) {
    Combination& own = plan->crosses_.emplace_back();
    for (const std::string& glob : cross.fields())
      own.places[own.size++] = places[glob];
    plan->longest_ = std::max<size_t>(plan->longest_, own.size);
  }

  // Most fields that match a glob have the same kind as the glob's own text, so
  // adding those kinds now avoids replanning later.
  plan->kinds_of_glob_.resize(globs.size());
  plan->kinds_[{}] = kUncrossed;
  for (const absl::string_view glob : globs) plan->AddKind(glob);
  FTRL_RETURN_IF_ERROR(plan->MakeGroups());
  return plan;
}

std::optional<uint32_t> CrossPlan::KindOf(absl::string_view field) const {
  const auto found = kinds_.find(globs_.Matching(field));
  return found == kinds_.end() ? std::nullopt : std::optional(found->second);
}

absl::StatusOr<std::shared_ptr<const CrossPlan>> CrossPlan::With(
    absl::string_view field) const {
  auto plan = std::make_shared<CrossPlan>(*this);
  plan->AddKind(field);
  FTRL_RETURN_IF_ERROR(plan->MakeGroups());
  return plan;
}

void CrossPlan::AddKind(absl::string_view field) {
  const auto kind = static_cast<uint32_t>(kinds_.size());
  const auto [entry, is_new] = kinds_.try_emplace(globs_.Matching(field), kind);
  if (!is_new) return;
  for (const uint32_t glob : entry->first) kinds_of_glob_[glob].push_back(kind);
}

absl::Status CrossPlan::MakeGroups() {
  std::vector<Combination> given;
  sources_.clear();
  for (uint32_t cross = 0; cross < crosses_.size(); ++cross) {
    std::array<std::span<const uint32_t>, kMaxCrossFields> lists;
    for (uint32_t k = 0; k < crosses_[cross].size; ++k)
      lists[k] = kinds_of_glob_[crosses_[cross].places[k]];
    FTRL_RETURN_IF_ERROR(
        AddCombinations({lists.data(), crosses_[cross].size}, given));
    if (given.size() > 2 * kMaxCrosses) return TooManyCrosses();
    while (sources_.size() < given.size())
      sources_.push_back({static_cast<uint32_t>(sources_.size()), cross});
  }

  std::sort(sources_.begin(), sources_.end(), [&](Source a, Source b) {
    const Combination& x = given[a.combination];
    const Combination& y = given[b.combination];
    return std::tie(x.places[0], x) < std::tie(y.places[0], y);
  });
  std::vector<Combination> distinct;
  for (Source& source : sources_) {
    if (distinct.empty() || distinct.back() != given[source.combination])
      distinct.push_back(given[source.combination]);
    source.combination = static_cast<uint32_t>(distinct.size() - 1);
  }
  AddTails(distinct);

  group_starts_.assign(kinds() + 1, 0);
  for (const Group& group : groups_)
    ++group_starts_[group.prefix.places[0] + 1];
  std::partial_sum(group_starts_.begin(), group_starts_.end(),
                   group_starts_.begin());
  return absl::OkStatus();
}

void CrossPlan::AddTails(const std::vector<Combination>& combinations) {
  const auto last_of = [&](uint32_t i) {
    return combinations[i].items().back();
  };
  const auto prefix_of = [&](uint32_t i) {
    Combination prefix = combinations[i];
    prefix.places[--prefix.size] = 0;
    return prefix;
  };

  groups_.clear();
  tails_.clear();
  HashMap<std::vector<uint32_t>, uint32_t> tail_places;
  for (uint32_t i = 0; i < combinations.size();) {
    Group& group = groups_.emplace_back(Group{prefix_of(i), kSameKind, i});
    if (last_of(i) == group.prefix.items().back()) {
      ++i;
      continue;
    }
    std::vector<uint32_t> tail;
    for (; i < combinations.size() && prefix_of(i) == group.prefix; ++i)
      tail.push_back(last_of(i));
    const auto [entry, is_new] = tail_places.try_emplace(tail, tails_.size());
    if (is_new) tails_.push_back(std::move(tail));
    group.tail = entry->second;
  }
}

}  // namespace ftrl
