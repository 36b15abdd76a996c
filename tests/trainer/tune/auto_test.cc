// Tests `tune --auto` on synthetic logs whose correct choices are known.

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "io/base/bytes.h"
#include "tests/support/command_test.h"
#include "tests/support/reference_factors.h"

namespace ftrl {
namespace {

using testing::HasSubstr;
using testing::Not;

// Returns a log whose clicks depend on a price, an item of a list, the hour,
// and a pair of columns.
std::string RawLog(int rows, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto share = [&] {
    return static_cast<double>(random() % 10000) / 10000;
  };
  std::string text = "request,when,price,tags,site,device,refund,click\n";
  for (int r = 0; r < rows; ++r) {
    const int64_t time = 1700000000 + int64_t{r} * 311;
    const double size = share();
    const uint64_t tag = random() % 20;
    const uint64_t site = random() % 4;
    const uint64_t device = random() % 2;
    const double margin = 3 * size - 4 + (tag < 5 ? 2 : 0) +
                          (site % 2 == device ? 2 : 0) +
                          (time / 3600 % 24 < 8 ? 1.5 : 0);
    const bool click = share() < 1 / (1 + std::exp(-margin));
    absl::StrAppend(&text, "r", random(), ",", time, ",", std::exp2(14 * size),
                    ",t", tag, "|u", random() % 99, "|v", random() % 99, ",s",
                    site, ",d", device, ",", click && r % 2 == 0 ? "no" : "",
                    ",", click, "\n");
  }
  return text;
}

class AutoTest : public CommandTest {
 protected:
  static std::string Chosen(const Outcome& outcome) {
    return absl::StrJoin(outcome.summary.chosen_flags, " ");
  }
};

TEST_F(AutoTest, ARawLogGetsItsRolesAndAConfigThatGivesTheSameBytes) {
  WriteFile("t.csv", RawLog(5000, 1));
  WriteFile("later.csv", RawLog(2000, 2));
  const Outcome outcome =
      Ok("tune t.csv --auto --threads 1 -o m --write-config c --report r.html");
  for (const char* flag :
       {"--bucket=price", "--multi=tags", "--multi-separator=|", "--time=when",
        "--time-format=unix", "--ignore=refund,request"})
    EXPECT_THAT(Chosen(outcome), HasSubstr(flag));
  EXPECT_THAT(Chosen(outcome), testing::ContainsRegex("device:site|--factors"));
  EXPECT_THAT(outcome.warnings, HasSubstr("probably leak the label: refund"));
  EXPECT_THAT(ReadFile("r.html"), HasSubstr("--bucket=price"));

  const Search& search = *outcome.summary.search;
  double loss = search.first_loss;
  for (const Choice& choice : search.choices) {
    if (choice.step != "passes") {
      EXPECT_NEAR(choice.gain, loss - choice.loss, 1e-12);
    }
    if (choice.kept) loss = choice.loss;
  }
  Ok("train t.csv --ignore refund -o plain");
  EXPECT_LT(*Ok("eval m later.csv").summary.quality->log_loss,
            0.85 * *Ok("eval plain later.csv").summary.quality->log_loss);

  Ok("train t.csv --config c -o again");
  EXPECT_TRUE(ReadFile("again") == ReadFile("m"));
  WriteFile("t.csv.gz", Gzip(ReadFile("t.csv")));
  block_bytes_ = 9000;
  Ok("tune t.csv.gz --auto --threads 3 -o again");
  EXPECT_TRUE(ReadFile("again") == ReadFile("m"));
}

TEST_F(AutoTest, TheUsersFlagsAreKept) {
  WriteFile("t.csv", RawLog(1500, 1));
  const Outcome outcome =
      Ok("tune t.csv --auto --category refund,price --ignore tags --alpha 0.77 "
         "--bits 13 --factors 0 --cross site:refund");
  for (const char* flag : {"--category=refund,price", "--ignore=tags",
                           "--alpha=0.77", "--bits=13", "--cross=site:refund"})
    EXPECT_THAT(Chosen(outcome), HasSubstr(flag));
  EXPECT_THAT(
      Chosen(outcome),
      Not(testing::ContainsRegex("--factors|--bucket|--multi|device:site")));
}

TEST_F(AutoTest, RowsWithNoInteractionGetASimpleModel) {
  std::mt19937_64 random(3);
  std::string text = "y,a,b,c\n";
  for (int r = 0; r < 6000; ++r) {
    const uint64_t a = random() % 5;
    absl::StrAppend(&text, random() % 8 <= a, ",a", a, ",b", random() % 5, ",c",
                    random() % 5, "\n");
  }
  WriteFile("t.csv", text);
  EXPECT_THAT(Chosen(Ok("tune t.csv --auto")),
              Not(testing::ContainsRegex("--factors|--cross")));
}

TEST_F(AutoTest, RatingsInTwoColumnsGetFactorsAndPassesWhateverTheSeed) {
  std::mt19937_64 random(4);
  std::string text = "y,user,item\n";
  for (int r = 0; r < 20000; ++r) {
    const uint64_t user = random() % 400;
    const uint64_t item = random() % 400;
    // This is true if the two agree on most of five tastes.
    const bool likes =
        std::popcount((MixBits(user) ^ MixBits(item + 999)) & 31) < 3;
    absl::StrAppend(&text, likes != (random() % 10 == 0), ",u", user, ",i",
                    item, "\n");
  }
  WriteFile("t.csv", text);
  for (const int seed : {1, 2, 3}) {
    const Outcome tuned = Ok(absl::StrCat("tune t.csv --auto --seed ", seed));
    EXPECT_THAT(Chosen(tuned),
                testing::ContainsRegex("--passes=.* --factors="));
    // A linear model can do no better than chance, whose log loss is 0.693.
    EXPECT_LT(tuned.summary.search->choices.back().loss, 0.66);
  }
}

TEST_F(AutoTest, ASizeLimitHolds) {
  WriteFile("t.vw", PairedRows(1500, 9, 1).text);
  EXPECT_LE(Ok("tune t.vw --auto --max-nonzero 40").summary.nonzero_weights,
            40);
}

TEST_F(AutoTest, TooFewRowsAreLearnedAloudAndAStopLeavesNoFile) {
  WriteFile("t.csv", RawLog(25, 1));
  EXPECT_THAT(Ok("tune t.csv --auto").warnings,
              HasSubstr("keeps the defaults"));
  stop_ = true;
  EXPECT_TRUE(
      absl::IsCancelled(Try("tune t.csv --auto -o m --write-config c").status));
  EXPECT_THAT(ListFiles(), testing::ElementsAre("t.csv"));
}

TEST_F(AutoTest, PlainTuneTellsOfAFarSmallerModel) {
  has_fixed_defaults_ = true;
  WriteFile("t.csv", RawLog(3000, 1));
  const Outcome outcome =
      Ok("tune t.csv --ignore refund --bucket price --bits 16 --alpha 0.3 --l1 "
         "0,1");
  EXPECT_THAT(outcome.notes, HasSubstr("times as large"));
  EXPECT_THAT(outcome.notes, HasSubstr("--auto also tries --beta"));
}

}  // namespace
}  // namespace ftrl
