// The crosses of a schema, laid out for the loops that make them.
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

// The ways to take one item from each of a few lists.

// Rising items, which may repeat. Those that differ only in their last item
// sort side by side.
struct Combination {
  std::span<const uint32_t> items() const { return {places.data(), size}; }
  auto operator<=>(const Combination&) const = default;

  uint32_t size = 0;
  std::array<uint32_t, kMaxCrossFields> places = {};
};

// Appends each distinct one. There are at most kMaxCrossFields `lists`, each of
// distinct items. Refuses quickly past kMaxCrosses.
absl::Status AddCombinations(std::span<const std::span<const uint32_t>> lists,
                             std::vector<Combination>& out);

// Sorts them and drops the repeats. Refuses past kMaxCrosses.
absl::Status KeepDistinct(std::vector<Combination>& combinations);

absl::Status TooManyCrosses();

// It never changes, so any number of threads may share one.
class CrossPlan {
 public:
  static constexpr uint32_t kUncrossed = 0;  // The kind that matches no glob.
  static constexpr uint32_t kSameKind = ~uint32_t{0};

  // The combinations of kinds that differ only in their last share one inner
  // loop.
  struct Group {
    Combination prefix;
    // An index into tails(), or kSameKind if the prefix's last kind repeats.
    uint32_t tail;
    // Combinations are numbered through the groups, and along each tail.
    uint32_t first_combination;
  };

  // A cross of the schema that gives a combination.
  struct Source {
    uint32_t combination;
    uint32_t cross;
  };

  static absl::StatusOr<std::shared_ptr<const CrossPlan>> Of(
      const Schema& schema);

  // Unset for a field of a new kind, which needs the plan that With gives.
  std::optional<uint32_t> KindOf(absl::string_view field) const;
  // The kinds keep their numbers.
  absl::StatusOr<std::shared_ptr<const CrossPlan>> With(
      absl::string_view field) const;

  size_t kinds() const { return kinds_.size(); }
  const std::vector<Group>& groups() const { return groups_; }
  // The groups whose prefix starts with kind k are from item k to item k + 1.
  const std::vector<uint32_t>& group_starts() const { return group_starts_; }
  // Rising lists of last kinds.
  const std::vector<std::vector<uint32_t>>& tails() const { return tails_; }
  const std::vector<Source>& sources() const { return sources_; }
  size_t combinations() const {
    return sources_.empty() ? 0 : sources_.back().combination + 1;
  }

  // The most fields in a cross.
  size_t longest() const { return longest_; }
  // Whether each crossed kind is one field, numbered in the order of the names.
  bool in_name_order() const { return !globs_.has_wildcards(); }

 private:
  void AddKind(absl::string_view field);
  absl::Status MakeGroups();
  void AddTails(const std::vector<Combination>& combinations);

  GlobList globs_;
  std::vector<Combination> crosses_;                // Of places in `globs_`.
  HashMap<std::vector<uint32_t>, uint32_t> kinds_;  // By their globs.
  std::vector<std::vector<uint32_t>> kinds_of_glob_;
  size_t longest_ = 0;

  std::vector<Group> groups_;
  std::vector<uint32_t> group_starts_;
  std::vector<std::vector<uint32_t>> tails_;
  std::vector<Source> sources_;
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_CROSS_PLAN_H_
