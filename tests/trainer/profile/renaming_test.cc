// Tests that warnings, `check` and `tune --auto` depend on the contents of
// columns and not on their names.

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

class RenamingTest : public CommandTest {
 protected:
  // The columns are a date, a request, a user, an amount, a count and a
  // channel.
  static void WriteDay(const std::string& path, int day,
                       const std::vector<std::string>& names, bool is_broken) {
    std::mt19937 random(day);
    std::string text = "y," + absl::StrJoin(names, ",") + "\n";
    for (int row = 0; row < 3000; ++row) {
      const uint32_t user = 2000 / (1 + random() % 400);
      const uint32_t amount = 1U << random() % 14;
      const uint32_t count = 20000 / (1 + random() % 2000);
      const bool is_beta = random() % 3 == 0;
      const uint32_t chance =
          5 + 25 * (user % 2) + 30 * int{amount > 100} + 30 * int{count > 20};
      absl::StrAppend(
          &text, int{random() % 100 < chance}, ",", day, ",r", day, "-",
          row / 4, ",", user, ",", amount + random() % amount, ".",
          1 + random() % 99, ",", count, ",",
          is_broken ? (is_beta ? "b" : "s") : (is_beta ? "beta" : "stable"),
          "\n");
    }
    WriteFile(path, text);
  }

  // Returns all that the commands decide, with each column's name replaced by
  // its position.
  std::string Decisions(const std::vector<std::string>& names) {
    WriteDay("1.csv", 1, names, false);
    WriteDay("2.csv", 2, names, false);
    WriteDay("broken.csv", 2, names, true);
    // A name seeds its column's hashes, so the table is too large to collide.
    std::string text = Ok("train 1.csv -o m --l1 0 --bits 24").warnings;
    for (const char* day : {"2.csv", "broken.csv"}) {
      text += Ok(absl::StrCat("predict -o p m ", day)).warnings;
      const Summary checked =
          Ok(absl::StrCat("check m --reference 1.csv -- ", day)).summary;
      for (const ColumnDrift& column : checked.drift->columns)
        text += column.drifted()
                    ? absl::StrCat(day, ": ", column.column, " drifts\n")
                    : "";
    }
    const Summary tuned =
        Ok("tune 1.csv --auto --bits 20 --factors 0 --cross none --alpha 0.1")
            .summary;
    for (const std::string& flag : tuned.chosen_flags) {
      for (const std::string& name : names)
        text +=
            absl::StrContains(flag, name)
                ? absl::StrCat(flag.substr(0, flag.find('=')), " ", name, "\n")
                : "";
    }
    std::vector<std::pair<std::string, std::string>> places;
    places.reserve(names.size());
    for (const std::string& name : names)
      places.emplace_back(name, absl::StrCat("#", places.size()));
    return absl::StrReplaceAll(text, places);
  }
};

TEST_F(RenamingTest, NoDecisionRestsOnTheNameOfAColumn) {
  const std::string expected =
      Decisions({"col_a", "col_b", "col_c", "col_d", "col_e", "col_f"});
  for (const char* decision : {"broken.csv: #5 drifts", "--bucket #3",
                               "--bucket #4", "'#5' holds values"})
    EXPECT_THAT(expected, testing::HasSubstr(decision));
  for (const char* decision : {"2.csv: #", "--bucket #2"})
    EXPECT_THAT(expected, testing::Not(testing::HasSubstr(decision)));

  std::vector<std::string> names = {"update_channel", "revenue_per_user",
                                    "session_id",     "total_price",
                                    "day_of_week",    "page_views"};
  for (size_t round = 0; round < names.size(); ++round) {
    EXPECT_EQ(Decisions(names), expected) << absl::StrJoin(names, ",");
    std::rotate(names.begin(), names.begin() + 1, names.end());
  }
}

}  // namespace

}  // namespace ftrl
