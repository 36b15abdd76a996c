// Tests `--half-life` and growing a table.

#include "model/learning/forgetting.h"

#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/files/model_file.h"
#include "model/learning/fade_slots.h"
#include "model/learning/kernels.h"
#include "model/rules/settings.h"
#include "tests/support/command_test.h"
#include "tests/support/reference.h"
#include "tests/support/reference_factors.h"

namespace ftrl {
namespace {

using testing::HasSubstr;
using ForgettingTest = CommandTest;

TEST_F(ForgettingTest, EveryTargetFadesAsTheRuleSaysAndLeavesNoDenormal) {
  std::mt19937_64 random(1);
  Model model = Model::Create(MergeSettings({},
                                            [] {
                                              LearningSettings s;
                                              s.set_bits(11);
                                              return s;
                                            }()))
                    .value();
  std::vector<FtrlSlot> before(model.table.size());
  const auto number = [&] {
    return std::ldexp(
        1.37F,
        10 - static_cast<int>(random() % (random() % 2 == 0 ? 40 : 150)));
  };
  for (size_t i = 700; i < before.size(); i += 1 + random() % 3)
    before[i] = {random() % 2 == 0 ? number() : -number(), number()};
  ForEachSimdTarget([&] {
    std::ranges::copy(before, model.slots());
    Forget(model);
    for (size_t i = 0; i < before.size(); ++i) {
      const double z = before[i].z * std::exp2(-0.125);
      const double n = before[i].n * std::exp2(-0.25);
      const bool cleared = std::abs(z) < 1e-3 && n < 1e-6;
      const FtrlSlot slot = model.slots()[i];
      ASSERT_NEAR(slot.z, cleared || std::abs(z) < 1e-30 ? 0 : z,
                  1e-6 * std::abs(z))
          << i;
      ASSERT_NEAR(slot.n, cleared || n < 1e-30 ? 0 : n, 1e-6 * n) << i;
      ASSERT_FALSE(slot.z == 0 && std::signbit(slot.z)) << i;
    }
  });
}

TEST_F(ForgettingTest, AnIdleModelEmptiesButKeepsItsBiasAndFieldVectors) {
  WriteFile("t.vw", PairedRows(504, 5, 1).text);
  for (const char* flags : {"--factors 8 --factor-bits 8", "--beta 0",
                            "--algorithm dual-averaging"}) {
    Ok(absl::StrCat("train t.vw --bits 10 -o m ", flags));
    Model model = LoadModel("m", 1).value().model;
    const float bias = BiasWeight(model, model.rows_learned);
    const auto pair = [&] {
      return model.factors.empty()
                 ? 0
                 : model.factors.blocks[0].fields.weights[1].a.lanes[0];
    };
    const float pair_before = pair();
    for (int step = 0; step < 1000; ++step) {
      Forget(model);
      ASSERT_EQ(BiasWeight(model, model.rows_learned), bias) << flags;
    }
    EXPECT_TRUE(std::isnormal(model.bias.n) && model.bias.n < 1e-3) << flags;
    EXPECT_EQ(pair(), pair_before);
    const ModelFooter footer = DescribeModel(model, 1).value();
    EXPECT_EQ(footer.touched_slots() + footer.factor_vectors(), 0);
  }
}

TEST_F(ForgettingTest, ItFallsDueAfterEachEighthOfTheHalfLife) {
  const std::string rows = RandomRows(13, 16, 1).text;
  WriteFile("t.vw", rows);
  Ok("train t.vw -o plain");
  Model expected = LoadModel("plain", 1).value().model;
  for (const int half_life : {105, 97}) {
    Ok(absl::StrCat("train t.vw -o m --half-life ", half_life));
    if (half_life == 97) Forget(expected);
    EXPECT_EQ(std::memcmp(LoadModel("m", 1).value().model.slots(),
                          expected.slots(), expected.table.bytes()),
              0);
  }
  Ok("train t.vw -o m --half-life 0");
  EXPECT_TRUE(ReadFile("m") == ReadFile("plain"));
}

TEST_F(ForgettingTest, ThreadsAndTheSplitIntoDaysChangeNothing) {
  has_fixed_defaults_ = true;
  WriteFile("a.vw", PairedRows(777, 9, 1).text);
  WriteFile("b.vw", PairedRows(900, 9, 2).text);
  const std::string flags =
      " --half-life 300 --factors 16 --factor-bits 8 --sample-negatives 0.8 "
      "--bits 10";
  Ok("train a.vw b.vw --threads 1 -o whole" + flags);
  block_bytes_ = 3000;
  Ok("train a.vw --threads 3 --learner-threads 2 -o a" + flags);
  Ok("train b.vw --init a -o parts");
  EXPECT_EQ(Ok("inspect whole").summary.fingerprint,
            Ok("inspect parts").summary.fingerprint);
}

TEST_F(ForgettingTest, NewIdsLevelOffAndAChangeIsFollowedSooner) {
  has_fixed_defaults_ = true;
  std::mt19937_64 random(1);
  const auto day = [&](int number, uint64_t percent) {
    std::string text = "y,id,site\n";
    for (int r = 0; r < 10000; ++r)
      absl::StrAppend(&text, random() % 100 < (r % 2 == 0 ? percent : 20), ",",
                      number, "-", r / 5, ",", r % 2, "\n");
    WriteFile("day.csv", text);
  };
  std::vector<uint64_t> used;
  for (int number = 0; number < 9; ++number) {
    day(number, number < 8 ? 10 : 60);
    Ok(number == 0 ? "train day.csv --bits 16 --half-life 4000 -o forgets"
                   : "train day.csv --init old -o forgets");
    WriteFile("old", ReadFile("forgets"));
    used.push_back(LoadModel("forgets", 1).value().footer.touched_slots());
    Ok(number == 0 ? "train day.csv -o keeps"
                   : "train day.csv --init older -o keeps");
    if (number == 7) WriteFile("before", ReadFile("forgets"));
    if (number < 8) WriteFile("older", ReadFile("keeps"));
  }
  EXPECT_NEAR(used[7], used[5], 0.03 * static_cast<double>(used[5]));
  EXPECT_LT(used[7],
            LoadModel("older", 1).value().footer.touched_slots() * 2 / 3);
  EXPECT_LT(*Ok("train day.csv --init before").summary.quality->log_loss,
            *Ok("train day.csv --init older").summary.quality->log_loss - 0.01);
}

TEST_F(ForgettingTest, WhatCannotForgetIsRefusedByName) {
  WriteFile("t.vw", "1 |a b\n");
  for (const char* flag : {"--algorithm ogd", "--rate global"})
    EXPECT_THAT(UsageErrorOf(absl::StrCat("train t.vw --half-life 9 ", flag)),
                HasSubstr(flag));
  EXPECT_THAT(Ok("train t.vw --half-life 7").warnings,
              HasSubstr("is a count of rows"));
}

TEST_F(ForgettingTest, GrowingKeepsPredictionsAndSaysWhyTheTableIsFull) {
  has_fixed_defaults_ = true;
  WriteFile("t.vw", PairedRows(1000, 9, 1).text + RandomRows(2000, 16, 1).text);
  WriteFile("idle.vw", "1 0 |f0 n1\n");
  for (const char* flags : {"--factors 8 --factor-bits 5", "--algorithm ogd"}) {
    EXPECT_THAT(
        Ok(absl::StrCat("train t.vw --bits 6 -o small ", flags)).warnings,
        HasSubstr("Give --bits"));
    const Outcome grown =
        Ok("train idle.vw --init small --bits 9 --factor-bits 8 -o large");
    EXPECT_THAT(grown.notes, HasSubstr("as full as before"));
    EXPECT_THAT(grown.warnings,
                HasSubstr("stays just as full until --half-life clears"));
    Ok("predict small t.vw -o a");
    Ok("predict large t.vw -o b");
    const std::vector<std::string> before = ReadLines("a");
    const std::vector<std::string> after = ReadLines("b");
    for (size_t r = 0; r < before.size(); ++r)
      ASSERT_NEAR(std::stod(before[r]), std::stod(after[r]), 1e-6);
  }
}

}  // namespace
}  // namespace ftrl
