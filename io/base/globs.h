// Matches names against glob patterns, in which `*` stands for any run of
// characters and no other character is special.

#ifndef FTRL_IO_BASE_GLOBS_H_
#define FTRL_IO_BASE_GLOBS_H_

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/base/hash_tables.h"

namespace ftrl {

bool IsGlob(absl::string_view pattern);
bool MatchesGlob(absl::string_view pattern, absl::string_view text);

// A list of patterns, numbered from 0 in the order in which they are added. A
// lookup tries only the patterns whose prefix (the text before the first `*`)
// matches, so it stays fast with thousands of them.
class GlobList {
 public:
  GlobList() = default;
  template <typename Patterns>
  explicit GlobList(const Patterns& patterns) {
    for (const auto& pattern : patterns) Add(pattern);
  }

  void Add(absl::string_view pattern);
  // Adds a literal name, in which `*` is an ordinary character.
  void AddName(absl::string_view name);

  bool has_wildcards() const { return !wildcards_.empty(); }
  bool Matches(absl::string_view name) const { return !Matching(name).empty(); }
  // Returns the numbers of the patterns that match `name`, in ascending order.
  std::vector<uint32_t> Matching(absl::string_view name) const;

 private:
  using Wildcard = std::pair<std::string, uint32_t>;

  uint32_t size_ = 0;
  HashMap<std::string, std::vector<uint32_t>> names_;
  HashMap<std::string, std::vector<Wildcard>> wildcards_;  // By prefix.
  std::set<size_t> prefix_sizes_;
};

// Returns the indices of the names that match `pattern`. The names must be
// sorted and distinct.
std::vector<uint32_t> MatchingNames(absl::string_view pattern,
                                    const std::vector<std::string>& sorted);

}  // namespace ftrl

#endif  // FTRL_IO_BASE_GLOBS_H_
