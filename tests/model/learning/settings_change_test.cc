// Tests that continuing from a model with different settings keeps what it has
// learned.

#include <cmath>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/files/model_file.h"
#include "model/learning/kernels.h"
#include "tests/support/command_test.h"
#include "tests/support/reference.h"

namespace ftrl {
namespace {

class SettingsChangeTest : public CommandTest {
 protected:
  SettingsChangeTest() {
    WriteFile("t.vw", RandomRows(1500, 16, 1).text);
    WriteFile("one.vw", "1 |unseen x\n");
  }

  // Returns all the model's weights, with the bias last.
  static std::vector<float> Weights(const Model& model) {
    std::vector<float> weights;
    weights.reserve(model.table.size() + 1);
    for (uint64_t slot = 0; slot < model.table.size(); ++slot)
      weights.push_back(SlotWeight(model, slot));
    weights.push_back(BiasWeight(model, model.rows_learned));
    return weights;
  }

  // Applies `changes` to the model `m`, and checks that each weight keeps its
  // value, clamped to [-box, box].
  static void ExpectKept(const LearningSettings& changes,
                         float box = HUGE_VALF) {
    Model model = LoadModel("m", 1).value().model;
    const std::vector<float> before = Weights(model);
    ASSERT_TRUE(ChangeSettings(changes, model).ok());
    const std::vector<float> after = Weights(model);
    size_t nonzero = 0;
    for (size_t i = 0; i < before.size(); ++i) {
      nonzero += before[i] != 0;
      ASSERT_NEAR(after[i], std::clamp(before[i], -box, box),
                  2e-6 + 1e-5 * std::abs(before[i]))
          << "slot " << i << " under " << changes.ShortDebugString();
    }
    EXPECT_GT(nonzero, 5);
    EXPECT_NE(before.back(), 0);
  }
};

TEST_F(SettingsChangeTest, ANewRateKeepsEveryWeightUnderEveryRule) {
  for (const char* algorithm : {"ftrl-proximal", "dual-averaging", "ogd"}) {
    for (const char* rate :
         {"per-coordinate", "global", "inverse-sqrt", "constant"}) {
      for (const char* more :
           {"--l1 0 --l2 0", "--l1 0.001 --l2 0.01 --max-weight 0.1"}) {
        const std::string flags =
            absl::StrCat(more, " --algorithm ", algorithm, " --rate ", rate);
        SCOPED_TRACE(flags);
        Ok("train t.vw --bits 10 -o m " + flags);
        for (const auto& [alpha, beta] :
             {std::pair(0.7, 1.0), {0.01, 1.0}, {0.1, 0.0}, {0.3, 25.0}}) {
          LearningSettings changes;
          changes.set_alpha(alpha);
          changes.set_beta(beta);
          ExpectKept(changes);
        }
      }
    }
  }
}

TEST_F(SettingsChangeTest, ANewBoxMovesOnlyTheWeightsOutsideIt) {
  for (const char* rule :
       {"ftrl-proximal", "dual-averaging", "ogd", "ogd --l1 0.001"}) {
    SCOPED_TRACE(rule);
    Ok(absl::StrCat("train t.vw --bits 10 -o m --max-weight 0.1 --algorithm ",
                    rule));
    for (const float box : {0.02F, 5.0F}) {
      LearningSettings changes;
      changes.set_max_weight(box);
      ExpectKept(changes, box);
    }
  }
}

TEST_F(SettingsChangeTest, TheNextStepIsTakenAtTheNewRate) {
  has_fixed_defaults_ = true;
  Ok("train t.vw --l1 0 --l2 0 -o m");
  WriteFile("row.vw", ReadLines("t.vw")[0] + "\n");
  const auto bias_of = [](const char* path) {
    const Model model = LoadModel(path, 1).value().model;
    return BiasWeight(model, model.rows_learned);
  };
  Ok("train row.vw --init m -o same");
  Ok("train row.vw --init m --alpha 0.8 -o faster");
  const float step = bias_of("same") - bias_of("m");
  EXPECT_GT(std::abs(step), 1e-4);
  EXPECT_NEAR(bias_of("faster") - bias_of("m"), 8 * step, 1e-5);
}

TEST_F(SettingsChangeTest, RatesAtTheirLimitsLeaveAModelThatLoads) {
  has_fixed_defaults_ = true;
  Ok("train t.vw --alpha 1e6 --beta 0 --l1 0 --l2 0 -o m");
  Ok("train one.vw --init m --alpha 1e-12 --beta 1e12 -o slow");
  Ok("train t.vw --init slow --alpha 1e6 --beta 0 -o fast");
  Ok("inspect fast");
}

}  // namespace
}  // namespace ftrl
