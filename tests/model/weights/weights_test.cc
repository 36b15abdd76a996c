// Checks each implementation of Weights against a std::map from slot to weight.

#include "model/weights/weights.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "io/base/team.h"
#include "io/rows/row_batch.h"
#include "model/learning/model.h"
#include "model/margin.h"
#include "model/table/slot_rows.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

// The nonzero weights of a table of 2^bits slots, looked up the slow way.
struct WeightMap {
  uint64_t last_slot() const { return (uint64_t{1} << bits) - 1; }

  float Of(uint64_t hash) const {
    const auto found = weights.find(hash >> (64 - bits));
    return found == weights.end() ? 0 : found->second;
  }

  std::vector<WeightAt> List() const {
    std::vector<WeightAt> list;
    list.reserve(weights.size());
    for (const auto& [slot, weight] : weights) list.push_back({slot, weight});
    return list;
  }

  uint32_t bits;
  std::map<uint64_t, float> weights = {};
};

// Returns a map with `count` weights at random slots. They are multiples of
// 1/1024, so that a table reproduces them exactly.
WeightMap RandomWeights(uint32_t bits, size_t count) {
  std::mt19937_64 random(count);
  WeightMap map = {bits};
  while (map.weights.size() < count) {
    const uint64_t slot = random() >> (64 - bits);
    const float size = static_cast<float>(1 + random() % 4096) / 1024;
    map.weights[slot] = random() % 2 == 0 ? size : -size;
  }
  return map;
}

// Returns one hash each for the slots that have a weight, their neighbours,
// both ends of the table, and some random slots. The order is random.
std::vector<uint64_t> ProbeHashes(const WeightMap& map) {
  std::mt19937_64 random(1);
  std::set<uint64_t> slots = {0, map.last_slot()};
  for (const auto& [slot, weight] : map.weights) {
    slots.insert(
        {(slot - 1) & map.last_slot(), slot, (slot + 1) & map.last_slot()});
  }
  for (int i = 0; i < 100; ++i) slots.insert(random() & map.last_slot());
  std::vector<uint64_t> hashes;
  hashes.reserve(slots.size());
  for (const uint64_t slot : slots)
    hashes.push_back(slot << (64 - map.bits) | random() >> map.bits);
  std::shuffle(hashes.begin(), hashes.end(), random);
  return hashes;
}

void ExpectSameLookups(const Weights& weights, const WeightMap& map) {
  const std::vector<uint64_t> hashes = ProbeHashes(map);
  std::vector<float> found(hashes.size(), 99);
  weights.OfEach(hashes, found.data());
  for (size_t i = 0; i < hashes.size(); ++i) {
    ASSERT_EQ(weights.Of(hashes[i]), map.Of(hashes[i])) << hashes[i];
    ASSERT_EQ(found[i], map.Of(hashes[i])) << hashes[i];
  }
}

// The rows have 0 to 40 features. There are at least 70 of them, so SumTerms
// has to report them in several groups, and together they use every probe.
void ExpectSameSums(const Weights& weights, const WeightMap& map,
                    bool with_values) {
  const std::vector<uint64_t> hashes = ProbeHashes(map);
  FeatureRows rows;
  std::vector<MarginSum> expected;
  for (size_t r = 0, next = 0; r < 70 || next < hashes.size(); ++r) {
    MarginSum sum = 0;
    for (size_t i = 0; i < r % 41; ++i, ++next) {
      const uint64_t hash = hashes[next % hashes.size()];
      const float value = with_values ? static_cast<float>(next % 7) - 2.3F : 1;
      rows.Add(0, hash, value);
      sum += ToTerm(map.Of(hash) * value);
    }
    rows.EndRow();
    expected.push_back(sum);
  }

  weights.Renumber(rows);
  SlotRows features;
  features.offsets.Clear();
  features.offsets.Append(rows.offsets);
  features.values.Append(rows.values);
  for (const uint64_t hash : rows.hashes)
    features.slots.Add(static_cast<uint32_t>(hash >> (64 - weights.bits())));
  features.Seal();

  std::vector<MarginSum> actual;
  Buffer<float> scratch;
  weights.SumTerms(features, scratch,
                   [&](RowRange range, const MarginSum* sums) {
                     EXPECT_EQ(range.begin, actual.size());
                     actual.insert(actual.end(), sums, sums + range.size());
                   });
  EXPECT_EQ(actual, expected) << "with values: " << with_values;
}

void ExpectSameListing(const Weights& weights, const WeightMap& map) {
  using Listing = std::vector<std::pair<uint64_t, float>>;
  Listing listed;
  weights.ForEach(
      [&](WeightAt entry) { listed.emplace_back(entry.slot, entry.weight); });
  EXPECT_EQ(listed, Listing(map.weights.begin(), map.weights.end()));
}

void ExpectSameWeights(const Weights& weights, const WeightMap& map) {
  ExpectSameListing(weights, map);
  ForEachSimdTarget([&] {
    ExpectSameLookups(weights, map);
    ExpectSameSums(weights, map, /*with_values=*/false);
    ExpectSameSums(weights, map, /*with_values=*/true);
  });
}

// With these settings and n = 0, the weight of an FTRL slot is exactly -z.
std::shared_ptr<const Weights> MakeTable(const WeightMap& map) {
  LearningSettings settings;
  settings.set_bits(map.bits);
  settings.set_alpha(1);
  settings.set_beta(1);
  settings.set_l1(0);
  settings.set_l2(0);
  auto model = std::make_shared<Model>(Model::Create(settings).value());
  for (const auto& [slot, weight] : map.weights)
    model->slots()[slot].z = -weight;
  return WeightsOfTable(std::move(model), nullptr);
}

std::shared_ptr<const Weights> MakeList(const WeightMap& map) {
  return WeightsOfList(map.List(), map.bits).value();
}

std::shared_ptr<const Weights> MakeRanked(const WeightMap& map) {
  return RankWeights(map.List(), map.bits);
}

struct WeightsKind {
  const char* name;
  std::shared_ptr<const Weights> (*make)(const WeightMap&);
  uint32_t bits;
};

class WeightsTest : public testing::TestWithParam<WeightsKind> {
 protected:
  static uint32_t bits() { return GetParam().bits; }
  static void Check(const WeightMap& map) {
    ExpectSameWeights(*GetParam().make(map), map);
  }
};

TEST_P(WeightsTest, MatchesAMapWhenEmpty) { Check({bits()}); }

TEST_P(WeightsTest, MatchesAMapWhenSparse) { Check(RandomWeights(bits(), 10)); }

// This fills every slot of a 12-bit table. In the larger ones it makes buckets
// of the hash table overflow.
TEST_P(WeightsTest, MatchesAMapWhenDense) {
  Check(RandomWeights(bits(), 4096));
}

TEST_P(WeightsTest, MatchesAMapAtTheFirstAndLastSlot) {
  const uint64_t last = WeightMap{bits()}.last_slot();
  Check({bits(), {{0, 0.5F}}});
  Check({bits(), {{last, -2.0F}}});
  Check({bits(), {{0, 0.5F}, {last, -2.0F}}});
}

// WeightsOfList picks the ranked form for the dense 12-bit list, and renumbers
// the slots of a table of more than 32 bits.
INSTANTIATE_TEST_SUITE_P(
    EachKind, WeightsTest,
    testing::Values(WeightsKind{"Table", MakeTable, 12},
                    WeightsKind{"Ranked", MakeRanked, 12},
                    WeightsKind{"RankedOf16Bits", MakeRanked, 16},
                    WeightsKind{"List", MakeList, 12},
                    WeightsKind{"ListOf32Bits", MakeList, 32},
                    WeightsKind{"ListOf36Bits", MakeList, 36}),
    [](const auto& test) { return test.param.name; });

TEST(RankedWeightsTest, MatchesAMapInATableSmallerThanOneGroup) {
  const WeightMap map = RandomWeights(3, 5);
  ExpectSameWeights(*MakeRanked(map), map);
}

}  // namespace
}  // namespace ftrl
