// Reports, tables and folders that would be learned wrongly in silence.

#include <filesystem>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using TrapsTest = CommandTest;

constexpr const char* kCounts = " --clicks c --impressions i";

TEST_F(TrapsTest, ATotalIsNeverLearned) {
  std::mt19937 random(1);
  for (const int count : {2, 3, 9, 3000}) {
    std::string rows;
    uint64_t clicks = 0;
    uint64_t shown = 0;
    for (int r = 0; r < count; ++r) {
      const uint64_t own = 100 + random() % 90000;
      const uint64_t clicked = random() % (own / 10);
      absl::StrAppend(&rows, "k", r % 7, ",", clicked, ",", own, "\n");
      clicks += clicked;
      shown += own;
    }
    block_bytes_ = 4000;
    const std::string total = absl::StrCat("Total,", clicks, ",", shown, "\n");
    const uint64_t clean = Fingerprint(
        "t.csv", "k,c,i\n" + rows, absl::StrCat("--passes 2 -o m", kCounts));
    EXPECT_THAT(Refusal("t.csv", absl::StrCat("k,c,i\n", total, rows), kCounts),
                AllOf(HasSubstr("line 2"), HasSubstr("a row of totals")));
    WriteFile("t.csv", absl::StrCat("k,c,i\n", rows, total, ",,\n\n"));
    const Outcome trained = Ok(absl::StrCat("train t.csv --passes 2", kCounts));
    EXPECT_EQ(trained.summary.fingerprint, clean);
    EXPECT_THAT(trained.notes,
                HasSubstr(absl::StrCat("left out a row of totals: t.csv, line ",
                                       count + 2)));
    EXPECT_EQ(Ok("eval m t.csv").summary.rows, count);
    EXPECT_EQ(Ok(absl::StrCat("pack t.csv -o pack", kCounts)).summary.rows,
              count);
    EXPECT_EQ(Ok("predict m t.csv -o p").summary.rows_read, count + 1);
  }
}

TEST_F(TrapsTest, ALastTotalMayBeALittleOffAndHaveNoTime) {
  std::string rows = "day,c,i\n";
  for (int r = 0; r < 500; ++r)
    absl::StrAppend(&rows, "2024-03-1", r / 50, ",", r % 2 * 20, ",1000\n");
  const std::string flags = absl::StrCat("--time day", kCounts);
  const uint64_t clean = Fingerprint("t.csv", rows, flags);
  for (const uint32_t bytes : {1, 100, 100000}) {
    block_bytes_ = bytes;
    EXPECT_EQ(Fingerprint("t.csv", rows + "Gesamt,5031,502200", flags), clean)
        << bytes;
    EXPECT_EQ(Fingerprint("t.csv.gz", Gzip(rows + ",5000,500000\n"), flags),
              clean)
        << bytes;
  }
  EXPECT_NE(Fingerprint("t.csv", rows + "2024-03-20,5500,500000\n", flags),
            clean);
}

TEST_F(TrapsTest, AResumedRunStillKnowsTheTotal) {
  std::string rows = "k,c,i\n";
  for (int r = 0; r < 500; ++r)
    absl::StrAppend(&rows, "k", r % 7, r == 300 ? ",bad" : "", ",", r % 2 * 20,
                    ",1000\n");
  block_bytes_ = 200;
  const uint64_t clean =
      Fingerprint("clean.csv", rows, absl::StrCat("--max-bad-rows 1", kCounts));
  WriteFile("t.csv", rows + "Total,5000,500000\n");
  const std::string run = absl::StrCat(
      "t.csv -o m --checkpoint c --checkpoint-rows 50 --resume", kCounts);
  EXPECT_THAT(Error("train " + run), HasSubstr("line 302"));
  EXPECT_EQ(Trained(run + " --max-bad-rows 1"), clean);
}

TEST_F(TrapsTest, ThreeOrdinaryRowsThatAddUpAreLearned) {
  WriteFile("t.csv", "k,c,i\na,10,600\nb,20,500\nd,30,1100\n");
  EXPECT_EQ(Ok(absl::StrCat("train t.csv", kCounts)).summary.rows, 3);
  WriteFile("t.csv", "k,c,i\na,1,100\nb,2,120\nd,3,90\ne,6,305\n");
  EXPECT_EQ(Ok(absl::StrCat("train t.csv", kCounts)).summary.rows, 4);
}

TEST_F(TrapsTest, ASmallTotalOfTwoRowsIsKnownByAnEmptyCell) {
  const std::string rows = "k,os,c,i\na,x,10,600\nb,y,20,500\n";
  const uint64_t clean =
      Fingerprint("t.csv", rows, absl::StrCat("-o m", kCounts));
  for (const char* total : {"Summe,,30,1100\n", ",,30,1100\n"}) {
    WriteFile("t.csv", rows + total);
    const Outcome trained = Ok(absl::StrCat("train t.csv", kCounts));
    EXPECT_EQ(trained.summary.fingerprint, clean);
    EXPECT_THAT(trained.notes,
                HasSubstr("left out a row of totals: t.csv, line 4"));
    EXPECT_EQ(Ok("eval m t.csv").summary.rows, 2);
    EXPECT_EQ(Ok(absl::StrCat("pack t.csv -o pack", kCounts)).summary.rows, 2);
  }
  WriteFile("t.csv", "k,os,c,i\na,x,10,600\nb,,20,500\nd,,30,1100\n");
  const Outcome doubtful = Ok(absl::StrCat("train t.csv", kCounts));
  EXPECT_EQ(doubtful.summary.rows, 3);
  EXPECT_THAT(doubtful.warnings, HasSubstr("if it is a row of totals"));
}

TEST_F(TrapsTest, TwoLastTotalsAreNeverLearned) {
  const std::string rows = "k,c,i\na,100,10000\nb,250,8000\nd,50,2000\n";
  const std::string report = rows + "Search,402,20100\nAccount,403,20150\n";
  EXPECT_EQ(Fingerprint("t.csv", report, kCounts),
            Fingerprint("t.csv", rows, kCounts));
  block_bytes_ = 1;
  EXPECT_THAT(Refusal("t.csv", report, kCounts),
              AllOf(HasSubstr("line 6"), HasSubstr("both totals")));
}

TEST_F(TrapsTest, SubtotalsAreKnownByTheirCountsInAnyLanguage) {
  const std::string search = "k,c,i\na,10,1000\nb,25,800\nd,5,200\n";
  EXPECT_EQ(
      Fingerprint(
          "t.csv",
          search + "Summe,40,2000\nc,3,450\nSumme,3,450\nGesamt,43,2450\n",
          absl::StrCat("--max-bad-rows 3", kCounts)),
      Fingerprint("t.csv", search + "c,3,450\n", kCounts));
  WriteFile("t.csv", "k,c,i\na,10,1000\nb,25,800\nsum,35,1800\nd,7,100\n");
  EXPECT_THAT(
      Ok(absl::StrCat("train t.csv -o m", kCounts)).warnings,
      AllOf(HasSubstr("line 4"), HasSubstr("if it is a row of totals")));
}

TEST_F(TrapsTest, SmallCountsAddUpByChance) {
  WriteFile("t.csv", "k,c,i\na,1,2\nb,0,1\na,1,3\n");
  EXPECT_EQ(Ok(absl::StrCat("train t.csv -o m", kCounts)).warnings, "");
  WriteFile("t.csv", "k,c,i\na,10,100\nb,20,200\na,30,300\n");
  EXPECT_THAT(Ok(absl::StrCat("train t.csv -o m", kCounts)).warnings,
              HasSubstr("if it is a row of totals"));
}

TEST_F(TrapsTest, PredictNeedsNoCounts) {
  WriteFile("t.csv", "a,9,100,x\nb,1,300,y\n");
  Ok(absl::StrCat("train t.csv -o m --columns k,c,i,d", kCounts));
  WriteFile("new.csv", "a,x\nb,y\n");
  Ok("predict m t.csv -o expected");
  Ok("predict m new.csv -o p");
  EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
}

TEST_F(TrapsTest, XgboostsWeightsAreNeverFeatures) {
  EXPECT_THAT(Refusal("t.libsvm", "1:2 10:0.5\n0:1 3:1 10:2\n1:0.5 1:1\n"),
              HasSubstr("weight"));
  WriteFile("plain.libsvm", "1 10:0.5\n0 3:1\n");
  Ok("train plain.libsvm -o m");
  EXPECT_THAT(Error("predict m t.libsvm -o p"), HasSubstr("weight"));
  WriteFile("t.libsvm", "1:2 10:0.5\n1:1 3:1\n");
  EXPECT_THAT(Ok("predict m t.libsvm -o p").warnings, HasSubstr("weight"));
}

}  // namespace
}  // namespace ftrl
