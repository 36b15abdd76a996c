// Tests the rates that a new model chooses, recentring, and the stop for a
// model that is worse than a constant.

#include <algorithm>
#include <numeric>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"
#include "tests/support/site_log.h"

namespace ftrl {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class ChosenRatesTest : public CommandTest {
 protected:
  std::vector<std::string> RatesFor(const std::string& features,
                                    const std::string& flags = "") {
    WriteFile("t.vw", "1 |a " + features + "\n0 |a " + features + "\n");
    return Ok("train t.vw " + flags).summary.chosen_flags;
  }
  static double MeanOfLast(const std::vector<double>& numbers,
                           ptrdiff_t count) {
    return std::accumulate(numbers.end() - count, numbers.end(), 0.0) /
           static_cast<double>(count);
  }
};

TEST_F(ChosenRatesTest, FollowTheWidthAndTheValues) {
  EXPECT_THAT(RatesFor("a b c"),
              ElementsAre("--alpha=1", "--beta=0.1", "--l1=1", "--l2=1"));
  EXPECT_THAT(RatesFor("a b c d e f"), Contains("--alpha=0.5"));
  EXPECT_THAT(RatesFor("a b c |b d e f", "--cross a:b"),
              Contains("--alpha=0.2"));
  EXPECT_THAT(RatesFor("a:.5 b:.5 c:-.5 d:.5"),
              ElementsAre("--alpha=3", "--beta=0.1", "--l1=0.5", "--l2=0.25"));
  EXPECT_THAT(RatesFor("a b c", "--alpha 2 --l2 0"),
              ElementsAre("--beta=0.1", "--l1=1"));
  EXPECT_THAT(RatesFor("a b c", "--algorithm ogd"), ElementsAre());
}

TEST_F(ChosenRatesTest, WeightsThatSumToOneGiveTheModelOfUnitWeights) {
  const auto weighted = [](const char* weight) {
    return CsvOf(
        SiteLog(5000, 0, [=](Visit& visit) { visit.cells["w"] = weight; }));
  };
  WriteFile("ones.csv", weighted("1"));
  WriteFile("small.csv", weighted("0.0002"));
  EXPECT_NEAR(*Ok("train small.csv --weight w").summary.quality->log_loss,
              *Ok("train ones.csv --weight w").summary.quality->log_loss, 1e-4);
}

TEST_F(ChosenRatesTest, TheBiasStartsAtTheClickRateOfTheHead) {
  const Visits visits = SiteLog(1000);
  const auto first_prediction = [&](const Visits& rows,
                                    const std::string& flags) {
    WriteFile("t.csv", CsvOf(rows));
    Ok("train t.csv --order given --allow-worse --predictions p " + flags);
    return std::stod(ReadLines("p")[0]);
  };
  const double rate =
      static_cast<double>(std::ranges::count_if(visits, &Visit::click)) / 1000;
  for (const char* flags :
       {"", "--beta 0", "--alpha 0.01", "--sample-negatives 0.5", "--delay 4"})
    EXPECT_NEAR(first_prediction(visits, flags), rate, 0.01) << flags;
  EXPECT_NEAR(first_prediction(visits, "--presampled-negatives 0.1"),
              rate / (rate + 10 * (1 - rate)), 0.002);
  EXPECT_NEAR(first_prediction(visits, "--initial-bias 1"), 0.731059, 1e-6);
  EXPECT_EQ(first_prediction(visits, "--alpha 0.1 --beta 1 --l1 1 --l2 1"),
            0.5);
  EXPECT_EQ(first_prediction(ByLabel(visits), ""), 0.5);
  EXPECT_THAT(UsageErrorOf("train t.csv --initial-bias 1 --algorithm ogd"),
              HasSubstr("--initial-bias cannot be used"));
}

TEST_F(ChosenRatesTest, AModelThatHasStartedKeepsItsInitialBias) {
  WriteFile("t.csv", CsvOf(SiteLog(1000)));
  Ok("train t.csv -o m");
  Ok("train t.csv --init m -o plain");
  Ok("train t.csv --init m --initial-bias 3 -o stated");
  EXPECT_TRUE(ReadFile("plain") == ReadFile("stated"));
}

TEST_F(ChosenRatesTest, RawCountsAsNumbersStopTheRun) {
  WriteFile("t.csv", CsvOf(SiteLog(1000, 0, [](Visit& visit) {
              visit.cells["views"] =
                  absl::StrCat(20000 / (1 + visit.Draw(2000)));
            })));
  EXPECT_THAT(StopOf("train t.csv --numeric views"),
              HasSubstr("learning: views. Use --bucket"));
  EXPECT_EQ(Ok("train t.csv --bucket views").warnings, "");
  Ok("train t.csv --numeric views --alpha 0.001");
}

TEST_F(ChosenRatesTest, AFieldOfRawValuesStaysOutOfTheFactors) {
  std::string text;
  for (const Visit& visit : SiteLog(1000))
    absl::StrAppendFormat(&text, "%d 0:%d:1 1:%d:1 4:900:%d\n", visit.click,
                          visit.site, 100 + visit.device, 18 + visit.Draw(60));
  WriteFile("t.ffm", text);
  EXPECT_THAT(
      Ok("train t.ffm --factors 8 --factor-bits 10").summary.chosen_flags,
      Contains("--factor-fields=0,1"));
  EXPECT_THAT(Ok("train t.ffm").summary.chosen_flags,
              Not(Contains(HasSubstr("factor"))));
}

TEST_F(ChosenRatesTest, ARecentredModelPredictsWhatItsLastRowsWereGiven) {
  for (const auto& [rows, last, flags] :
       {std::tuple(20000, 16384, ""),
        {3000, 1500, ""},
        {3000, 1500, " --factors 8 --factor-bits 10"},
        {6000, 3000, " --delay 16"}}) {
    WriteFile("t.csv", CsvOf(SiteLog(rows)));
    Ok(absl::StrCat("train t.csv -o m --predictions progressive", flags));
    Ok(absl::StrCat("train t.csv -o plain --no-recenter", flags));
    Ok("export m -o m.export");
    std::vector<double> progressive;
    for (const std::string& line : ReadLines("progressive"))
      progressive.push_back(std::stod(line));
    const std::vector<double> scores = PredictionsFor("m", "t.csv");
    EXPECT_NEAR(MeanOfLast(scores, last), MeanOfLast(progressive, last), 1e-6)
        << rows << flags;
    EXPECT_NE(PredictionsFor("plain", "t.csv"), scores);
    EXPECT_EQ(PredictionsFor("m.export", "t.csv"), scores);
  }
}

TEST_F(ChosenRatesTest, AFewRowsLeaveNoShift) {
  Fingerprint("many.csv", CsvOf(SiteLog(3000)), "-o m");
  WriteFile("few.csv", CsvOf(SiteLog(900, 1)));
  EXPECT_EQ(Trained("few.csv"), Trained("few.csv --no-recenter"));
  Ok("train many.csv --no-recenter -o plain");
  EXPECT_EQ(Trained("few.csv --init m"),
            Trained("few.csv --init plain --no-recenter"));
}

TEST_F(ChosenRatesTest, RunsThatSplitALogGiveTheBytesOfOne) {
  const Visits visits = SiteLog(35000, 0, [](Visit& visit) {
    visit.cells["day"] = absl::StrCat(visit.row / 10000);
  });
  WriteFile("1.csv", CsvOf({visits.begin(), visits.begin() + 17000}));
  WriteFile("2.csv", CsvOf({visits.begin() + 17000, visits.begin() + 18200}));
  WriteFile("3.csv", CsvOf({visits.begin() + 18200, visits.end()}));
  Ok("train 1.csv 2.csv 3.csv -o whole");
  Ok("train 1.csv -o first");
  Ok("train 2.csv --init first -o second");
  Ok("train 3.csv --init second -o split");
  EXPECT_EQ(ReadFile("split"), ReadFile("whole"));
}

TEST_F(ChosenRatesTest, AModelWorseThanAConstantIsKeptBesideItsPath) {
  Fingerprint("t.csv", CsvOf(SiteLog(3000)), "-o m");
  const std::string good = ReadFile("m");
  for (const std::string command : {"train t.csv --alpha 300 --checkpoint c",
                                    "tune t.csv --bits 16 --alpha 300,400"}) {
    EXPECT_THAT(StopOf(command + " -o m"),
                testing::AllOf(HasSubstr("worse than a constant"),
                               HasSubstr("kept as m.rejected")));
    EXPECT_EQ(ReadFile("m"), good);
    EXPECT_THAT(Ok(command + " -o allowed --allow-worse").warnings,
                HasSubstr("worse than a constant"));
    EXPECT_EQ(ReadFile("m.rejected"), ReadFile("allowed"));
    EXPECT_THAT(ListFiles(),
                ElementsAre("allowed", "m", "m.rejected", "t.csv"));
  }
  // Labels that are noise leave the defaults a little worse, as chance
  // explains.
  Fingerprint(
      "noise.csv",
      CsvOf(SiteLog(300, 0,
                    [](Visit& visit) { visit.click = visit.Draw(3) == 0; })),
      "-o noise");
}

}  // namespace
}  // namespace ftrl
