// Tests the column profile and the decisions based on it, without a stream.

#include "trainer/profile/profile.h"

#include <algorithm>
#include <array>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/bytes.h"
#include "io/rows/feature_hash.h"
#include "trainer/profile/traits.h"

namespace ftrl {
namespace {

using testing::ElementsAre;

using testing::IsEmpty;

using CellOf = std::function<std::string(uint64_t row, bool click)>;

// Returns the profile of one categorical column, `x`, read in batches of
// `batch_rows`. A quarter of the rows are clicks.
Profile ProfileOf(const CellOf& cell_of, uint64_t rows = 3000,
                  uint64_t batch_rows = 500) {
  Profiler profiler;
  for (uint64_t first = 0; first < rows; first += batch_rows) {
    Batch batch;
    batch.features.field_names = {"x"};
    FeatureRows& features = batch.features.rows;
    for (uint64_t row = first; row < std::min(rows, first + batch_rows);
         ++row) {
      const bool click = MixBits(~row) % 4 == 0;
      if (const std::string cell = cell_of(row, click); !cell.empty()) {
        features.names.Set(features.hashes.size(), cell);
        features.Add(0, HashFeature(FieldSeed("x"), cell));
      }
      features.EndRow();
      batch.rows.rows.Add({.label = click ? 1.0F : 0.0F});
    }
    profiler.Add(batch, {0, batch.rows.rows.size()});
  }
  return profiler.Finish();
}

// Returns the profile of a column whose cells are `cell_of(row)`, as text.
ColumnProfile ColumnOf(const auto& cell_of, uint64_t rows = 3000) {
  return ProfileOf(
             [&](uint64_t row, bool) { return absl::StrCat(cell_of(row)); },
             rows)
      .Of("x");
}

TEST(ProfileTest, MergedSamplersEqualOneThatSawAllTheCells) {
  for (const uint64_t values : {100, 20000}) {
    ValueSampler whole;
    std::array<ValueSampler, 3> parts;
    std::mt19937_64 random(values);
    for (uint64_t row = 0; row < 50000; ++row) {
      const uint64_t hash = MixBits(1 + random() % values);
      whole.Add(hash, row, row % 4 == 0);
      // The parts differ in size, so their limits do too.
      parts[std::min<uint64_t>(random() % 10, 2)].Add(hash, row, row % 4 == 0);
    }
    ValueSampler merged;
    for (const ValueSampler& part : parts) merged.Merge(part);
    const auto counts = [](const ValueSample::Entry& entry) {
      return std::pair(entry.hash, entry.uses_by_label);
    };
    EXPECT_EQ(merged.Sample().limit, whole.Sample().limit);
    EXPECT_TRUE(std::ranges::equal(merged.Sample().entries,
                                   whole.Sample().entries, {}, counts, counts));
  }
}

TEST(ProfileTest, CountsDoNotDependOnTheBatches) {
  const CellOf cell_of = [](uint64_t row, bool) {
    return row % 10 == 9 ? "" : absl::StrCat(row / 5 % 3);
  };
  for (const uint64_t batch_rows : {1, 7, 1000}) {
    const Profile profile = ProfileOf(cell_of, 1000, batch_rows);
    const ColumnProfile& column = profile.Of("x");
    EXPECT_EQ(profile.rows(), 1000);
    EXPECT_EQ(column.filled(), 900);
    EXPECT_EQ(column.runs, 200);
    EXPECT_EQ(column.values.Distinct(), 3);
    EXPECT_EQ(column.texts.size(), 900);
    EXPECT_TRUE(profile.HasSameRowsAs(ProfileOf(cell_of, 1000)));
    EXPECT_FALSE(profile.HasSameRowsAs(
        ProfileOf([](uint64_t, bool) { return "0"; }, 1000)));
  }
}

TEST(ProfileTest, ManyValuesAreSampledWithExactCounts) {
  const ValueSample sample =
      ColumnOf([](uint64_t row) { return row % 50000; }, 150000).values;
  EXPECT_EQ(sample.entries.size(), ValueSampler::kValues);
  EXPECT_NEAR(sample.Distinct(), 50000, 4000);
  for (const ValueSample::Entry& entry : sample.entries)
    ASSERT_EQ(entry.uses(), 3);
}

TEST(TraitsTest, WholeNumbersAreTimesOnlyIfTheyRise) {
  EXPECT_EQ(TimeFormatOf(ColumnOf([](uint64_t row) {
              return 1700000000 + row + MixBits(row) % 30;
            })),
            "unix");
  EXPECT_EQ(
      TimeFormatOf(ColumnOf([](uint64_t row) { return 1700000000000 + row; })),
      "unix-ms");
  EXPECT_EQ(TimeFormatOf(
                ColumnOf([](uint64_t row) { return 20240301 + row / 1000; })),
            "%Y%m%d");
  EXPECT_EQ(TimeFormatOf(ColumnOf([](uint64_t row) {
              return absl::StrCat("2024-03-1", MixBits(row) % 9);
            })),
            "iso");
  EXPECT_EQ(TimeFormatOf(ColumnOf([](uint64_t row) {
              return 1700000000 + MixBits(row) % 99999999;
            })),
            "");
  EXPECT_EQ(TimeFormatOf(
                ColumnOf([](uint64_t row) { return 14102100 + row / 1000; })),
            "");
}

TEST(TraitsTest, MagnitudesAreKnownByTheirNumbers) {
  EXPECT_TRUE(HoldsFractions(
      ColumnOf([](uint64_t row) { return absl::StrCat(row % 300, ".25"); })));
  EXPECT_FALSE(HoldsFractions(
      ColumnOf([](uint64_t row) { return absl::StrCat("16.", 1 + row % 7); })));
  EXPECT_TRUE(MayHoldCounts(ColumnOf(
      [](uint64_t row) { return 20000 / (1 + MixBits(row) % 2000); })));
  EXPECT_FALSE(
      MayHoldCounts(ColumnOf([](uint64_t row) { return MixBits(row) % 300; })));
  EXPECT_THAT(NumbersOf(ColumnOf(
                  [](uint64_t row) { return row == 0 ? "NA" : "7"; }, 3)),
              ElementsAre(7, 7));
  EXPECT_THAT(NumbersOf(ColumnOf(
                  [](uint64_t row) { return row == 0 ? "007" : "7"; }, 3)),
              IsEmpty());
}

TEST(TraitsTest, ANumberingHasManyValuesAndNoGaps) {
  const auto numbers = [](uint64_t count, uint64_t step) {
    return ColumnOf(
        [=](uint64_t row) { return 900 + MixBits(row) % count * step; });
  };
  EXPECT_TRUE(IsNumbering(numbers(400, 1)));
  EXPECT_FALSE(IsNumbering(numbers(400, 7)));
  EXPECT_FALSE(IsNumbering(numbers(80, 1)));
}

TEST(TraitsTest, AnIdIsKnownByBeingNew) {
  for (const uint64_t rows : {1000, 100000}) {
    EXPECT_TRUE(
        IsUnique(ColumnOf([](uint64_t row) { return row; }, rows), 0.99));
    EXPECT_FALSE(IsUnique(
        ColumnOf([](uint64_t row) { return row % 3 == 0 ? 0 : row; }, rows),
        0.99));
    const ColumnProfile request =
        ColumnOf([](uint64_t row) { return row / 3; }, rows);
    EXPECT_TRUE(NeverReturns(request));
    const ColumnProfile user =
        ColumnOf([&](uint64_t row) { return MixBits(row) % (rows / 3); }, rows);
    EXPECT_FALSE(NeverReturns(user));
  }
}

TEST(TraitsTest, ADateIsKnownByComingInRuns) {
  for (const char* value : {"3", "2024-03", "March", "Sun", "true"})
    EXPECT_TRUE(MayBeDate(ColumnOf([&](uint64_t) { return value; }))) << value;
  EXPECT_TRUE(MayBeDate(ColumnOf([](uint64_t row) { return row / 2000; })));
  EXPECT_FALSE(MayBeDate(ColumnOf([](uint64_t row) { return row % 2; })));
  EXPECT_FALSE(MayBeDate(
      ColumnOf([](uint64_t row) { return row % 200 == 0 ? "1" : ""; })));
  EXPECT_FALSE(MayBeDate(ColumnOf([](uint64_t) { return "stable"; })));
  EXPECT_EQ(ShapeOf(ColumnOf([](uint64_t) { return "14 Mar-24"; })), "9 Aa-9");
}

TEST(ProfileTest, TextsAreSpreadOverAllTheRows) {
  const std::vector<std::string> texts =
      ColumnOf([](uint64_t row) { return row; }, 10000).texts;
  ASSERT_EQ(texts.size(), 1250);
  for (size_t i = 0; i < texts.size(); ++i)
    ASSERT_EQ(texts[i], absl::StrCat(8 * i));
}

TEST(TraitsTest, RunsAreJudgedAgainstChance) {
  EXPECT_TRUE(ComesInRuns(ColumnOf([](uint64_t row) { return row / 5; })));
  EXPECT_TRUE(ComesInRuns(ColumnOf([](uint64_t) { return "same"; })));
  EXPECT_FALSE(ComesInRuns(
      ColumnOf([](uint64_t row) { return int{MixBits(row) % 20 == 0}; })));
}

}  // namespace
}  // namespace ftrl
