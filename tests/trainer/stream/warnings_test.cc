// Mistakes that would give a bad model in silence.

#include <map>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class WarningsTest : public CommandTest {
 protected:
  // Trains on a useful column and on `x`, whose cells come from `cell`.
  template <typename Cell>
  std::string Warnings(const Cell& cell, const std::string& flags = "") {
    std::string text = "y,site,x\n";
    for (int r = 0; r < 3000; ++r) {
      const uint32_t site = random_() % 4;
      const bool click = random_() % 8 <= site;
      absl::StrAppend(&text, int{click}, ",s", site, ",", cell(r, click), "\n");
    }
    WriteFile("t.csv", text);
    return Ok("train t.csv " + flags).warnings;
  }

  std::mt19937 random_{1};
};

TEST_F(WarningsTest, IdsAndCountsAreCategoriesWithNoWarning) {
  EXPECT_EQ(Warnings([](int row, bool) { return absl::StrCat("u", row); }), "");
  EXPECT_EQ(Warnings([&](int, bool) { return 20000 / (1 + random_() % 2000); }),
            "");
}

TEST_F(WarningsTest, AFlagThatIsOverriddenOrDoesNothing) {
  const auto letter = [](int row, bool) { return absl::StrCat("v", row % 3); };
  ASSERT_EQ(
      Warnings(
          letter,
          "-o m --alpha 0.1 --alpha 0.1 --delimiter , --ignore x --ignore x"),
      "");
  Ok("train t.csv -o other");
  Ok("pack t.csv -o t.pack");
  WriteFile("t.vw", "1 |a b\n0 |a c\n");
  EXPECT_EQ(Trained("t.csv --init m --init other"),
            Trained("t.csv --init other"));
  for (const auto& [line, warning] :
       {std::pair("train t.csv --init m --init other",
                  "--init takes one value"),
        {"predict m t.csv -o a -o b", "--output takes one value"},
        {"train t.csv --learner-threads 2 --algorithm ogd",
         "--learner-threads does nothing"},
        {"train t.csv --rate constant --beta 2", "--beta does nothing"},
        {"tune t.csv --bits 8 --rate constant --beta 1,2",
         "--beta does nothing"},
        {"train t.csv --multi-separator ;", "--multi-separator does nothing"},
        {"train t.vw --no-quotes", "--no-quotes does nothing"},
        {"train t.vw --no-header", "--no-header does nothing"},
        {"eval other t.pack --delimiter ;", "--delimiter does nothing"},
        {"train t.pack --skip-lines 1", "--skip-lines does nothing"},
        {"inspect m --ignore x", "there is no --data"}}) {
    EXPECT_THAT(Ok(line).warnings, HasSubstr(warning));
  }
  for (const char* line :
       {"train t.pack t.csv --delimiter , --allow-overlap",
        "train t.csv --delimiter , --validation t.pack --allow-overlap",
        "inspect m"})
    EXPECT_EQ(Ok(line).warnings, "") << line;
}

TEST_F(WarningsTest, ANameThatMayMerelyShareASlot) {
  const auto letter = [](int row, bool) { return absl::StrCat("v", row % 3); };
  Warnings(letter, "--bits 5 -o small");
  Warnings(letter, "-o large");
  EXPECT_THAT(Ok("inspect small --data t.csv").warnings,
              HasSubstr("never have been learned"));
  EXPECT_EQ(Ok("inspect large --data t.csv").warnings, "");
}

TEST_F(WarningsTest, AShortRunNamesNoSlowestStage) {
  WriteFile("t.vw", "1 |a b\n0 |a c\n");
  const Summary summary = Ok("train t.vw").summary;
  EXPECT_TRUE(summary.limited_by.empty() || summary.seconds >= 0.25);
}

TEST_F(WarningsTest, RowsThatShareNothingWithTheModel) {
  std::string text;
  for (int r = 0; r < 40; ++r)
    absl::StrAppend(&text, r % 2, " |a x", r % 4, "\n");
  WriteFile("t.vw", text);
  WriteFile("upper.vw", absl::AsciiStrToUpper(text));
  Ok("train t.vw -o m");
  for (const std::string command : {"predict -o p m ", "eval m "}) {
    EXPECT_THAT(Ok(command + "upper.vw").warnings,
                HasSubstr("40 of 40 rows have no feature"));
    EXPECT_EQ(Ok(command + "t.vw").warnings, "");
  }
}

TEST_F(WarningsTest, PassesThatAreInherited) {
  const auto same = [](int, bool) { return "k"; };
  Warnings(same, "");
  Ok("train t.csv --passes 2 -o m");
  EXPECT_THAT(Ok("train t.csv --init m").notes, HasSubstr("making 2 passes"));
}

TEST_F(WarningsTest, ACrowdedTable) {
  const auto many = [](int row, bool) { return absl::StrCat("v", row % 300); };
  EXPECT_THAT(Warnings(many, "--bits 8"), HasSubstr("--bits 11"));
  EXPECT_EQ(Warnings(many, "--bits 11"), "");
  EXPECT_THAT(Warnings(many, "--bits 3"), HasSubstr("--bits 24"));
}

TEST_F(WarningsTest, ACrossThatNeverMatched) {
  EXPECT_THAT(Warnings([](int, bool) { return ""; }, "--cross site:x"),
              HasSubstr("never matched"));
  WriteFile("t.vw", "1 |a x |b y\n0 |a x |c z\n");
  EXPECT_THAT(Ok("train t.vw --cross a:b --cross b:c --cross a:B").warnings,
              testing::EndsWith(": B:a, b:c\n"));
}

TEST_F(WarningsTest, AFreshTableOfRareFeaturesIsToldToTakeMoreBits) {
  std::string text;
  for (int row = 0; row < 4000; ++row)
    absl::StrAppend(&text, row % 2, " |a v", row, "\n");
  WriteFile("t.vw", text);
  EXPECT_THAT(Ok("train t.vw --bits 12 --alpha 1e-9").warnings,
              HasSubstr("Give --bits"));
}

}  // namespace
}  // namespace ftrl
