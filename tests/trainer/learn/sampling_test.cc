// Tests that sampled negatives and aggregated rows train the same model as the
// raw log.

#include <cmath>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class RareClickTest : public CommandTest {
 protected:
  // Writes NAME.csv, about 0.6% clicks; NAME-counts.csv, the same rows grouped;
  // and NAME-tenth.csv, with a tenth of the negatives.
  static void WriteLog(const std::string& name, int rows, uint64_t seed) {
    std::mt19937_64 random(seed);
    std::string raw = "y,site,ad\n";
    std::string tenth = raw;
    std::map<uint64_t, std::pair<int, int>> groups;
    const auto cells = [](uint64_t key) {
      return absl::StrCat(",s", key % 20, ",a", key / 20, "\n");
    };
    for (int r = 0; r < rows; ++r) {
      const uint64_t key = random() % 400;
      const uint64_t ad = key / 20;
      const double margin = -7.2 + 0.1 * static_cast<double>(key % 20) +
                            0.08 * static_cast<double>(ad);
      const bool click = static_cast<double>(random() >> 11) * 0x1p-53 <
                         1 / (1 + std::exp(-margin));
      const std::string line = absl::StrCat(int{click}, cells(key));
      raw += line;
      if (click || random() % 10 == 0) tenth += line;
      groups[key].first += click;
      ++groups[key].second;
    }
    std::string counts = "clicks,shown,site,ad\n";
    for (uint64_t i = 0; i < 400; ++i) {
      const uint64_t key = i * 147 % 400;
      absl::StrAppend(&counts, groups[key].first, ",", groups[key].second,
                      cells(key));
    }
    WriteFile(name + ".csv", raw);
    WriteFile(name + "-tenth.csv", tenth);
    WriteFile(name + "-counts.csv", counts);
  }

  Quality Measured(const std::string& line) {
    return Ok(line).summary.quality.value();
  }
};

TEST_F(RareClickTest, RecentringDoesNotFollowTheNoiseOfTheLastFewClicks) {
  WriteLog("b", 400000, 0);
  double squares = 0;
  constexpr int kLogs = 6;
  for (int seed = 1; seed <= kLogs; ++seed) {
    WriteLog("a", 300000, seed);
    Ok("train a.csv -o m");
    squares += std::pow(*Measured("eval m b.csv").calibration - 1, 2);
  }
  EXPECT_LT(std::sqrt(squares / kLogs), 0.07);

  // The stretches that are kept depend on neither the blocks nor the threads.
  block_bytes_ = 7001;
  Ok("train a.csv -o other --threads 3");
  EXPECT_TRUE(ReadFile("other") == ReadFile("m"));
}

TEST_F(RareClickTest, SampledModelsAndTheirMetricsAreOnTheTrueScale) {
  WriteLog("a", 600000, 1);
  WriteLog("b", 400000, 2);
  const Summary whole = Ok("train a.csv -o whole").summary;
  const Quality held_out = Measured("eval whole b.csv");
  const Quality again = Measured("train a.csv --init whole");
  for (const std::string rows :
       {"a.csv --sample-negatives 0.1", "a.csv --sample-negatives 0.01",
        "a-tenth.csv --presampled-negatives 0.1",
        "a-tenth.csv --presampled-negatives 0.1 --sample-negatives 0.1"}) {
    SCOPED_TRACE(rows);
    const Summary sampled = Ok("train -o m " + rows).summary;
    EXPECT_NE(sampled.fingerprint, whole.fingerprint);
    EXPECT_EQ(sampled.positives, whole.positives);
    // This starts from a trained model, since sampled rows take longer to learn
    // the bias.
    const Quality estimate = Measured("train --init whole " + rows);
    EXPECT_NEAR(*estimate.log_loss / *again.log_loss, 1, 0.02);
    EXPECT_NEAR(*estimate.auc, *again.auc, 0.01);
    const Quality own = Measured("eval m b.csv");
    EXPECT_NEAR(*own.calibration, 1, 0.1);
    EXPECT_NEAR(*own.log_loss / *held_out.log_loss, 1, 0.01);
  }
  const Quality full = Measured("eval m b.csv");
  const Quality declared =
      Measured("eval m b-tenth.csv --presampled-negatives 0.1");
  EXPECT_NEAR(*declared.calibration, *full.calibration, 0.02);
  EXPECT_NEAR(*declared.log_loss / *full.log_loss, 1, 0.02);
  EXPECT_LT(*Measured("eval m b-tenth.csv").calibration, 0.2);
}

TEST_F(RareClickTest, ASampleDependsOnTheRowsPlaceAlone) {
  has_fixed_defaults_ = true;
  WriteLog("a", 9000, 1);
  WriteLog("b", 9000, 2);
  const std::string rate = " --sample-negatives 0.3";
  const uint64_t both = Trained("a.csv b.csv" + rate);
  EXPECT_EQ(Ok("train a.csv -o a" + rate).summary.rows, 9000);
  EXPECT_EQ(Trained("b.csv --init a"), both);
  EXPECT_EQ(Trained("a.csv b.csv --predictions p --threads 3" + rate), both);
  EXPECT_EQ(Ok("tune a.csv b.csv --bits 16 --alpha 0.1 --l1 1" + rate)
                .summary.fingerprint,
            both);
  EXPECT_EQ(Trained("a.csv --delay 8 --learner-threads 3" + rate),
            Trained("a.csv --delay 8 --predictions p" + rate));
  EXPECT_THAT(Ok("train b.csv --init a --sample-negatives 1").notes,
              HasSubstr("--sample-negatives from 0.3 to 1"));
  for (const char* bad : {"0", "1.5", "nan"}) {
    UsageErrorOf(absl::StrCat("train a.csv --sample-negatives ", bad));
    UsageErrorOf(absl::StrCat("eval a a.csv --presampled-negatives ", bad));
  }
}

TEST_F(RareClickTest, AggregatedRowsLearnNearlyAsRawRowsDo) {
  WriteLog("a", 600000, 1);
  WriteLog("b", 400000, 2);
  const Summary raw = Ok("train a.csv -o raw").summary;
  const std::string roles = " --clicks clicks --impressions shown";
  const Summary grouped = Ok("train a-counts.csv -o m" + roles).summary;
  EXPECT_EQ(grouped.rows, 400);
  EXPECT_EQ(grouped.impressions, raw.rows);
  EXPECT_EQ(grouped.positives, raw.positives);
  const Quality own = Measured("eval m b.csv --label y");
  EXPECT_NEAR(*own.log_loss / *Measured("eval raw b.csv").log_loss, 1, 0.01);
  EXPECT_NEAR(*own.calibration, 1, 0.1);

  const Quality of_counts = Measured("eval m b-counts.csv");
  EXPECT_NEAR(*of_counts.log_loss, *own.log_loss, 1e-6);
  EXPECT_NEAR(*of_counts.auc, *own.auc, 1e-6);
  Ok("pack a-counts.csv -o a.pack" + roles);
  EXPECT_EQ(Trained("a.pack"), grouped.fingerprint);
  EXPECT_THAT(UsageErrorOf("train a.pack --delay 8"),
              HasSubstr("--impressions"));
}

TEST_F(RareClickTest, CountsAreChecked) {
  for (const char* row : {"3,2,a", "1.5,2,a", "-1,2,a", "1,,a"}) {
    WriteFile("t.csv", absl::StrCat("c,n,x\n0,0,a\n", row, "\n"));
    EXPECT_THAT(Error("train t.csv --clicks c --impressions n"),
                HasSubstr("line 3, column"));
  }
}

}  // namespace
}  // namespace ftrl
