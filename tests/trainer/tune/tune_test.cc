// Tests tuning, its Hedge mixture, and the regret bounds behind both.

#include <cmath>

#include "absl/strings/str_cat.h"
#include "bench/regret.h"
#include "tests/support/command_test.h"
#include "tests/support/reference.h"
#include "trainer/metrics/mixture.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class TuneTest : public CommandTest {
 protected:
  TuneTest() { WriteFile("t.vw", RandomRows(3000, 16, 4).text); }

  static std::string Flags(const Candidate& candidate) {
    const LearningSettings& s = candidate.settings;
    return absl::StrCat(" --alpha ", s.alpha(), " --l1 ", s.l1(), " --l2 ",
                        s.l2());
  }
};

TEST_F(TuneTest, EveryCandidateIsWhatTrainGivesAndTheBestIsSaved) {
  for (const std::string shared :
       {" t.vw --bits 12",
        " t.vw --bits 12 --passes 2 --delay 4 --algorithm dual-averaging"}) {
    const Outcome outcome = Ok(
        "tune -o tuned --threads 3 --alpha 0.05,0.3,0.3 --l1 0,2,9" + shared);
    const std::vector<Candidate>& candidates =
        outcome.summary.tuning->candidates;
    ASSERT_EQ(candidates.size(), 6);
    EXPECT_EQ(outcome.summary.rows, 3000);
    EXPECT_THAT(outcome.notes,
                HasSubstr("6 candidates of 2^12 slots: 192 KiB"));
    EXPECT_THAT(outcome.warnings, HasSubstr("edge of the grid"));
    for (const Candidate& one : candidates) {
      const Summary alone = Ok("train -o alone" + shared + Flags(one)).summary;
      EXPECT_EQ(one.quality.log_loss, alone.quality->log_loss);
      EXPECT_EQ(one.quality.auc, alone.quality->auc);
      EXPECT_EQ(one.nonzero_weights, alone.nonzero_weights);
      EXPECT_EQ(one.chosen, &one == &candidates.front());
      EXPECT_EQ(one.chosen, ReadFile("alone") == ReadFile("tuned"));
      EXPECT_LE(candidates[0].quality.log_loss, one.quality.log_loss);
      const auto beats = [&](const Candidate& other) {
        return other.quality.log_loss < one.quality.log_loss &&
               other.nonzero_weights <= one.nonzero_weights;
      };
      EXPECT_EQ(one.on_frontier,
                std::none_of(candidates.begin(), candidates.end(), beats));
    }
  }
}

TEST_F(TuneTest, RowsPastOneRoundGiveTheSameModel) {
  Ok("tune t.vw --bits 12 --passes 70 --alpha 0.1 --l1 1 -o tuned");
  Ok("train t.vw --bits 12 --passes 70 --alpha 0.1 --l1 1 -o alone");
  EXPECT_TRUE(ReadFile("alone") == ReadFile("tuned"));
}

TEST_F(TuneTest, ASizeLimitChoosesASparserModel) {
  const Summary best = Ok("tune t.vw --bits 12").summary;
  EXPECT_EQ(best.tuning->candidates.size(), 15);
  const Summary small = Ok(absl::StrCat("tune t.vw --bits 12 --max-nonzero ",
                                        *best.nonzero_weights - 1))
                            .summary;
  EXPECT_LT(small.nonzero_weights, best.nonzero_weights);
  EXPECT_GT(small.quality->log_loss, best.quality->log_loss);
  EXPECT_THAT(Error("tune t.vw --bits 12 --max-nonzero 0"),
              HasSubstr("the smallest has"));
  EXPECT_THAT(UsageErrorOf("tune t.vw --alpha 0.1,0"),
              HasSubstr("--alpha must be"));
}

TEST_F(TuneTest, TheMixtureIsWithinItsBoundOfTheBestCandidate) {
  double total_weight = 0;
  for (const ReferenceRow& row : RandomRows(3000, 16, 4).rows)
    total_weight += row.importance;
  const Tuning tuning = *Ok("tune t.vw --bits 12").summary.tuning;
  EXPECT_EQ(tuning.hedge_eta, 1 / 2.75);
  const double excess =
      (*tuning.mixture_log_loss - *tuning.candidates[0].quality.log_loss) *
      total_weight;
  EXPECT_LE(excess, std::log(15) / tuning.hedge_eta + 1e-9);
  double weights = 0;
  for (const Candidate& one : tuning.candidates) weights += one.hedge_weight;
  EXPECT_NEAR(weights, 1, 1e-12);
}

// With eta 1, Hedge is Bayes' rule, so the bound is met with equality.
TEST(MixtureTest, PaysTheLogOfTheCountForOneGoodLearner) {
  const std::vector<Row> rows(200, {.label = 1});
  const std::vector<Margin> good(200, ClampMargin(ToTerm(2)));
  const std::vector<Margin> bad(200, ClampMargin(ToTerm(-2)));
  Mixture mixture(3);
  mixture.Add(rows, std::array{bad.data(), good.data(), bad.data()});
  EXPECT_NEAR(mixture.total_loss(), 200.0 * LogLoss(good[0], 1) + std::log(3),
              1e-9);
  EXPECT_EQ(mixture.Weights()[1], 1);
}

TEST(RegretTest, EveryBoundHoldsAtEveryHorizon) {
  for (const Sequence sequence : kSequences) {
    for (uint64_t seed = 1; seed <= 3; ++seed) {
      for (const RegretCurve& curve : MeasureRegret(sequence, 20000, seed)) {
        SCOPED_TRACE(curve.learner + ", " + SequenceName(sequence));
        EXPECT_GT(curve.worst_ratio, 0.01);
        EXPECT_TRUE(curve.worst_ratio <= 1 || !curve.bounded)
            << curve.worst_ratio;
      }
    }
  }
}

TEST(RegretTest, OnlyFollowTheLeaderGrowsLinearlyOnTheAlternatingSequence) {
  for (const RegretCurve& curve :
       MeasureRegret(Sequence::kAlternating, 100000, 1)) {
    // A rate that is not tuned to the horizon has a linear bound too.
    if (curve.learner.ends_with(" constant")) continue;
    const double growth = curve.points.back().regret /
                          curve.points[curve.points.size() - 7].regret;
    EXPECT_NEAR(growth, curve.bounded ? 10 : 100, 2) << curve.learner;
  }
}

}  // namespace
}  // namespace ftrl
