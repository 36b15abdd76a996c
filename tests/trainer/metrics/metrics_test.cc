#include "trainer/metrics/metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/support/command_test.h"

namespace ftrl {
namespace {

double ExactAuc(const std::vector<Row>& rows,
                const std::vector<Margin>& margins) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return margins[a] < margins[b]; });
  double negatives = 0;
  double positives = 0;
  double pairs = 0;
  for (size_t i = 0; i < order.size();) {
    std::array<double, 2> tied = {};
    for (const Margin margin = margins[order[i]];
         i < order.size() && margins[order[i]] == margin; ++i) {
      tied[rows[order[i]].label == 1] += rows[order[i]].weight;
    }
    pairs += tied[1] * (negatives + tied[0] / 2);
    negatives += tied[0];
    positives += tied[1];
  }
  return pairs / (negatives * positives);
}

TEST(AucTest, IsWithinATenThousandthOfExactAndSurvivesSaving) {
  for (const auto& [centre, spread] : {std::pair(-1.0, 2.0),
                                       {-7.4, 1.0},
                                       {-6.9, 0.002},
                                       {0.0, 0.0},
                                       {0.0, 20.0}}) {
    std::mt19937 random(4);
    std::normal_distribution<double> normal;
    std::vector<Row> rows;
    std::vector<Margin> margins;
    for (int r = 0; r < 200000; ++r) {
      // As in training, the first margins lie far from the rest.
      margins.push_back(ClampMargin(ToTerm(static_cast<float>(
          r < 300 ? -r / 40.0 : centre + spread * normal(random)))));
      const bool click =
          static_cast<double>(random()) < Probability(margins.back()) * 0x1p32;
      rows.push_back({.label = click ? 1.0F : 0.0F,
                      .weight = static_cast<float>(1 + r % 3)});
    }
    AucHistogram whole;
    whole.Add(rows.data(), margins.data(), {0, rows.size()});
    EXPECT_NEAR(*whole.Auc(), ExactAuc(rows, margins), 1e-4) << centre;
    EXPECT_LE(whole.Save().bins_size(), 1 << 14);

    AucHistogram first;
    first.Add(rows.data(), margins.data(), {0, 20001});
    AucHistogram second(first.Save());
    second.Add(rows.data(), margins.data(), {20001, rows.size()});
    EXPECT_EQ(second.Auc(), whole.Auc());
  }
}

TEST(QualityTest, FollowsTheDefinitionsWithWeights) {
  const std::vector<Row> rows = {{.label = 1, .weight = 1},
                                 {.label = 0, .weight = 3}};
  const std::vector<Margin> margins = {0, ClampMargin(ToTerm(std::log(0.25F)))};
  LossSums sums;
  AddLosses(rows.data(), margins.data(), {0, 2}, 1, sums);
  const Quality quality = QualityOf(sums);
  const double loss = -(std::log(0.5) + 3 * std::log(0.8)) / 4;
  EXPECT_NEAR(*quality.log_loss, loss, 1e-6);
  EXPECT_NEAR(*quality.calibration, 0.5 + 3 * 0.2, 1e-6);
  EXPECT_NEAR(*quality.normalized_entropy,
              loss / -(0.25 * std::log(0.25) + 0.75 * std::log(0.75)), 1e-6);
  EXPECT_FALSE(QualityOf({}).log_loss);
}

}  // namespace
}  // namespace ftrl
