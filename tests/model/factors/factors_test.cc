// Tests factors against the reference implementation, and in every command.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "io/base/bytes.h"
#include "model/factors/pair_sums.h"
#include "model/files/model_file.h"
#include "model/rules/settings.h"
#include "model/table/factor_finder.h"
#include "tests/support/command_test.h"
#include "tests/support/reference_factors.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class FactorsTest : public CommandTest {
 protected:
  FactorsTest() {
    WriteFile("t.vw", PairedRows(2000, 9, 1).text);
    WriteFile("later.vw", PairedRows(300, 9, 2).text);
  }

  std::string Predictions(const std::string& model) {
    Ok("predict -o p " + model + " later.vw");
    return ReadFile("p");
  }
  double Loss(const std::string& model) {
    return *Ok("eval " + model + " later.vw").summary.quality->log_loss;
  }

  const std::string flags_ = " --factors 16 --factor-bits 10";
};

LearningSettings FactorSettings(uint32_t factor_bits, uint32_t factors,
                                uint32_t rank) {
  LearningSettings settings;
  settings.set_bits(16);
  settings.set_factors(factors);
  settings.set_factor_rank(rank);
  settings.set_factor_bits(factor_bits);
  settings.set_seed(5);
  return MergeSettings({}, settings);
}

TEST(ReferenceFactorsTest, ItsGradientsAreThoseOfFiniteDifferences) {
  // With only eight vectors, the features of a row collide.
  for (const uint32_t bits : {3, 12}) {
    const PairedRows paired(60, 8, bits);
    ReferenceFactors reference(FactorSettings(bits, 8, 2));
    for (const FieldRow& row : paired.rows) reference.Learn(row);
    for (const FieldRow& row : std::span(paired.rows).first(5)) {
      const auto slope_of = [&](double& number) {
        const double before = number;
        number = before + 1e-4;
        const double above = reference.SlopesOf(row).margin;
        number = before - 1e-4;
        const double below = reference.SlopesOf(row).margin;
        number = before;
        return (above - below) / 2e-4;
      };
      const ReferenceFactors::Slopes slopes = reference.SlopesOf(row);
      ASSERT_NE(slopes.margin, 0);
      for (const auto& [key, gradient] : slopes.vectors) {
        for (const size_t k : {0, 7})
          EXPECT_NEAR(gradient[k], slope_of(reference.vectors[key].values[k]),
                      1e-9);
      }
      for (const auto& [key, gradient] : slopes.fields)
        EXPECT_NEAR(gradient[3], slope_of(reference.fields[key].values[3]),
                    1e-9);
    }
  }
}

TEST_F(FactorsTest, TheKernelLearnsAsTheReferenceOnEveryTarget) {
  has_fixed_defaults_ = true;
  for (const auto [fields, bits, factors, rank] : {std::array{2, 12, 16, 1},
                                                   {9, 12, 16, 1},
                                                   {9, 4, 8, 1},
                                                   {9, 4, 24, 3},
                                                   {70, 12, 32, 1}}) {
    const PairedRows paired(200, fields, fields + bits);
    WriteFile("t.vw", paired.text);
    const std::string line =
        absl::StrCat("t.vw --seed 5 --predictions p --factor-bits ", bits,
                     " --factors ", factors, " --factor-rank ", rank);
    SCOPED_TRACE(absl::StrCat(fields, " fields, ", line));
    const uint64_t fingerprint = Trained(line);
    const std::vector<std::string> predictions = ReadLines("p");
    ReferenceFactors reference(FactorSettings(bits, factors, rank));
    for (size_t r = 0; r < paired.rows.size(); ++r)
      ASSERT_NEAR(std::stod(predictions[r]), reference.Learn(paired.rows[r]),
                  2e-5)
          << r;
    ForEachSimdTarget([&] { EXPECT_EQ(Trained(line), fingerprint); });
    EXPECT_EQ(Fingerprint("r.vw", paired.reversed, line.substr(4)),
              fingerprint);
  }
}

TEST_F(FactorsTest, LateRowsTeachTheFieldsAsInTheReference) {
  constexpr int kIdleRows = (1 << 19) - 50;
  has_fixed_defaults_ = true;
  std::string idle;
  for (int r = 0; r < kIdleRows; ++r) idle += "1 0 |\n";
  const PairedRows paired(400, 7, 1);
  WriteFile("idle.vw", idle);
  WriteFile("t.vw", paired.text);
  Ok("train idle.vw --seed 5 -o m" + flags_);
  Ok("train t.vw --init m --predictions p");
  const std::vector<std::string> predictions = ReadLines("p");
  ReferenceFactors reference(FactorSettings(10, 16, 1), kIdleRows);
  for (size_t r = 0; r < paired.rows.size(); ++r)
    ASSERT_NEAR(std::stod(predictions[r]), reference.Learn(paired.rows[r]),
                2e-5)
        << r;
}

TEST_F(FactorsTest, AScorerAgreesWithTheLearnerAtAnySizeOfValue) {
  has_fixed_defaults_ = true;
  Ok("train t.vw -o m --factors 24 --factor-rank 2 --factor-bits 10 --l1 1e9");
  std::string text;
  for (const char* size : {"1e-20", "0.01", "1", "3", "700", "1e9"})
    absl::StrAppend(&text, "1 0 |f0 n1:", size, " |f1 n2:", size,
                    " |f3 n1 n4:0.5\n");
  WriteFile("sizes.vw", text);
  Ok("train sizes.vw --init m --predictions p");
  const std::vector<std::string> learned = ReadLines("p");
  const std::vector<double> scored = PredictionsFor("m", "sizes.vw");
  ASSERT_EQ(scored.size(), 6);
  EXPECT_GT(std::abs(scored[5] - scored[0]), 0.1);
  for (size_t r = 0; r < scored.size(); ++r)
    EXPECT_NEAR(scored[r], std::stod(learned[r]), 2e-6) << r;
}

TEST_F(FactorsTest, AContextGivesTheBitsOfTheWholeRowHoweverThatIsSplit) {
  Ok("train t.vw -o m --factors 24 --factor-rank 2 --factor-bits 6");
  const Model model = LoadModel("m", 1).value().model;
  const std::array<uint16_t, 4> places = {0, 1, 2, 3};
  std::mt19937 random(1);
  PairContext context;
  for (int round = 0; round < 200; ++round) {
    // The context, and then a candidate and its whole row, three times.
    FactorRows rows;
    const auto add_features = [&] {
      for (uint32_t count = random() % 6; count > 0; --count)
        rows.features.Add(
            {static_cast<uint32_t>(random() % 64),
             static_cast<uint32_t>(random() % 4),
             std::ldexp(1.25F, static_cast<int>(random() % 9) - 4)});
      rows.EndRow();
    };
    add_features();
    context.Set(rows, 0);
    for (size_t r = 1; r < 7; r += 2) {
      add_features();
      std::vector<FactorFeature> whole(rows[0].begin(), rows[0].end());
      whole.insert(whole.end(), rows[r].begin(), rows[r].end());
      std::ranges::shuffle(whole, random);
      rows.features.Append(whole);
      rows.EndRow();
      const PlacedRows placed = {rows, places.data()};
      const MarginSum expected = SumPairs(model.factors, placed, r + 1);
      ForEachSimdTarget([&] {
        EXPECT_EQ(context.SumPairsWith(model.factors, placed, r), expected);
      });
    }
  }
}

TEST(FactorFinderTest, SortsAndSumsRowsOfAnyWidthOnEveryTarget) {
  FieldTable fields;
  const uint32_t field = fields.Find("f").index;
  const FactorOptions options = Factors().OptionsFor(
      FactorSettings(30, 8, 1), Schema(), FieldRegistry::NewFields::kJoin);
  std::mt19937_64 random(1);
  for (const size_t width : {0, 1, 7, 16, 17, 100, 512, 513}) {
    FeatureRows in;
    std::map<uint64_t, float> sums;
    for (size_t i = 0; i < width; ++i) {
      // Many hashes are equal, and many more agree in their top bits.
      const uint64_t hash =
          (MixBits(random() % 40) >> 42 << 42) + (random() % 9 << 34);
      const float value = random() % 4 == 0 ? -1 : 1;
      in.Add(field, hash, value);
      sums[hash] += value;
    }
    in.EndRow();
    std::vector<std::pair<uint64_t, float>> expected;
    for (const auto& [hash, sum] : sums) {
      if (sum != 0) expected.emplace_back(hash >> 34, sum);
    }
    ForEachSimdTarget([&] {
      FactorRows out;
      ASSERT_TRUE(FactorFinder(options, fields).Add(in, out).ok());
      std::vector<std::pair<uint64_t, float>> found;
      for (const FactorFeature& feature : out[0])
        found.emplace_back(feature.slot, feature.value);
      EXPECT_EQ(found, expected);
    });
  }
}

TEST(FactorFinderTest, SortsDistinctFeaturesAndLeavesOutOtherFields) {
  FieldTable fields;
  const std::array indices = {fields.Find("f").index, fields.Find("g").index};
  LearningSettings settings = FactorSettings(30, 8, 1);
  settings.add_factor_fields("f");
  const FactorOptions options =
      Factors().OptionsFor(settings, Schema(), FieldRegistry::NewFields::kJoin);
  std::mt19937_64 random(1);
  for (const bool has_values : {false, true}) {
    FeatureRows in;
    std::vector<std::vector<std::pair<uint64_t, float>>> expected;
    for (const size_t width : {2, 0, 1, 23, 24, 25, 47, 48, 49, 512, 513}) {
      auto& row = expected.emplace_back();
      for (size_t i = 0; i < width; ++i) {
        const uint64_t hash = random();
        const float value = has_values ? static_cast<float>(2 + i) : 1;
        in.Add(indices[i % 3 == 1], hash, value);
        if (i % 3 != 1) row.emplace_back(hash >> 34, value);
      }
      in.EndRow();
      std::ranges::sort(row);
    }
    ForEachSimdTarget([&] {
      FactorRows out;
      ASSERT_TRUE(FactorFinder(options, fields).Add(in, out).ok());
      for (size_t r = 0; r < expected.size(); ++r) {
        std::vector<std::pair<uint64_t, float>> found;
        for (const FactorFeature& feature : out[r])
          found.emplace_back(feature.slot, feature.value);
        EXPECT_EQ(found, expected[r]);
        EXPECT_EQ(out.norms[r].has_values, has_values && !found.empty());
      }
    });
  }
}

TEST_F(FactorsTest, TheyLearnWhatALinearModelCannot) {
  Ok("train t.vw -o linear");
  Ok("train t.vw -o paired" + flags_);
  EXPECT_GT(Loss("linear"), 0.68);
  EXPECT_LT(Loss("paired"), 0.45);
  const Inspection inspection =
      *Ok("inspect paired --data later.vw").summary.inspection;
  EXPECT_THAT(inspection.pairs[0].fields, testing::ElementsAre("f0", "f1"));
  Ok("train t.vw -o some --factor-fields f0,f2" + flags_);
  EXPECT_GT(Loss("some"), 0.68);
}

TEST_F(FactorsTest, FormatsAndOrdersOfColumnsGiveOneFingerprint) {
  std::string csv = "y,a,b,tags,n\n";
  std::string turned = "n,tags,b,y,a\n";
  std::string json;
  for (int r = 0; r < 200; ++r) {
    absl::StrAppend(&csv, r % 3 == 0, ",", r % 5, ",", r % 7, ",\"", r % 2, ",",
                    r % 4, "\",", r % 3, "\n");
    absl::StrAppend(&turned, r % 3, ",\"", r % 4, ",", r % 2, "\",", r % 7, ",",
                    r % 3 == 0, ",", r % 5, "\n");
    absl::StrAppend(&json, R"({"b":)", r % 7, R"(,"y":)", r % 3 == 0,
                    R"(,"tags":[)", r % 2, ",", r % 4, R"(],"a":)", r % 5,
                    R"(,"n":)", r % 3, "}\n");
  }
  const std::string roles = " --multi tags --numeric n";
  const uint64_t expected = Fingerprint("a.csv", csv, roles + flags_);
  EXPECT_EQ(Fingerprint("b.csv", turned, roles + flags_), expected);
  EXPECT_EQ(Fingerprint("c.jsonl", json, roles + flags_), expected);
  Ok("pack a.csv -o a.pack" + roles);
  EXPECT_EQ(Trained("a.pack" + flags_), expected);
  EXPECT_NE(Trained("a.pack --factor-fields *" + flags_), expected);
}

TEST_F(FactorsTest, GoingOnGivesTheModelOfOneRun) {
  has_fixed_defaults_ = true;
  // The first part ends within a group of rows, and lacks some fields.
  WriteFile("first.vw", PairedRows(101, 4, 3).text);
  for (const std::string more : {"", " --sample-negatives 0.5"}) {
    Ok("train first.vw t.vw -o whole" + flags_ + more);
    Ok("train first.vw -o part" + flags_ + more);
    Ok("train t.vw --init part -o parts");
    EXPECT_EQ(Ok("inspect whole").summary.fingerprint,
              Ok("inspect parts").summary.fingerprint);
    Ok("train first.vw t.vw -o shown --predictions p" + flags_ + more);
    EXPECT_TRUE(ReadFile("whole") == ReadFile("shown"));
    Ok("tune first.vw t.vw --bits 16 --alpha 0.1 --l1 1 -o tuned" + flags_ +
       more);
    EXPECT_TRUE(ReadFile("whole") == ReadFile("tuned"));
  }
}

TEST_F(FactorsTest, InitAddsThemWithoutChangingAPrediction) {
  has_fixed_defaults_ = true;
  WriteFile("idle.vw", "1 0 |f0 n1 |f1 n2\n");
  Ok("train t.vw -o linear");
  Ok("train idle.vw --init linear -o added" + flags_);
  EXPECT_EQ(Predictions("added"), Predictions("linear"));
  Ok("train t.vw --init added -o learned");
  EXPECT_LT(Loss("learned"), 0.45);
  EXPECT_THAT(UsageErrorOf("train t.vw --init learned --factors 8"),
              HasSubstr("cannot be lowered"));
}

TEST_F(FactorsTest, InitRaisesTheirNumberAndRankWithoutChangingAPrediction) {
  has_fixed_defaults_ = true;
  WriteFile("idle.vw", "1 0 |f0 n1 |f1 n2\n");
  Ok("train t.vw -o small --factors 8 --factor-bits 10");
  Ok("train idle.vw --init small -o large --factors 24 --factor-rank 2");
  EXPECT_EQ(Predictions("large"), Predictions("small"));
  Ok("train t.vw --init large -o learned");
  // Every lane and term has come into use.
  const Factors factors = LoadModel("learned", 1).value().model.factors;
  for (size_t block = 0; block < factors.blocks.size(); ++block) {
    for (const FieldLines& squares : factors.blocks[block].fields.squares) {
      EXPECT_EQ(std::ranges::count(squares.a.lanes, 0), 8 * block);
      EXPECT_EQ(std::ranges::count(squares.b.lanes, 0), 8 * block);
    }
  }
  EXPECT_THAT(UsageErrorOf("train t.vw --init learned --factor-rank 1"),
              HasSubstr("cannot be lowered"));
}

TEST_F(FactorsTest, ValidationKeepsTheBestPass) {
  const Summary summary =
      Ok("train t.vw --passes 9 --validation later.vw -o best" + flags_)
          .summary;
  Ok(absl::StrCat("train t.vw -o plain --passes ",
                  summary.validation->best_pass, flags_));
  EXPECT_TRUE(ReadFile("best") == ReadFile("plain"));
}

TEST_F(FactorsTest, ExportsScoreAsTheirModel) {
  Ok("train t.vw -o m" + flags_);
  const std::string expected = Predictions("m");
  for (const std::string style : {"", " --text"}) {
    Ok("export m -o e" + style);
    EXPECT_EQ(Predictions("e"), expected);
    Ok("export m -o half --half" + style);
    EXPECT_NE(Predictions("half"), expected);
    EXPECT_NEAR(Loss("half"), Loss("m"), 1e-3);
  }
  ForEachSimdTarget([&] { EXPECT_EQ(Predictions("m"), expected); });
  std::string edited = ReadFile("e");
  edited[edited.find("\t0.", edited.find("\nvector")) + 1] = '1';
  WriteFile("e", edited);
  EXPECT_THAT(Error("predict e later.vw"), HasSubstr("checksum"));
}

TEST_F(FactorsTest, AnExplanationNamesPairsAndAddsUpToTheMargin) {
  Ok("train t.vw -o m" + flags_);
  Ok("predict m later.vw --margin --explain --top 100 -o p");
  EXPECT_THAT(ReadFile("p"), HasSubstr("(pair f0:f1)"));
  for (const std::string& line : ReadLines("p")) {
    const std::vector<std::string> cells =
        absl::StrSplit(line, '\t', absl::SkipEmpty());
    double sum = 0;
    for (size_t k = 2; k < cells.size(); k += 2) sum += std::stod(cells[k]);
    EXPECT_NEAR(sum, std::stod(cells[0]), 1e-4);
  }
}

TEST_F(FactorsTest, ValuesAtTheirLimitsLeaveAModelThatLoads) {
  has_fixed_defaults_ = true;
  std::string text;
  for (int r = 0; r < 400; ++r) {
    const char* const rows[] = {" |a x:1e12 |b y:-1e12 z", " 1e12 |a x |b y z",
                                " |a x:1e-30 |b y:1e-38", " 1e-30 |a x |b y"};
    absl::StrAppend(&text, r % 3 == 0 ? "1" : "-1", rows[r % 4], "\n");
  }
  WriteFile("later.vw", text);
  for (const std::string rate : {" --factor-rate 10", " --factor-rate 1e-6"}) {
    Ok("train later.vw --passes 20 -o m" + flags_ + rate);
    EXPECT_TRUE(std::isfinite(Loss("m")));
  }
}

TEST_F(FactorsTest, WhatCannotWorkIsRefusedByName) {
  WriteFile("c.csv", "clicks,shown,a\n1,3,x\n");
  for (const auto& [line, cause] :
       {std::pair("t.vw --delay 4", "--delay"),
        {"t.vw --algorithm ogd", "--algorithm"},
        {"t.vw --max-weight 1", "--max-weight"},
        {"c.csv --clicks clicks --impressions shown", "--impressions"},
        {"c.csv --label clicks --factor-fields b",
         "matches no feature column"}}) {
    EXPECT_THAT(UsageErrorOf(absl::StrCat("train --factors 8 ", line)),
                HasSubstr(cause));
  }
  EXPECT_THAT(UsageErrorOf("train t.vw --factors 12"),
              HasSubstr("multiple of 8"));
  EXPECT_THAT(Error("train t.vw --factors 256 --factor-bits 30"),
              HasSubstr("of memory"));
  std::string wide = "1";
  for (int f = 0; f < 512; ++f) absl::StrAppend(&wide, " |f", f, " a");
  Fingerprint("wide.vw", wide + "\n", flags_);
  EXPECT_THAT(Refusal("wide.vw", wide + " |g a\n", flags_),
              HasSubstr("limit of 512 fields"));
}

TEST_F(FactorsTest, TheirSettingsLeaveNoTraceInAModelWithoutThem) {
  Ok("train t.vw -o plain");
  Ok("train t.vw --factors 0 --factor-bits 20 -o none");
  EXPECT_TRUE(ReadFile("plain") == ReadFile("none"));
}

}  // namespace
}  // namespace ftrl
