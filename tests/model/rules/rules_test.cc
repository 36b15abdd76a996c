// Compares each update rule with a direct search for its objective's minimum.

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "io/rows/feature_hash.h"
#include "model/files/model_file.h"
#include "model/learning/scalar_kernels.h"
#include "tests/support/command_test.h"
#include "tests/support/reference.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

constexpr std::array kAlgorithms = {"ftrl-proximal", "dual-averaging", "ogd"};
constexpr std::array kRates = {"per-coordinate", "global", "inverse-sqrt",
                               "constant"};

// The last coordinate is the bias.
using Dense = std::array<double, 5>;

// Keeps the whole history, and minimises each objective as it is written, for
// every coordinate on every row.
class SearchingLearner {
 public:
  explicit SearchingLearner(LearningSettings settings)
      : s_(std::move(settings)) {}

  const Dense& weights() const { return w_; }

  double Learn(const Dense& x, double label, double importance) {
    double margin = 0;
    for (size_t i = 0; i < x.size(); ++i) margin += w_[i] * x[i];
    const double p = 1 / (1 + std::exp(-margin));
    Round& round = rounds_.emplace_back(Round{w_, {}, {}});
    for (size_t i = 0; i < x.size(); ++i)
      round.g[i] = importance * (p - label) * x[i];
    for (size_t i = 0; i < x.size(); ++i) {
      round.inverse_rate[i] = InverseRate(i);
      w_[i] = round.inverse_rate[i] == 0 ? 0 : Search(i);
    }
    return p;
  }

 private:
  struct Round {
    Dense w;
    Dense g;
    Dense inverse_rate;
  };

  double InverseRate(size_t i) const {
    if (s_.rate() == LearningSettings::CONSTANT) return 1 / s_.alpha();
    double sum = 0;
    for (const Round& round : rounds_) {
      if (s_.rate() == LearningSettings::PER_COORDINATE)
        sum += round.g[i] * round.g[i];
      if (s_.rate() == LearningSettings::INVERSE_SQRT) sum += 1;
      for (const double g : round.g)
        sum += s_.rate() == LearningSettings::GLOBAL ? g * g : 0;
    }
    return (s_.beta() + std::sqrt(sum)) / s_.alpha();
  }

  double Objective(size_t i, double w) const {
    double total =
        i + 1 == w_.size() ? 0 : s_.l1() * std::abs(w) + s_.l2() / 2 * w * w;
    if (s_.algorithm() == LearningSettings::OGD) {
      const Round& last = rounds_.back();
      return total + last.g[i] * w +
             last.inverse_rate[i] / 2 * std::pow(w - last.w[i], 2);
    }
    double before = 0;
    for (const Round& round : rounds_) {
      const double sigma =
          round.inverse_rate[i] - std::exchange(before, round.inverse_rate[i]);
      const double centre =
          s_.algorithm() == LearningSettings::FTRL_PROXIMAL ? round.w[i] : 0;
      total += round.g[i] * w + sigma / 2 * (w - centre) * (w - centre);
    }
    return total;
  }

  double Search(size_t i) const {
    double high = s_.has_max_weight() ? s_.max_weight() : 50;
    double low = -high;
    while (high - low > 1e-9) {
      const double third = (high - low) / 3;
      Objective(i, low + third) < Objective(i, high - third) ? high -= third
                                                             : low += third;
    }
    return low;
  }

  LearningSettings s_;
  std::vector<Round> rounds_;
  Dense w_ = {};
};

class RulesTest : public CommandTest {
 protected:
  RulesTest() {
    std::mt19937 random(8);
    std::string text;
    for (int r = 0; r < 60; ++r) {
      Example& row = rows_.emplace_back(
          Example{{0, 0, 0, 0, 1}, 0, r % 7 == 3 ? r % 3 : 1.0});
      std::string features;
      for (uint32_t i = 0; i < 4; ++i) {
        if (random() % (2 + i) == 0)
          row.x[i] = static_cast<double>(random() % 9) / 4 - 0.75;
        absl::StrAppend(&features, " ", i, ":", row.x[i]);
      }
      row.label =
          3 * (row.x[0] - row.x[1]) + static_cast<double>(random() % 3) > 1 ? 1
                                                                            : 0;
      absl::StrAppend(&text, row.label, " ", row.importance, " |", features,
                      "\n");
    }
    WriteFile("t.vw", text);
  }

  std::vector<double> Predictions(const std::string& flags) {
    Ok("train t.vw --alpha 0.7 --predictions p -o m " + flags);
    std::vector<double> predictions;
    for (const std::string& line : ReadLines("p"))
      predictions.push_back(std::stod(line));
    return predictions;
  }

  // Returns the maximum difference between the predictions of ftrl-proximal and
  // `algorithm`.
  double Gap(const std::string& algorithm, const std::string& flags) {
    const std::vector<double> a = Predictions(flags);
    const std::vector<double> b =
        Predictions(flags + " --algorithm " + algorithm);
    double gap = 0;
    for (size_t r = 0; r < a.size(); ++r)
      gap = std::max(gap, std::abs(a[r] - b[r]));
    return gap;
  }

  struct Example {
    Dense x;
    double label;
    double importance;
  };
  std::vector<Example> rows_;
};

TEST_F(RulesTest, EveryCombinationPlaysItsArgmin) {
  for (const char* algorithm : kAlgorithms) {
    for (const char* rate : kRates) {
      for (const char* rest :
           {"--l1 0 --l2 0 --beta 0", "--l1 0.05 --l2 0", "--l1 0 --l2 0.2",
            "--l1 0.04 --l2 0.1 --max-weight 0.4"}) {
        const std::string flags = absl::StrCat("--algorithm ", algorithm,
                                               " --rate ", rate, " ", rest);
        SCOPED_TRACE(flags);
        const std::vector<double> predictions = Predictions(flags);
        const ModelFile file = LoadModel("m", 1).value();
        SearchingLearner reference(file.model.settings);
        for (size_t r = 0; r < rows_.size(); ++r) {
          ASSERT_NEAR(
              predictions[r],
              reference.Learn(rows_[r].x, rows_[r].label, rows_[r].importance),
              2e-5)
              << r;
        }
        uint64_t nonzero = 1;
        for (int i = 0; i < 4; ++i) {
          const uint64_t slot =
              HashFeature(FieldSeed(""), absl::StrCat(i)) >> 48;
          EXPECT_NEAR(scalar::SlotWeight(file.model, slot),
                      reference.weights()[i], 2e-5);
          nonzero += std::abs(reference.weights()[i]) > 1e-6;
        }
        EXPECT_EQ(file.footer.nonzero_weights(), nonzero);
        WriteFile("one.vw", "| 1:2\n");
        Ok("predict m one.vw -o p");
        EXPECT_NEAR(std::stod(ReadFile("p")),
                    reference.Learn({0, 2, 0, 0, 1}, 0, 0), 2e-5);
      }
    }
  }
}

TEST_F(RulesTest, EquivalencesHoldAndBreakWhereTheTheorySays) {
  has_fixed_defaults_ = true;
  for (const std::string rate : kRates) {
    SCOPED_TRACE(rate);
    const std::string bare = "--l1 0 --l2 0 --rate " + rate;
    EXPECT_LT(Gap("ogd", bare), 1e-6);
    EXPECT_GT(Gap("ogd", bare + " --max-weight 0.2"), 1e-3);
    EXPECT_GT(Gap("ogd", bare + " --l1 0.1"), 1e-3);
    EXPECT_GT(Gap("ogd", bare + " --l2 0.1"), 1e-3);
    for (const char* rest : {"", " --l1 0.1 --l2 0.5 --max-weight 0.4"}) {
      EXPECT_EQ(Gap("dual-averaging", bare + rest) < 1e-6, rate == "constant");
    }
  }
  EXPECT_EQ(Trained("t.vw --algorithm ogd"),
            Trained("t.vw --algorithm ogd --l1 0 --l2 0"));
  EXPECT_EQ(Trained("t.vw --algorithm ftrl-proximal --rate per-coordinate"),
            Trained("t.vw"));
}

TEST_F(RulesTest, NoRuleDependsOnThreadsFeatureOrderOrSaving) {
  has_fixed_defaults_ = true;
  const std::string text = RandomRows(1500, 16, 2).text;
  WriteFile("a.vw", text);
  WriteFile("wide.vw",
            "1 | a:1e-3 b:7.1 c:3e4 d:0.3 e:11\n0 | a:3.3 c:0.7 b:1e3\n");
  for (const std::string algorithm : kAlgorithms) {
    for (const std::string rate : kRates) {
      const std::string flags = absl::StrCat(" --algorithm ", algorithm,
                                             " --rate ", rate, " --l1 0.001");
      SCOPED_TRACE(flags);
      const uint64_t both =
          Trained("a.vw a.vw --allow-overlap --threads 3" + flags);
      Ok("train a.vw -o first --threads 1" + flags);
      EXPECT_EQ(Trained("a.vw --init first"), both);
      EXPECT_EQ(
          Fingerprint(
              "u.vw",
              "1 | e:11 d:0.3 c:3e4 b:7.1 a:1e-3\n0 | b:1e3 c:0.7 a:3.3\n",
              flags),
          Trained("wide.vw" + flags));

      std::string run = "a.vw a.vw a.vw --allow-overlap" + flags;
      if (rate == "global" || algorithm == "ogd") {
        EXPECT_THAT(UsageErrorOf("train --delay 8 " + run),
                    HasSubstr("cannot be used with --delay"));
      }
      if (rate != "global")
        run += algorithm == "ogd" && rate == "constant" ? " --delay 8 --l1 0"
               : algorithm == "ogd"                     ? ""
                                                        : " --delay 8";
      const uint64_t whole = Trained(run);
      // Writing the output fails, which leaves the last checkpoint in place.
      Error(
          "train -o /dev/full --checkpoint c --checkpoint-rows 4321 "
          "--learner-threads 3 " +
          run);
      const Outcome resumed = Ok("train -o m --checkpoint c --resume " + run);
      EXPECT_EQ(resumed.summary.rows_read, 179);
      EXPECT_EQ(resumed.summary.fingerprint, whole);
    }
  }
}

TEST_F(RulesTest, PenaltiesOwedAreChargedBeforeTheyChange) {
  Ok("train t.vw --algorithm ogd --alpha 0.7 --l1 0.01 --l2 0.05 -o m");
  Ok("predict m t.vw -o before");
  WriteFile("nothing.vw", "1 0 |\n");
  Ok("train nothing.vw --init m --l1 0 --l2 0 -o n");
  Ok("predict n t.vw -o after");
  EXPECT_EQ(ReadFile("after"), ReadFile("before"));
  EXPECT_THAT(UsageErrorOf("train t.vw --init m --algorithm dual-averaging"),
              HasSubstr("cannot change"));
}

}  // namespace
}  // namespace ftrl
