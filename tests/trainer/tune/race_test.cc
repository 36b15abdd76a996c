// Tests candidate races and grids, without a stream or a command line.

#include "trainer/tune/race.h"

#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/bytes.h"
#include "model/files/model_file.h"
#include "model/table/slot_finder.h"
#include "trainer/tune/grid.h"

namespace ftrl {
namespace {

constexpr size_t kRaceRows = 3000;
constexpr uint32_t kRaceBits = 10;

// Returns rows of five features, the first of which affects the label.
Batch RandomBatch() {
  std::mt19937_64 random(1);
  Batch batch;
  FeatureRows features;
  for (size_t r = 0; r < kRaceRows; ++r) {
    const uint64_t first = random() % 10;
    features.Add(0, MixBits(first + 1));
    for (int k = 0; k < 4; ++k) features.Add(0, MixBits(100 + random() % 200));
    features.EndRow();
    batch.rows.rows.Add({.label = random() % 10 < first ? 1.0F : 0.0F});
  }
  SlotFinder(kRaceBits).Add(features, batch.rows, batch.slots.whole);
  batch.slots.whole.Seal();
  return batch;
}

std::shared_ptr<Model> ModelWithAlpha(double alpha) {
  LearningSettings settings;
  settings.set_bits(kRaceBits);
  settings.set_alpha(alpha);
  return std::make_shared<Model>(Model::Create(settings).value());
}

TEST(RaceTest, EachRacerEndsAsItWouldAloneWhateverTheRoundsAndThreads) {
  const Batch batch = RandomBatch();
  const std::vector<double> alphas = {0.03, 0.3, 3};
  for (const auto& [round_rows, threads] :
       {std::pair<size_t, int>(kRaceRows, 1), {250, 3}}) {
    Race race(Sampling({}, 1), 0, threads);
    for (const double alpha : alphas)
      ASSERT_TRUE(
          race.Enter({StartingPoint::Kind::kFresh, ModelWithAlpha(alpha), {}},
                     SharedSchema())
              .ok());
    for (size_t r = 0; r < kRaceRows; r += round_rows) {
      race.Add(batch, {r, r + round_rows});
      race.Play([&race](const Round& round) {
        race.ForEachRacer([&](Racer& racer) {
          // Scoring must not change any state.
          racer.Score(round);
          racer.Learn(round);
        });
      });
    }
    ASSERT_TRUE(race.Finish().ok());

    for (size_t k = 0; k < alphas.size(); ++k) {
      const std::shared_ptr<Model> alone = ModelWithAlpha(alphas[k]);
      std::vector<Margin> margins(kRaceRows);
      Learner(*alone).Learn(batch.rows.rows.data(), batch.slots.whole,
                            {0, kRaceRows}, margins.data());
      EXPECT_EQ(race.racers()[k]->footer.fingerprint(),
                DescribeModel(*alone, 1)->fingerprint());
      EXPECT_EQ(race.racers()[k]->margins.back(), margins.back());
    }
  }
}

TEST(GridTest, HasEachCombinationOnce) {
  TuneRequest request;
  for (const double alpha : {0.1, 0.3, 0.1}) request.add_alpha(alpha);
  for (const double l1 : {0, 2}) request.add_l1(l1);
  const std::vector<LearningSettings> grid = ExpandGrid(request).value();
  std::vector<std::pair<double, double>> points;
  points.reserve(grid.size());
  for (const LearningSettings& one : grid)
    points.emplace_back(one.alpha(), one.l1());
  using testing::Pair;
  EXPECT_THAT(points,
              testing::UnorderedElementsAre(Pair(0.1, 0), Pair(0.1, 2),
                                            Pair(0.3, 0), Pair(0.3, 2)));
}

TEST(GridTest, TheFrontierHoldsThoseThatNoOtherBeatsInLossAndSize) {
  std::vector<Candidate> candidates;
  for (const auto& [loss, size] :
       {std::pair(0.6, 10), {0.4, 100}, {0.5, 200}}) {
    Candidate& one = candidates.emplace_back();
    one.loss = loss;
    one.nonzero_weights = size;
  }
  Rank(candidates);
  const auto is = [](uint64_t size, bool on_frontier) {
    return testing::AllOf(testing::Field(&Candidate::nonzero_weights, size),
                          testing::Field(&Candidate::on_frontier, on_frontier));
  };
  EXPECT_THAT(candidates, testing::ElementsAre(is(100, true), is(200, false),
                                               is(10, true)));
}

}  // namespace
}  // namespace ftrl
