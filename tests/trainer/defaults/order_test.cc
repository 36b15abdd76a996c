// Tests the order in which rows are learned: grouped rows, the shuffle, and
// heavy rows.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/bytes.h"
#include "io/shuffle/external_sort.h"
#include "tests/support/command_test.h"
#include "tests/support/site_log.h"

namespace ftrl {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

TEST(ExternalSortTest, GivesWhatASortInMemoryDoes) {
  for (const size_t run_bytes :
       {size_t{1}, size_t{3000}, size_t{400000}, ExternalSort::kRunBytes}) {
    ExternalSort sort(2, run_bytes);
    std::map<uint64_t, std::string> expected;
    for (uint64_t i = 0; i < (run_bytes == 1 ? 50 : 10000); ++i) {
      const std::string& record = expected[MixBits(i)] =
          absl::StrCat(i, std::string(MixBits(~i) % 100, 'x'));
      ASSERT_TRUE(sort.Add(MixBits(i), record).ok());
    }
    ASSERT_TRUE(sort.Finish().ok());
    for (int pass = 0; pass < 2; ++pass) {
      ExternalSort::Reader reader(sort);
      for (const auto& [key, record] : expected)
        ASSERT_EQ(reader.Next().value_or("an error"), record);
      EXPECT_EQ(reader.Next().value_or("an error"), "");
    }
  }
}

class RowOrderTest : public CommandTest {
 protected:
  RowOrderTest() { WriteFile("test.csv", CsvOf(SiteLog(10000, 9))); }

  bool Shuffles(const Visits& visits, const std::string& flags = "") {
    WriteFile("t.csv", CsvOf(visits));
    return std::ranges::count(Ok("train t.csv " + flags).summary.chosen_flags,
                              "--order=shuffled") > 0;
  }
  double TestLoss(const std::string& command,
                  const std::string& test = "test.csv") {
    Ok(command + " -o m");
    return QualityOn("m", test).log_loss.value_or(1);
  }
  // The sites' effects reverse in the course of the log.
  static Visits Drifting(const VisitEdit& edit) {
    return SiteLog(20000, 0, [&](Visit& visit) {
      const double odds =
          std::exp((visit.site - 15) * (visit.row - 10000) / 50000.0 - 1);
      visit.click =
          static_cast<double>(visit.Draw(10000)) < 1e4 * odds / (1 + odds);
      edit(visit);
    });
  }
};

TEST_F(RowOrderTest, GroupedRowsGiveTheModelOfShuffledOnes) {
  const Visits visits = SiteLog(20000);
  WriteFile("mixed.csv", CsvOf(visits));
  const double mixed = TestLoss("train mixed.csv");
  WriteFile("site.csv", CsvOf(BySite(visits)));
  const Visits by_label = ByLabel(visits);
  const auto first_click = std::ranges::find_if(by_label, &Visit::click);
  WriteFile("label/clicks.csv", CsvOf({first_click, by_label.end()}));
  WriteFile("label/views.csv", CsvOf({by_label.begin(), first_click}));
  for (const std::string input : {"site.csv", "label"}) {
    SCOPED_TRACE(input);
    Ok("train -o m --order given --allow-worse " + input);
    EXPECT_GT(
        Ok("eval m test.csv --allow-drift").summary.quality.value().log_loss,
        1.05 * mixed);
    for (const char* command : {"train ", "tune --bits 16 --alpha 0.3,1 ",
                                "tune --auto --factors 0 "})
      EXPECT_LT(TestLoss(command + input), 1.02 * mixed) << command;
    const Outcome found = Ok("train -o found --checkpoint c " + input);
    const Outcome told = Ok("train -o told --order shuffled " + input);
    EXPECT_THAT(found.notes, HasSubstr("the rows are grouped"));
    EXPECT_EQ(found.summary.quality->log_loss, told.summary.quality->log_loss);
    EXPECT_EQ(ReadFile("found"), ReadFile("told"));
  }
}

TEST_F(RowOrderTest, DriftAloneOrWithADateKeepsTheOrder) {
  const auto month = [](Visit& visit) {
    visit.cells["month"] = absl::StrCat("m", visit.row / 2000);
  };
  EXPECT_FALSE(
      Shuffles(Drifting([](Visit& visit) { visit.cells["country"] = "dk"; })));
  ASSERT_TRUE(Shuffles(Drifting(month)));
  EXPECT_FALSE(Shuffles(Drifting(month), "--half-life 1e6"));
  for (const auto& [pattern, flags] : {std::pair("2024-03-$", ""),
                                       {"202403$", ""},
                                       {"2024-03-$", "--ignore date"},
                                       {"$/03/2024", ""},
                                       {"2024-03-$", "--no-infer"}}) {
    std::string text = pattern;
    const size_t day = text.find('$');
    EXPECT_FALSE(Shuffles(Drifting([&](Visit& visit) {
                            month(visit);
                            visit.cells["date"] = std::string(text).replace(
                                day, 1,
                                absl::StrFormat("%02d", 1 + visit.row / 2000));
                          }),
                          flags))
        << pattern << flags;
    const uint64_t expected = Trained(absl::StrCat("t.csv ", flags));
    Ok(absl::StrCat("pack t.csv -o t.pack ", flags));
    EXPECT_EQ(Trained("t.pack"), expected) << pattern << flags;
  }
}

TEST_F(RowOrderTest, ADateThatDoesNotRiseKeepsNoOrder) {
  EXPECT_TRUE(Shuffles(BySite(SiteLog(
      20000, 0, [](Visit& visit) { visit.cells["date"] = "20240314"; }))));
  EXPECT_TRUE(Shuffles(ByLabel(SiteLog(25000, 0, [](Visit& visit) {
    visit.cells["at"] = absl::StrCat(1700000000 + visit.row);
  }))));
}

TEST_F(RowOrderTest, WithNoSecondTryTheRunStopsAndNamesTheFlag) {
  const std::string text = CsvOf(BySite(SiteLog(20000)));
  const uint64_t shuffled = Fingerprint("t.csv", text, "-o m");
  EXPECT_THAT(StopOf("train t.csv --predictions p -o held"),
              HasSubstr("--order shuffled"));
  EXPECT_THAT(ListFiles(),
              testing::AllOf(Contains("held.rejected"), Not(Contains("held"))));
  EXPECT_THAT(std::string(TryWithPipe("train pipe", text).status.message()),
              HasSubstr("--order shuffled"));
  EXPECT_EQ(
      TryWithPipe("train pipe --order shuffled", text).summary.fingerprint,
      shuffled);
  EXPECT_THAT(Ok("train t.csv --init m").notes, Not(HasSubstr("grouped")));
}

TEST_F(RowOrderTest, TheShuffleDependsOnTheSeedAlone) {
  const Visits visits = SiteLog(3000, 0, [](Visit& visit) {
    visit.cells["score"] =
        absl::StrCat(static_cast<double>(visit.Draw(1000)) / 500);
    visit.cells["id"] = absl::StrCat("r", visit.row);
  });
  const std::string flags = " --id id --order shuffled";
  const uint64_t expected = Fingerprint(
      "t.csv", CsvOf(visits), flags + " --cross site:device --predictions p");
  EXPECT_NE(Trained("t.csv --seed 1 --cross site:device" + flags), expected);
  // Predictions keep the order of the input.
  const std::vector<std::string> lines = ReadLines("p");
  ASSERT_EQ(lines.size(), visits.size());
  double error = 0;
  for (const Visit& visit : visits) {
    ASSERT_THAT(lines[visit.row],
                testing::StartsWith(absl::StrCat("r", visit.row, "\t")));
    const double p =
        std::stod(lines[visit.row].substr(lines[visit.row].find('\t')));
    error -= std::log(visit.click ? p : 1 - p) / 3000;
  }
  block_bytes_ = 1000;
  const Summary summary =
      Ok("train t.csv --threads 3 --cross site:device" + flags).summary;
  EXPECT_EQ(summary.fingerprint, expected);
  EXPECT_NEAR(*summary.quality->log_loss, error, 1e-5);
  Ok("pack t.csv -o t.pack --names" + flags);
  EXPECT_EQ(Trained("t.pack --cross site:device --order given " +
                    absl::StrJoin(summary.chosen_flags, " ")),
            expected);
}

class HeavyRowsTest : public RowOrderTest {
 protected:
  HeavyRowsTest() {
    const Visits visits = SiteLog(100000);
    WriteFile("raw.csv", CsvOf(visits));
    raw_loss_ = TestLoss("train raw.csv");
    for (const Visit& visit : visits)
      ++counts_[{visit.site, visit.device}][visit.click];
    WriteFile(
        "weighted.csv",
        CsvOf(SiteLog(10000, 9, [](Visit& visit) { visit.cells["n"] = "1"; })));
  }

  double raw_loss_;
  std::map<std::pair<int, int>, std::array<int, 2>> counts_;
};

TEST_F(HeavyRowsTest, GiveTheModelOfTheirRawRows) {
  std::string grouped = "click,site,device,n\n";
  std::multimap<int, std::string> by_clicks;
  for (const int click : {0, 1}) {
    for (const auto& [key, count] : counts_)
      absl::StrAppendFormat(&grouped, "%d,site%d,device%d,%d\n", click,
                            key.first, key.second, count[click]);
  }
  std::string report = "click,site,device,n\n";
  for (const auto& [key, count] : counts_)
    by_clicks.emplace(
        count[1], absl::StrFormat("%d,site%d,device%d,%d\n", count[1],
                                  key.first, key.second, count[0] + count[1]));
  for (const auto& [clicks, line] : by_clicks) report += line;
  WriteFile("grouped.csv", grouped);
  WriteFile("report.csv", report);
  for (const std::string input :
       {"grouped.csv --weight n",
        "report.csv --clicks click --impressions n"}) {
    for (const char* command : {"train ", "tune --bits 16 --alpha 0.5,1 ",
                                "tune --auto --factors 0 "}) {
      EXPECT_LT(TestLoss(command + input, "weighted.csv"), 1.02 * raw_loss_)
          << command << input;
      EXPECT_NEAR(*QualityOn("m", "weighted.csv").calibration, 1, 0.1)
          << command << input;
    }
    EXPECT_THAT(Ok("train --order given " + input).notes,
                Not(HasSubstr("rounds")));
  }
  const Summary summary =
      Ok("train report.csv --clicks click --impressions n").summary;
  EXPECT_EQ(summary.rows, 180);
  EXPECT_EQ(summary.impressions, 100000);
}

TEST_F(RowOrderTest, EachOfNineCampaignsGetsItsRate) {
  const std::vector<std::pair<double, double>> rows = {
      {30, 9000},     {60, 50000},    {150, 2000},
      {200, 10000},   {450, 300000},  {800, 20000},
      {1500, 100000}, {4000, 900000}, {9000, 150000}};
  std::string text = "campaign,clicks,shown\n";
  for (const auto& [clicks, shown] : rows)
    absl::StrAppend(&text, "c", clicks, ",", clicks, ",", shown, "\n");
  Fingerprint("t.csv", text, "--clicks clicks --impressions shown -o m");
  const std::vector<double> rates = PredictionsFor("m", "t.csv");
  for (size_t k = 0; k < rows.size(); ++k)
    EXPECT_NEAR(rates[k] * rows[k].second / rows[k].first, 1, 0.1) << k;
}

TEST_F(RowOrderTest, ALargeWeightedInputIsLearnedOnceInItsOrder) {
  std::string text;
  for (uint64_t row = 0; row < 140000; ++row)
    absl::StrAppend(&text, MixBits(row) % 2, " 50 |a b\n");
  WriteFile("t.vw", text);
  EXPECT_EQ(Ok("train t.vw").summary.rows_read, 140000);
  EXPECT_EQ(Trained("t.vw"), Trained("t.vw --order given"));
}

}  // namespace
}  // namespace ftrl
