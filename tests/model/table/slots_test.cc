// Tests the mapping from hashes to slots. Summing repeated slots and selecting
// ranges are compared with plain loops.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "model/table/column_mapper.h"
#include "model/table/slot_finder.h"
#include "model/table/slot_selection.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using SlotList = std::vector<std::pair<uint32_t, float>>;

SlotList ListOf(const SlotRows& rows, size_t r) {
  SlotList list;
  for (size_t i = rows.offsets[r]; i < rows.offsets[r + 1]; ++i)
    list.emplace_back(rows.slots[i], rows.values.empty() ? 1 : rows.values[i]);
  return list;
}

// Returns each slot once, in order of first appearance, with its values summed.
// The values are small enough to add exactly.
SlotList SumSlowly(const FeatureRows& rows, size_t r, uint32_t bits) {
  SlotList list;
  std::map<uint32_t, size_t> places;
  for (size_t i = rows.offsets[r]; i < rows.offsets[r + 1]; ++i) {
    const auto slot = static_cast<uint32_t>(rows.hashes[i] >> (64 - bits));
    if (places.try_emplace(slot, list.size()).second)
      list.emplace_back(slot, 0);
    list[places[slot]].second += rows.value(i);
  }
  std::erase_if(list, [](const auto& pair) { return pair.second == 0; });
  return list;
}

FeatureRows DrawSlice(std::mt19937& random, size_t widest, RowBatch& batch) {
  FeatureRows slice;
  const bool valued = random() % 3 == 0;
  const uint32_t values = random() % 2 == 0 ? 20 * widest : 1 << 30;
  for (uint32_t rows = random() % 9; rows > 0; --rows) {
    for (size_t left = widest - random() % widest * (random() % 2); left > 0;
         --left) {
      slice.Add(0, MixBits(random() % values),
                valued ? static_cast<float>(random() % 4) - 1.5F : 1);
    }
    slice.EndRow();
    batch.rows.Add({});
  }
  return slice;
}

TEST(SlotFinderTest, AgreesWithAMapAtEveryWidth) {
  ForEachSimdTarget([&] {
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
      const uint32_t bits = std::array{3, 10, 17, 24, 32}[random() % 5];
      SlotFinder finder(bits);
      RowBatch batch;
      SlotRows slots;
      std::vector<SlotList> expected;
      for (int k = 0; k < 3; ++k) {
        const FeatureRows slice = DrawSlice(
            random, 1 + random() % (round % 20 == 0 ? 900 : 110), batch);
        finder.Add(slice, batch, slots);
        for (size_t r = 0; r < slice.rows(); ++r)
          expected.push_back(SumSlowly(slice, r, bits));
      }
      ASSERT_EQ(slots.rows(), expected.size());
      for (size_t r = 0; r < expected.size(); ++r)
        ASSERT_EQ(ListOf(slots, r), expected[r]) << round;
    }
  });
}

TEST(SlotFinderTest, TheOrderOfRepeatsChangesNoSum) {
  // The sum of these values depends on their order, even in double precision.
  std::array<float, 4> values = {-1e11F, 1e-9F, 1e-3F, 1e11F};
  std::set<SlotList> results;
  do {
    FeatureRows slice;
    for (const float value : values) slice.Add(0, 0, value);
    slice.EndRow();
    RowBatch batch;
    batch.rows.Add({});
    SlotRows slots;
    SlotFinder(8).Add(slice, batch, slots);
    results.insert(ListOf(slots, 0));
  } while (std::next_permutation(values.begin(), values.end()));
  EXPECT_EQ(results.size(), 1);
}

TEST(SlotFinderTest, ARowPastTheLimitIsBadAndItsNeighboursAreWhole) {
  for (const auto& [value, weight] :
       {std::pair(6e11F, 1.0F), {1.0F, 6e11F}, {-1e6F, 6e5F}}) {
    FeatureRows slice;
    RowBatch batch;
    for (const int repeats : {1, 2, 1}) {
      for (int i = 0; i < repeats; ++i) slice.Add(0, ~uint64_t{0}, value);
      slice.EndRow();
      batch.rows.Add({.weight = weight});
    }
    SlotRows slots;
    SlotFinder(8).Add(slice, batch, slots);
    EXPECT_THAT(batch.bad_rows, testing::ElementsAre(testing::Key(1)));
    EXPECT_EQ(ListOf(slots, 1), SlotList());
    EXPECT_EQ(ListOf(slots, 2), (SlotList{{255, value}}));
  }
}

TEST(SelectSlotsTest, KeepsWhatLiesInTheRange) {
  ForEachSimdTarget([&] {
    std::mt19937 random(2);
    for (int round = 0; round < 100; ++round) {
      const uint32_t bits = round % 2 == 0 ? 5 : 32;
      const SlotRange owned = ShardRange(uint64_t{1} << bits, round % 3, 3);
      SlotRows picked;
      std::vector<SlotList> expected;
      for (int k = 0; k < 3; ++k) {
        RowBatch batch;
        SlotRows all;
        SlotFinder(bits).Add(DrawSlice(random, 150, batch), batch, all);
        SelectSlots(all, {all.rows() / 3, all.rows()}, owned, 1, picked);
        for (size_t r = all.rows() / 3; r < all.rows(); ++r) {
          SlotList& list = expected.emplace_back();
          for (const auto& [slot, value] : ListOf(all, r)) {
            if (slot >= owned.begin && slot < owned.end)
              list.emplace_back(slot - 1, value);
          }
        }
      }
      ASSERT_EQ(picked.rows(), expected.size());
      for (size_t r = 0; r < expected.size(); ++r)
        ASSERT_EQ(ListOf(picked, r), expected[r]) << round;
    }
  });
}

TEST(SlotRowsTest, KeepingRowsInPlaceEqualsCopyingThem) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    SlotRows rows;
    std::vector<size_t> kept;
    for (size_t r = 0; r < 12; ++r) {
      for (uint32_t left = random() % 4; left > 0; --left) {
        rows.slots.Add(random());
        if (round % 2 == 0) rows.values.Add(static_cast<float>(random() % 9));
        rows.factors.features.Add({rows.slots.back(), 0, 2});
      }
      rows.offsets.Add(rows.slots.size());
      rows.factors.EndRow();
      if (random() % 4 != 0) kept.push_back(r);
    }
    SlotRows copied;
    for (const size_t r : kept) copied.Append(rows, {r, r + 1});
    rows.KeepOnly(kept);
    ASSERT_EQ(rows.rows(), kept.size());
    for (size_t r = 0; r < kept.size(); ++r) {
      EXPECT_EQ(ListOf(rows, r), ListOf(copied, r));
      EXPECT_EQ(rows.factors.norms[r].scale, copied.factors.norms[r].scale);
      EXPECT_TRUE(std::ranges::equal(rows.factors[r], copied.factors[r], {},
                                     &FactorFeature::slot,
                                     &FactorFeature::slot));
    }
  }
}

// Fills a tile with few enough values that some rows repeat a slot. Some values
// differ only above the 16 bits of a slot that are compared first.
void DrawColumns(std::mt19937& random, size_t fields, uint32_t bits,
                 FeatureColumns& columns) {
  columns.single_fields.Fill(fields, 0);
  columns.Resize(1 + random() % FeatureColumns::kMaxRows);
  const uint64_t values = 1 + fields * fields * (random() % 40);
  for (size_t f = 0; f < fields; ++f) {
    for (size_t r = 0; r < FeatureColumns::kMaxRows; ++r) {
      const uint64_t slot = random() % values + (random() % 4 << 16);
      columns.Singles(f)[r] = random() % 4 == 0 ? 0 : slot << (64 - bits) | 1;
    }
  }
}

FeatureRows TransposeSlowly(const ColumnRows& rows) {
  FeatureRows out;
  for (size_t r = rows.begin; r < rows.end; ++r) {
    for (size_t f = 0; f < rows.columns->single_fields.size(); ++f) {
      if (const uint64_t hash = rows.columns->Singles(f)[r]; hash != 0)
        out.Add(0, hash);
    }
    out.EndRow();
  }
  return out;
}

TEST(ColumnMapperTest, TakesJustTheRowsThatRepeatNoSlot) {
  ForEachSimdTarget([&] {
    std::mt19937 random(1);
    std::set<bool> outcomes;
    for (size_t round = 0; round < 2 * ColumnMapper::kMaxFields; ++round) {
      const uint32_t bits = std::array{8, 18, 31}[random() % 3];
      FeatureColumns columns;
      DrawColumns(random, 1 + round / 2, bits, columns);
      const size_t begin = random() % columns.rows;
      const ColumnRows rows = {&columns, begin,
                               begin + 1 + random() % (columns.rows - begin)};
      const FeatureRows expected = TransposeSlowly(rows);
      FeatureRows appended;
      rows.AppendTo(false, appended);
      ASSERT_TRUE(std::ranges::equal(appended.hashes, expected.hashes));
      ASSERT_TRUE(std::ranges::equal(appended.offsets, expected.offsets));

      // The rows are appended to one that has a value.
      SlotRows out;
      out.slots.Add(7);
      out.values.Add(2);
      out.offsets.Add(1);
      const bool mapped = ColumnMapper(bits).Add(rows, out);
      outcomes.insert(mapped);
      ASSERT_EQ(out.rows(), 1 + (mapped ? rows.size() : 0));
      ASSERT_EQ(out.values.size(), out.slots.size());
      size_t distinct = 0;
      for (size_t r = 0; r < rows.size(); ++r) {
        const SlotList list = SumSlowly(expected, r, bits);
        distinct += list.size();
        ASSERT_TRUE(!mapped || ListOf(out, 1 + r) == list) << round;
      }
      ASSERT_EQ(mapped, distinct == expected.hashes.size()) << round;
    }
    EXPECT_EQ(outcomes.size(), 2);
  });
}

TEST(ColumnMapperTest, RefusesWhatItCannotRepresent) {
  FeatureColumns columns;
  columns.single_fields.Add(0);
  columns.Resize(1);
  columns.Singles(0)[0] = ~uint64_t{0};
  SlotRows out;
  const auto takes = [&](uint32_t bits) {
    return ColumnMapper(bits).Add({&columns, 0, 1}, out);
  };
  EXPECT_TRUE(takes(31));
  EXPECT_FALSE(takes(32));
  for (auto* fields : {&columns.list_fields, &columns.numeric_fields}) {
    fields->Add(1);
    EXPECT_FALSE(takes(31));
    fields->Clear();
  }
}

class ColumnSlotsTest : public CommandTest {};

// JSON Lines never go through a ColumnMapper. In the smallest table nearly all
// rows repeat a slot, and in the next a few of each block do.
TEST_F(ColumnSlotsTest, TablesAndPackedFilesGiveTheModelOfJsonInAnyTable) {
  std::mt19937 random(1);
  std::string csv = "label";
  std::string json;
  for (int f = 0; f < 20; ++f) absl::StrAppend(&csv, ",c", f);
  for (int r = 0; r < 5000; ++r) {
    const uint32_t label = random() % 2;
    // An empty line breaks up a tile.
    absl::StrAppend(&csv, r % 300 == 299 ? "\n\n" : "\n", label);
    absl::StrAppend(&json, "{\"label\":", label);
    for (int f = 0; f < 20; ++f) {
      const std::string cell =
          random() % 9 == 0 ? "" : absl::StrCat("v", random() % 500);
      absl::StrAppend(&csv, ",", cell);
      absl::StrAppend(&json, ",\"c", f, "\":\"", cell, "\"");
    }
    json += "}\n";
  }
  WriteFile("t.csv", csv + "\n");
  WriteFile("t.jsonl", json);
  Ok("pack t.csv -o t.pack");
  for (const int bits : {8, 16, 24}) {
    const std::string flags = absl::StrCat(" --allow-worse --bits ", bits);
    const auto expected = Trained("t.jsonl" + flags);
    EXPECT_EQ(Trained("t.csv" + flags), expected);
    EXPECT_EQ(Trained("t.pack" + flags), expected);
  }
}

}  // namespace
}  // namespace ftrl
