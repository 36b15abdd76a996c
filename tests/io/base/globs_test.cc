// Tests that indexed lookups agree with trying every pattern on every name.

#include "io/base/globs.h"

#include <algorithm>
#include <random>

#include "gtest/gtest.h"

namespace ftrl {
namespace {

TEST(GlobsTest, LookupsAgreeWithTryingEveryPair) {
  std::mt19937 random(4);
  const auto draw = [&](absl::string_view letters) {
    std::vector<std::string> words(60);
    for (std::string& word : words) {
      for (size_t left = random() % 5; left > 0; --left)
        word += letters[random() % letters.size()];
    }
    return words;
  };
  const std::vector<std::string> patterns = draw("ab*");
  std::vector<std::string> names = draw("ab");
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());

  std::vector<std::vector<uint32_t>> by_name(names.size());
  for (uint32_t p = 0; p < patterns.size(); ++p) {
    std::vector<uint32_t> matched;
    for (uint32_t n = 0; n < names.size(); ++n) {
      if (!MatchesGlob(patterns[p], names[n])) continue;
      matched.push_back(n);
      by_name[n].push_back(p);
    }
    EXPECT_EQ(MatchingNames(patterns[p], names), matched) << patterns[p];
  }
  const GlobList list(patterns);
  for (size_t n = 0; n < names.size(); ++n)
    EXPECT_EQ(list.Matching(names[n]), by_name[n]) << names[n];
}

}  // namespace
}  // namespace ftrl
