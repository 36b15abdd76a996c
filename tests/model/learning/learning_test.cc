// Compares the learning kernels with the reference learner.

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "model/files/model_file.h"
#include "model/learning/kernels.h"
#include "tests/support/command_test.h"
#include "tests/support/reference.h"

namespace ftrl {
namespace {

using LearningTest = CommandTest;

TEST_F(LearningTest, OneRowGivesTheValuesWorkedOutByHand) {
  WriteFile("t.vw", "1 | x\n");
  Ok("train t.vw --alpha 0.5 --beta 1 --l1 0 --l2 1 --bits 1 -o m");
  const Model model = LoadModel("m", 1).value().model;
  const FtrlSlot slot = model.slots()[model.slots()[0].n == 0];
  EXPECT_EQ(slot.z, -0.5);
  EXPECT_EQ(slot.n, 0.25);
  Ok("predict m t.vw -o p");
  // The bias has no L2, so its weight is 1/6.
  EXPECT_NEAR(std::stod(ReadFile("p")), 1 / (1 + std::exp(-0.125 - 1.0 / 6)),
              1e-7);
}

TEST_F(LearningTest, TermsPast32BitsAddExactlyAndWeightlessRowsTeachNothing) {
  std::string text = "1 | x y\n";
  for (int r = 0; r < 50; ++r) text += "-1 0 | x y\n";
  Fingerprint("t.vw", text, "--alpha 0.5 --beta 1 --l1 0 --l2 1 -o m");
  const Model model = LoadModel("m", 1).value().model;
  EXPECT_EQ(
      std::count_if(model.slots(), model.slots() + model.table.size(),
                    [](FtrlSlot s) { return s.z == -0.5 && s.n == 0.25; }),
      2);
  // Each weight is 1/8, and that of the bias 1/6.
  WriteFile("large.vw", "| x:800 y:800\n| x:8000 y:-7992\n");
  ForEachSimdTarget([&] {
    Ok("predict m large.vw --margin -o p");
    EXPECT_EQ(std::stod(ReadLines("p")[0]), kMaxMargin);
    EXPECT_NEAR(std::stod(ReadLines("p")[1]), 1 + 1.0 / 6, 1e-6);
  });
}

TEST_F(LearningTest, PredictionsFollowTheReferenceRowByRow) {
  for (const std::string flags :
       {"--bits 16", "--bits 7", "--bits 9 --beta 0",
        "--bits 9 --beta 0 --l1 0 --l2 0",
        "--bits 9 --alpha 0.5 --l1 3 --l2 0.1", "--bits 9 --delay 1",
        "--bits 9 --delay 32 --learner-threads 3"}) {
    const RandomRows data(17000, std::stoi(flags.substr(7)), 5);
    WriteFile("t.vw", data.text);
    Ok("train t.vw -o m --predictions p " + flags);
    ReferenceLearner reference(LoadModel("m", 1).value().model.settings);
    const std::vector<std::string> predictions = ReadLines("p");
    ASSERT_EQ(predictions.size(), data.rows.size());
    for (size_t r = 0; r < data.rows.size(); ++r) {
      ASSERT_NEAR(std::stod(predictions[r]), reference.Learn(data.rows[r]),
                  1e-4)
          << flags << ", row " << r;
    }
  }
}

TEST_F(LearningTest, ExtremeValuesStayFiniteAndAgreeOnEveryTarget) {
  has_fixed_defaults_ = true;
  std::mt19937 random(3);
  std::string text;
  for (int r = 0; r < 2000; ++r) {
    absl::StrAppend(&text, random() % 2, " |");
    for (uint32_t i = random() % 30; i > 0; --i) {
      absl::StrAppend(&text, " ", i, ":", random() % 2 == 0 ? "-" : "", "1e",
                      static_cast<int>(random() % 52) - 41);
    }
    text += "\n";
  }
  for (const std::string flags :
       {"--alpha 1e6 --beta 0 --l1 0 --l2 0", "--alpha 1e-12", "--delay 8"}) {
    const uint64_t first = Fingerprint("t.vw", text, flags + " -o m");
    // Loading refuses a state that is not finite.
    EXPECT_TRUE(std::isfinite(*Ok("eval m t.vw").summary.quality->log_loss));
    ForEachSimdTarget([&] { EXPECT_EQ(Trained("t.vw " + flags), first); });
  }
}

TEST(MarginTest, CurvesMatchTheExactFunctions) {
  for (Margin margin = ClampMargin(-(1LL << 40));
       margin <= ClampMargin(1LL << 40); margin += 4099) {
    const double x = margin / double{kMarginScale};
    ASSERT_NEAR(Probability(margin) * (1 + std::exp(-x)), 1, 3e-7) << x;
    ASSERT_NEAR(LogLoss(margin, 0) / std::log1p(std::exp(x)), 1, 3e-7) << x;
    ASSERT_NEAR(Residual(margin, 1, 2) * (1 + std::exp(x)), -2, 6e-7) << x;
  }
}

struct Stream {
  double click_rate;
  uint32_t fields;
  uint32_t values;  // The number of values in each field.
};

class CalibrationTest : public testing::TestWithParam<Stream> {};

// After this many rows, plain floats would lose the small gradients of negative
// rows.
TEST_P(CalibrationTest, AnOldModelFollowsDoublePrecision) {
  const auto [rate, fields, values] = GetParam();
  constexpr double kAge = 1e9;
  LearningSettings settings;
  settings.set_bits(8);
  Model model = Model::Create(settings).value();
  ReferenceLearner reference(settings);
  model.rows_learned = static_cast<uint64_t>(kAge);
  const double weight = std::log(rate / (1 - rate)) / (fields + 1);
  const auto warm = [&](uint64_t index, double rows, double penalty) {
    const auto n = static_cast<float>(rows * rate * (1 - rate));
    const auto z = static_cast<float>(
        penalty - weight * ((1 + std::sqrt(n)) / settings.alpha() + penalty));
    reference.slot(index) = {z, n};
    return FtrlSlot{z, n};
  };
  model.bias = warm(ReferenceLearner::kBias, kAge, 0);
  for (uint32_t i = 0; i < fields * values; ++i)
    model.slots()[i] = warm(i, kAge / values, 1);

  std::mt19937_64 random(9);
  double ours = 0;
  double exact = 0;
  Buffer<float> scratch;
  SlotRows features;
  for (int r = 0; r < (fields == 0 ? 3000000 : 600000); ++r) {
    const Row row = {
        .label = static_cast<double>(random()) < rate * 0x1p64 ? 1.0F : 0.0F};
    ReferenceRow same = {row.label};
    features.Clear();
    for (uint32_t f = 0; f < fields; ++f) {
      features.slots.Add(f * values + static_cast<uint32_t>(random() % values));
      same.features.emplace_back(features.slots.back(), 1);
    }
    features.offsets.Add(fields);
    features.Seal();
    Margin margin = 0;
    LearnRows(&row, features, {0, 1}, model, &margin, scratch);
    ours += Probability(margin);
    exact += reference.Learn(same);
  }
  EXPECT_NEAR(ours / exact, 1, 0.005);
}

INSTANTIATE_TEST_SUITE_P(Streams, CalibrationTest,
                         testing::Values(Stream{0.006, 8, 4},
                                         Stream{0.006, 8, 1},
                                         Stream{0.001, 8, 4},
                                         Stream{0.001, 0, 1}));

}  // namespace
}  // namespace ftrl
