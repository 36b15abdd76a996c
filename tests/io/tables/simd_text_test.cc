// Compares each SIMD text routine with a simple scalar version, on every SIMD
// target.

#include <bit>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "io/base/bytes.h"
#include "io/base/text.h"
#include "io/rows/cells.h"
#include "io/rows/decimals.h"
#include "io/rows/feature_hash.h"
#include "io/rows/name_hasher.h"
#include "io/rows/numbers.h"
#include "io/tables/bucket_hasher.h"
#include "io/tables/table_tile.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

std::string Drawn(std::mt19937& random, size_t size, absl::string_view from) {
  std::string text(size, ' ');
  for (char& c : text) c = from[random() % from.size()];
  return text;
}

// Stores pieces of text side by side in one Buffer, so that reading too far
// gives wrong results.
struct JoinedPieces {
  explicit JoinedPieces(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) bytes.Append(text);
    size_t at = 0;
    for (const std::string& text : texts) {
      pieces.Add(View(bytes).substr(at, text.size()));
      at += text.size();
    }
  }

  Buffer<char> bytes;
  TextSpans pieces;
};

uint64_t HashSlowly(uint64_t seed, absl::string_view name, NameRule rule) {
  if (rule == NameRule::kNullableCell) {
    if (Trim(name) == "\\N" || Trim(name) == "NULL") return 0;
    rule = NameRule::kCell;
  }
  if (rule == NameRule::kCell) name = Trim(name);
  if (rule == NameRule::kCell && name.empty()) return 0;
  const bool as_it_is = rule == NameRule::kVerbatim || name.empty();
  return HashFeature(seed, as_it_is ? name : CanonicalCategory(name));
}

TEST(HashNamesTest, AgreesWithHashFeatureAtEveryLength) {
  std::mt19937 random(1);
  std::vector<std::string> names = {"True", "FALSE", "true", "fals", " true"};
  for (size_t size = 0; size < 300; ++size) {
    for (int copies = size < 20 ? 70 : 2; copies > 0; --copies)
      names.push_back(Drawn(random, size, "abcXYZ019\xC3\xA9"));
  }
  for (int i = 0; i < 4000; ++i)
    names.push_back(Drawn(random, random() % 12, "00007.- \te"));
  for (int i = 0; i < 2000; ++i)
    names.push_back(Drawn(random, 9 + random() % 30, "0000000007. "));
  for (const size_t size : {2, 4, 0}) {
    for (int i = 0; i < 200; ++i) {
      const std::array<absl::string_view, 8> near_nulls = {
          "\\N", "\\n", "NULL", "null", " NULL", "a\\N", "FULL", {"\0NULL", 5}};
      names.emplace_back(
          near_nulls[size == 0 ? random() % 8 : size - 2 + random() % 2]);
    }
  }
  // Names of a size that is rare among their neighbours take another path.
  for (size_t i = 0, count = names.size(); i < count; ++i) {
    names.push_back(names[i % 9 == 0 ? i % 5 : i]);
    names.insert(names.end(), 4, Drawn(random, 20, "ab"));
  }
  const JoinedPieces joined(names);
  Buffer<uint64_t> seeds;
  for (size_t i = 0; i < names.size(); ++i) seeds.Add(MixBits(i));
  Buffer<uint64_t> shared;
  Buffer<uint64_t> own;
  ForEachSimdTarget([&] {
    for (const NameRule rule : {NameRule::kVerbatim, NameRule::kToken,
                                NameRule::kCell, NameRule::kNullableCell}) {
      HashNames(joined.pieces, seeds[7], rule, shared.Room(names.size()));
      HashNames(joined.pieces, seeds, rule, own.Room(names.size()));
      for (size_t i = 0; i < names.size(); ++i) {
        ASSERT_EQ(shared[i], HashSlowly(seeds[7], names[i], rule)) << names[i];
        ASSERT_EQ(own[i], HashSlowly(seeds[i], names[i], rule)) << names[i];
      }
    }
  });
}

TEST(SplitItemsAtAnyTest, AgreesWithSplittingByteByByte) {
  constexpr absl::string_view kSeparators = ",|;^\x02[]{}'\"\x7F";
  std::mt19937 random(7);
  std::vector<std::string> cells;
  cells.reserve(600);
  for (size_t size = 0; size < 600; ++size) {
    // The last bytes differ from separators only in their top bit.
    cells.push_back(Drawn(random, size % 200,
                          size < 200 ? "a,' "
                          : size < 400
                              ? "abcdefghijklmnopqrstuvwxyz|"
                              : ",|;^\x02[]{}'\"\x7F  lL<\xAC\xFC\x82"));
  }
  const auto trimmed = [](const auto& items, size_t begin, size_t end) {
    std::vector<absl::string_view> kept;
    for (size_t i = begin; i < end; ++i) {
      if (!Trim(items[i]).empty()) kept.push_back(Trim(items[i]));
    }
    return kept;
  };
  const JoinedPieces joined(cells);
  ForEachSimdTarget([&] {
    std::vector<uint32_t> starts(cells.size());
    TextSpans items;
    SplitItemsAtAny(joined.pieces, ByteSet(kSeparators), 5, starts.data(),
                    items);
    starts.push_back(5 + items.size());
    for (size_t c = 0; c < cells.size(); ++c) {
      const std::vector<absl::string_view> expected =
          absl::StrSplit(cells[c], absl::ByAnyChar(kSeparators));
      ASSERT_EQ(trimmed(items, starts[c] - 5, starts[c + 1] - 5),
                trimmed(expected, 0, expected.size()))
          << cells[c];
    }
  });
}

TEST(ParseDecimalsTest, GivesTheBitsOfParseNumberOrLeavesTheTextToIt) {
  ForEachSimdTarget([&] {
    std::mt19937 random(2);
    int taken = 0;
    for (int round = 0; round < 300; ++round) {
      std::vector<std::string> texts(1 + random() % kMaxDecimals);
      for (std::string& text : texts) {
        text = Drawn(random, random() % 11,
                     round % 2 == 0 ? "0123456789." : "0123456789.-/: e\xB0");
      }
      std::array<double, kMaxDecimals> numbers;
      const uint64_t left =
          ParseDecimals(JoinedPieces(texts).pieces, numbers.data());
      for (size_t i = 0; i < texts.size(); ++i) {
        if ((left >> i & 1) != 0) continue;
        ++taken;
        ASSERT_EQ(texts[i].empty(), std::isnan(numbers[i])) << texts[i];
        if (texts[i].empty()) continue;
        ASSERT_EQ(std::bit_cast<uint64_t>(ParseNumber(texts[i]).value_or(NAN)),
                  std::bit_cast<uint64_t>(numbers[i]))
            << texts[i];
      }
    }
    EXPECT_GT(taken, 4000);
  });
}

// Checks that ParseValues gives each text its value or zero. Returns the number
// of nonzero results.
size_t ExpectValuesOrZero(const std::vector<std::string>& texts) {
  Buffer<float> values;
  ParseValues(JoinedPieces(texts).pieces, values.Room(texts.size()));
  size_t taken = 0;
  for (size_t i = 0; i < texts.size(); ++i) {
    EXPECT_TRUE(values[i] == 0 || values[i] == ParseValue(texts[i]))
        << texts[i];
    taken += values[i] != 0;
  }
  return taken;
}

TEST(ParseValuesTest, GivesTheBitsOfParseValueOrLeavesTheTextToIt) {
  std::mt19937 random(5);
  std::vector<std::string> odd;
  std::vector<std::string> usual;
  for (int round = 0; round < 10000; ++round) {
    odd.push_back(Drawn(random, random() % 30, "0001234567899999."));
    odd.push_back(Drawn(random, random() % 9, "0129..--+eE:/\xB0"));
    odd.push_back(absl::StrCat(Drawn(random, random() % 5, "-.057"),
                               Drawn(random, 1, "eE"), Drawn(random, 1, "+-"),
                               Drawn(random, 2, "0001239:")));
    const float low =
        std::ldexp(1 + static_cast<float>(random() % 99991) / 99991,
                   static_cast<int>(random() % 30) - 20);
    const double middle = (double{low} + std::nextafter(low, 1e9F)) / 2;
    for (const int digits : {13, 15, 17}) {
      odd.push_back(absl::StrFormat("%.*e", digits, middle));
      odd.push_back(absl::StrFormat("%.*f", digits + 4, middle));
    }
    usual.push_back(absl::StrFormat("%.7e", -low));
    usual.push_back(absl::StrFormat("%.6f", low + 1));
    usual.push_back(absl::StrFormat("%.17g", low / 3.0));
  }
  size_t max_taken = 0;
  ForEachSimdTarget([&] {
    ExpectValuesOrZero(odd);
    max_taken = std::max(max_taken, ExpectValuesOrZero(usual));
  });
  EXPECT_GT(max_taken, 29000);
}

TEST(BucketHasherTest, AgreesWithBucketName) {
  constexpr uint64_t kSeed = 5;
  const BucketHasher hasher(kSeed);
  ForEachSimdTarget([&] {
    std::mt19937 random(3);
    for (int round = 0; round < 200; ++round) {
      std::array<double, BucketHasher::kMaxNumbers> numbers;
      for (double& number : numbers) {
        const int power = round % 2 == 0 ? static_cast<int>(random() % 4) - 2
                                         : static_cast<int>(random() % 60) - 20;
        number = std::ldexp(static_cast<double>(random() % 13) - 6, power);
      }
      numbers[7] = NAN;
      numbers[9] = -0.0;
      Buffer<uint64_t> hashes;
      hasher.Hash(numbers, numbers.size(), hashes.Room(numbers.size()));
      for (size_t i = 0; i < numbers.size(); ++i) {
        ASSERT_EQ(hashes[i],
                  i == 7 ? 0 : HashFeature(kSeed, BucketName(numbers[i])))
            << numbers[i];
      }
    }
  });
}

// Returns rows that mostly have three cells, with quotes in irregular places.
std::string UnrulyTable(std::mt19937& random) {
  std::string text;
  for (int cell = 1; cell <= 120; ++cell) {
    const size_t size = random() % (random() % 9 == 0 ? 150 : 6);
    const uint32_t kind = random() % 40;
    if (kind < 20) {
      text += Drawn(random, size, "ab ");
    } else if (kind < 30) {
      absl::StrAppend(&text, "\"", Drawn(random, size, "ab, "), "\"");
    } else if (kind < 36) {
      AppendCell(Drawn(random, size, "abcd,\"\n\r"), ',', text);
    } else if (kind < 39) {
      absl::StrAppend(&text, Drawn(random, random() % 2, " a"), "\"a,b\"",
                      Drawn(random, random() % 2, " \ta"));
    } else {
      text += Drawn(random, size % 7, "a\",\n");
    }
    text += cell % 3 > 0 ? "," : random() % 2 == 0 ? "\n" : "\r\n";
  }
  return text;
}

// Compares the tile with Cells::Split. Returns the size of its rows in bytes.
size_t ExpectCellsOfSplit(const TableTile& tile, absl::string_view text) {
  size_t at = 0;
  for (size_t r = 0; r < tile.rows(); ++r) {
    Cells cells;
    at += cells.Split(text.substr(at), ',', true);
    const TableTile::RowText& row = tile.row(r);
    EXPECT_EQ(row.end, at);
    const bool regular =
        cells.size() == 3 && cells.fault() == Cells::Fault::kNone;
    EXPECT_EQ(row.place != TableTile::kIrregular, regular);
    if (row.place == TableTile::kIrregular) continue;
    EXPECT_EQ(row.lines, cells.lines());
    for (size_t c = 0; c < cells.size(); ++c) {
      TextSpans column;
      tile.ReadColumn(c, column);
      EXPECT_EQ(Trim(column[row.place]), Trim(cells[c]));
      EXPECT_EQ(tile.cells(row.place)[c], column[row.place]);
    }
  }
  return at;
}

TEST(WholeRowBytesTest, AgreesWithSplittingWhereverTheTextIsCut) {
  std::mt19937 random(6);
  for (int round = 0; round < 60; ++round) {
    const std::string table = UnrulyTable(random);
    size_t whole = 0;
    size_t next = Cells().Split(table, ',', true);
    for (size_t size = 1; size < table.size(); ++size) {
      if (size == next) {
        whole = next;
        next += Cells().Split(table.substr(next), ',', true);
      }
      ASSERT_EQ(WholeRowBytes({table.data(), size}, ',', true), whole)
          << table.substr(0, size);
    }
  }
}

TEST(TableTileTest, AgreesWithSplittingByteByByte) {
  FileLayout layout;
  layout.cells = 3;
  layout.delimiter = ',';
  layout.quotes = true;
  ForEachSimdTarget([&] {
    std::mt19937 random(4);
    for (int round = 0; round < 150 && !testing::Test::HasFailure(); ++round) {
      Buffer<char> bytes;
      bytes.Append(UnrulyTable(random));
      absl::string_view rest = View(bytes);
      SCOPED_TRACE(rest);
      TableTile tile(layout);
      do {
        tile.Load(rest);
        rest.remove_prefix(ExpectCellsOfSplit(tile, rest));
      } while (tile.rows() > 0 && !rest.empty());
      EXPECT_EQ(WholeRowBytes(View(bytes), ',', true),
                bytes.size() - rest.size());
      if (rest.empty()) continue;
      Cells cells;
      cells.Split(rest, ',', true);
      EXPECT_NE(cells.fault(), Cells::Fault::kNone);
    }
  });
}

}  // namespace
}  // namespace ftrl
