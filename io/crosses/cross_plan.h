// CrossPlan arranges the crosses of a schema for the loops that generate them.
//
// Fields that match the same globs form a "kind", and crosses are planned
// between kinds. So `*:*` is one pair of one kind however many namespaces come,
// and a table's column is a kind of its own.

#ifndef FTRL_IO_CROSSES_CROSS_PLAN_H_
#define FTRL_IO_CROSSES_CROSS_PLAN_H_

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/input.pb.h"

namespace ftrl {

// A sorted list of items, which may repeat. Combinations that differ only in
// their last item are adjacent in sort order.
struct Combination {
  std::span<const uint32_t> items() const { return {places.data(), size}; }
  auto operator<=>(const Combination&) const = default;

  uint32_t size = 0;
  std::array<uint32_t, kMaxCrossFields> places = {};
};

// Appends to `out` each distinct combination of one item from each list. There
// must be at most kMaxCrossFields lists, each without duplicates. Fails early
// if there would be more than kMaxCrosses combinations.
absl::Status AddCombinations(std::span<const std::span<const uint32_t>> lists,
                             std::vector<Combination>& out);

// Sorts `combinations` and removes duplicates. Fails if more than kMaxCrosses
// remain.
absl::Status KeepDistinct(std::vector<Combination>& combinations);

// Returns the usage error for exceeding kMaxCrosses.
absl::Status TooManyCrosses();

// A plan is immutable, so any number of threads may share one.
class CrossPlan {
 public:
  static constexpr uint32_t kUncrossed = 0;  // The kind that matches no glob.
  static constexpr uint32_t kSameKind = ~uint32_t{0};

  // A group holds the combinations of kinds that differ only in their last
  // kind. They share one inner loop.
  struct Group {
    Combination prefix;
    // An index into tails(), or kSameKind if the prefix's last kind repeats.
    uint32_t tail;
    // Combinations are numbered group by group, in the order of each tail.
    uint32_t first_combination;
  };

  // Links a combination to a cross of the schema that produces it.
  struct Source {
    uint32_t combination;
    uint32_t cross;
  };

  // Plans the crosses of `schema`. Fails if one is invalid or there are too
  // many.
  static absl::StatusOr<std::shared_ptr<const CrossPlan>> Of(
      const Schema& schema);

  // Returns the kind of `field`, or nullopt if this plan lacks that kind.
  std::optional<uint32_t> KindOf(absl::string_view field) const;
  // Returns a copy of the plan that also has the kind of `field`. Existing
  // kinds keep their numbers.
  absl::StatusOr<std::shared_ptr<const CrossPlan>> With(
      absl::string_view field) const;

  size_t kinds() const { return kinds_.size(); }
  const std::vector<Group>& groups() const { return groups_; }
  // The groups whose prefix starts with kind k have the indices
  // [group_starts()[k], group_starts()[k + 1]).
  const std::vector<uint32_t>& group_starts() const { return group_starts_; }
  // A tail is the sorted list of a group's last kinds. Groups may share one.
  const std::vector<std::vector<uint32_t>>& tails() const { return tails_; }
  const std::vector<Source>& sources() const { return sources_; }
  size_t combinations() const {
    return sources_.empty() ? 0 : sources_.back().combination + 1;
  }

  // Returns the maximum number of fields in a cross.
  size_t longest() const { return longest_; }
  // Returns true if each crossed kind is a single field, in which case the
  // kinds are numbered in name order.
  bool in_name_order() const { return !globs_.has_wildcards(); }

 private:
  void AddKind(absl::string_view field);
  absl::Status MakeGroups();
  void AddTails(const std::vector<Combination>& combinations);

  GlobList globs_;
  std::vector<Combination> crosses_;                // As indices into `globs_`.
  HashMap<std::vector<uint32_t>, uint32_t> kinds_;  // Keyed by matching globs.
  std::vector<std::vector<uint32_t>> kinds_of_glob_;
  size_t longest_ = 0;

  std::vector<Group> groups_;
  std::vector<uint32_t> group_starts_;
  std::vector<std::vector<uint32_t>> tails_;
  std::vector<Source> sources_;
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_CROSS_PLAN_H_
