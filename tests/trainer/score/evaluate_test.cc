// Tests evaluation: slices, groups, baselines, gates and validation.

#include <cmath>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"
#include "trainer/metrics/slices.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class EvaluateTest : public CommandTest {
 protected:
  EvaluateTest() {
    std::mt19937 random(5);
    std::string text = kHeader;
    for (int r = 0; r < 3000; ++r) {
      const uint32_t ad = random() % 30;
      const uint32_t site = std::min(random() % 5, random() % 5);
      const int click = random() % 40 < ad + site;
      const std::string line = absl::StrCat(click, ",s", site, ",a", ad, "\n");
      text += line;
      by_site_[absl::StrCat("s", site)] += line;
      labels_.push_back(click);
    }
    WriteFile("t.csv", text);
    Ok("train t.csv -o good");
    Ok("train t.csv --ignore ad --bits 12 -o poor");
  }

  Summary OfSite(const std::string& site) {
    WriteFile("site.csv", kHeader + by_site_.at(site));
    return Ok("eval good site.csv").summary;
  }
  bool Passes(const std::string& line) {
    return Ok("eval " + line).summary.objections.value().empty();
  }

  static constexpr const char* kHeader = "y,site,ad\n";
  std::map<std::string, std::string> by_site_;
  std::vector<int> labels_;
};

TEST_F(EvaluateTest, ASliceHasTheMetricsOfItsRowsAlone) {
  Ok("pack t.csv --names -o named.pack");
  Ok("pack t.csv --group site -o grouped.pack");
  for (const std::string file : {"t.csv", "named.pack", "grouped.pack"}) {
    const Slicing slicing =
        Ok("eval good --by Site --top 3 " + file).summary.slicings.at(0);
    ASSERT_EQ(slicing.slices.size(), 3);
    for (int k = 0; k < 3; ++k) {
      const Slice& slice = slicing.slices[k];
      const Summary alone = OfSite(absl::StrCat("s", k));
      EXPECT_EQ(slice.value, absl::StrCat("s", k));
      EXPECT_EQ(slice.rows, alone.rows);
      EXPECT_EQ(slice.positives, alone.positives);
      EXPECT_NEAR(*slice.quality.log_loss, *alone.quality->log_loss, 1e-9);
      EXPECT_NEAR(*slice.quality.auc, *alone.quality->auc, 1e-9);
      EXPECT_NEAR(*slice.quality.calibration, *alone.quality->calibration,
                  1e-9);
    }
    EXPECT_EQ(slicing.others->rows, OfSite("s3").rows + OfSite("s4").rows);
  }
  EXPECT_THAT(UsageErrorOf("eval good t.csv --by sight"),
              HasSubstr("no column is called"));
  EXPECT_THAT(UsageErrorOf("eval good grouped.pack --by ad"),
              HasSubstr("--names"));
}

TEST_F(EvaluateTest, NumbersThatDifferAreNeverOneSlice) {
  WriteFile("n.csv", "y,u\n1,1234567\n0,1234568\n");
  WriteFile("n.vw", "1 |u :1234567\n0 |u :1234568\n");
  for (const std::string rows : {"n.vw", "n.csv --numeric u"}) {
    Ok("train -o n " + rows);
    EXPECT_EQ(Ok("eval n --by u " + rows).summary.slicings.at(0).slices.size(),
              2);
  }
  Ok("pack n.csv --numeric u --names -o n.pack");
  EXPECT_THAT(UsageErrorOf("eval n n.pack --by u"), HasSubstr("--group"));
}

TEST_F(EvaluateTest, ACommonValueSurvivesAnyNumberOfRareOnes) {
  std::string text = "y,site,ad,user\n";
  for (size_t r = 0; r < 5 * Slicer::kMaxValues; ++r) {
    absl::StrAppend(&text, r % 2, ",s1,a1,",
                    r % 100 == 99 ? "common" : absl::StrCat(r), "\n");
  }
  WriteFile("many.csv", text);
  const Summary summary = Ok("eval good many.csv --by user --top 1").summary;
  const Slicing& slicing = summary.slicings.at(0);
  EXPECT_EQ(slicing.slices[0].value, "common");
  EXPECT_EQ(slicing.slices[0].rows, summary.rows / 100);
  EXPECT_EQ(slicing.slices[0].rows + slicing.others->rows, summary.rows);
}

TEST_F(EvaluateTest, AucByGroupIsTheMeanOverGroupsByRows) {
  double sum = 0;
  for (const auto& [site, text] : by_site_) {
    const Summary alone = OfSite(site);
    sum += static_cast<double>(alone.rows) * *alone.quality->auc;
  }
  EXPECT_NEAR(*Ok("eval good t.csv --group site").summary.grouping->auc,
              sum / 3000, 1e-9);

  WriteFile("t.svm", "1 qid:1 1:1\n0 qid:2 1:1\n0 qid:1 2:1\n1 qid:3 1:1\n");
  Ok("train t.svm --l1 0 -o m");
  const Grouping grouping = Ok("eval m t.svm").summary.grouping.value();
  EXPECT_EQ(grouping.groups, 3);
  EXPECT_EQ(grouping.scored_groups, 1);
  EXPECT_EQ(grouping.auc, 1);
}

TEST_F(EvaluateTest, TheIntervalIsThatOfPairedDifferences) {
  Ok("predict good t.csv -o good.p");
  Ok("predict poor t.csv -o poor.p");
  const std::vector<std::string> good = ReadLines("good.p");
  const std::vector<std::string> poor = ReadLines("poor.p");
  double sum = 0;
  double squares = 0;
  for (size_t r = 0; r < labels_.size(); ++r) {
    const auto loss = [&](const std::string& p) {
      return -std::log(labels_[r] == 1 ? std::stod(p) : 1 - std::stod(p));
    };
    const double difference = loss(good[r]) - loss(poor[r]);
    sum += difference;
    squares += difference * difference;
  }
  const double mean = sum / 3000;
  const double reach = 1.96 * std::sqrt((squares - sum * mean) / 2999 / 3000);
  block_bytes_ = 700;
  const Comparison comparison =
      Ok("eval good t.csv --baseline poor").summary.comparison.value();
  EXPECT_NEAR(*comparison.log_loss.mean, mean, 1e-6);
  EXPECT_NEAR(*comparison.log_loss.low, mean - reach, 1e-6);
  EXPECT_NEAR(*comparison.log_loss.high, mean + reach, 1e-6);
}

TEST_F(EvaluateTest, GatesPassOnlyOnEvidence) {
  EXPECT_TRUE(Passes("good t.csv --baseline poor --fail-if-worse"));
  EXPECT_TRUE(Passes("good t.csv --baseline good --fail-if-worse"));
  EXPECT_FALSE(Passes("poor t.csv --baseline good --fail-if-worse"));
  EXPECT_TRUE(
      Passes("poor t.csv --baseline good --fail-if-worse --tolerance 0.5"));
  const Comparison gap =
      Ok("eval poor t.csv --baseline good").summary.comparison.value();
  for (const double shift : {-1e-4, 1e-4}) {
    EXPECT_EQ(Passes(absl::StrCat(
                  "poor t.csv --baseline good --fail-if-worse --tolerance ",
                  gap.log_loss.low.value() + shift)),
              shift > 0);
  }
  EXPECT_TRUE(Passes("good t.csv --calibration-range 0.9,1.1"));
  EXPECT_FALSE(Passes("good t.csv --calibration-range 1.5,2"));
  EXPECT_FALSE(Passes("good t.csv --calibration-range 0.1,0.5"));
  WriteFile("one.csv", "y,site,ad\n0,s1,a1\n");
  EXPECT_FALSE(Passes("good one.csv --calibration-range 0,1e9"));
  EXPECT_FALSE(Passes("good one.csv --baseline poor --fail-if-worse"));
  WriteFile("none.csv", kHeader);
  Error("eval good none.csv --calibration-range 0,1e9");
  UsageErrorOf("eval good t.csv --fail-if-worse");
  UsageErrorOf("eval good t.csv --calibration-range 2,1");
}

TEST_F(EvaluateTest, ABaselineOfAnotherLabelIsRefused) {
  WriteFile("two.csv", "click,sale,site\n1,0,a\n0,0,b\n1,1,a\n");
  Ok("train two.csv --label click --ignore sale -o clicks");
  Ok("train two.csv --label sale --ignore click -o sales");
  EXPECT_THAT(Error("eval clicks two.csv --baseline sales"),
              HasSubstr("different rows or labels"));
}

TEST_F(EvaluateTest, ValidationKeepsTheModelOfTheBestPass) {
  Ok("generate --rows 2000 -o a.criteo");
  Ok("generate --rows 2000 --seed 2 -o b.criteo");
  for (const std::string rows : {"a.criteo", "a.criteo --delay 8"}) {
    const Summary summary =
        Ok("train --validation b.criteo --passes 50 --alpha 0.03 -o m " + rows)
            .summary;
    const Validation& validation = summary.validation.value();
    ASSERT_GT(validation.best_pass, 1);
    ASSERT_EQ(validation.passes.size(), validation.best_pass + 1);
    Ok(absl::StrCat("train --alpha 0.03 -o best --passes ",
                    validation.best_pass, " ", rows));
    EXPECT_TRUE(ReadFile("m") == ReadFile("best"));
    const std::optional<double> loss =
        Ok("eval m b.criteo").summary.quality->log_loss;
    EXPECT_EQ(validation.passes[validation.best_pass - 1].log_loss, loss);
    EXPECT_GE(validation.passes.back().log_loss, loss);
  }
  EXPECT_THAT(Error("train a.criteo --validation t.csv"),
              HasSubstr("--validation"));
}

}  // namespace
}  // namespace ftrl
