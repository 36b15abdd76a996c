// What a row's features are: the hash rule, each fast parser against an obvious
// one, and crosses.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "io/base/bytes.h"
#include "io/base/text.h"
#include "io/crosses/crosser.h"
#include "io/files/memory_io.h"
#include "io/reader/block_reader.h"
#include "io/reader/file_splitter.h"
#include "io/rows/cells.h"
#include "io/rows/feature_hash.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using Features = std::map<uint64_t, double>;

uint64_t Hash(absl::string_view field, absl::string_view name) {
  return HashFeature(FieldSeed(field), name);
}

std::vector<Features> Parse(const std::string& path, const std::string& text,
                            const InputOptions& options,
                            size_t block_bytes = 4096, bool names = false) {
  StringSource source(text, 1 + block_bytes / 3);
  LayoutBinder binder({options, std::nullopt});
  FileSplitter reader(path, source, binder);
  Flow flow = Flow::kIdle;
  while (flow == Flow::kIdle) flow = reader.ReadHead().value();
  ParserCache parsers(**binder.schema(), {.fields = true, .names = names});
  Crosser crosser(*binder.schema(), parsers.fields());
  std::vector<Features> rows;
  Block block;
  while ((flow = reader.Next(block_bytes, block).value()) != Flow::kEnd) {
    if (flow == Flow::kIdle) continue;
    for (Parser* parser = parsers.Start(block).value(); !parser->done();) {
      RowBatch batch;
      FeatureRows plain;
      FeatureRows features;
      parser->Parse(1 + rows.size() % 70, batch, plain);
      EXPECT_TRUE(crosser.Cross(plain, batch, features).ok());
      EXPECT_TRUE(batch.bad_rows.empty())
          << batch.bad_rows.begin()->second.cause;
      for (size_t r = 0; r < features.rows(); ++r) {
        Features& row = rows.emplace_back();
        for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i) {
          row[features.hashes[i]] += features.value(i);
        }
      }
    }
  }
  return rows;
}

// The expected values come from Python's xxhash package.
TEST(FeatureHashTest, MatchesItsTestVectors) {
  EXPECT_EQ(Hash("site", "news"), 0xABFA9FF79083B4EDU);
  EXPECT_EQ(Hash("price", ""), 0xE22192CB6C353DB8U);
  EXPECT_EQ(Hash("", "42"), 0xDED598382C888DC0U);
  EXPECT_EQ(Hash("i1", "2^3"), 0x86B12AECB47F6EB2U);
  EXPECT_EQ(Hash("c1", "68fd1e64"), 0xA19CB4F907F8ECD6U);
  EXPECT_EQ(Hash("city", "Besançon"), 0x8D0CD26A8B050765U);
  EXPECT_EQ(Hash("url", "https://example.com/a/long/path"),
            0x11BC705A5D22E2D7U);
  EXPECT_EQ(HashCross(Hash("site", "news") + Hash("price", "")),
            0x141BF1FCEB7BAC73U);
}

TEST(FeatureHashTest, NamesCategoriesAndBuckets) {
  for (const auto& [text, name] :
       std::map<std::string, std::string>{{"731.0", "731"},
                                          {"-5.000", "-5"},
                                          {"007", "007"},
                                          {"1.50", "1.50"},
                                          {"7.", "7."},
                                          {".0", ".0"},
                                          {"v1.0", "v1.0"},
                                          {"100", "100"},
                                          {"TRUE", "true"},
                                          {"False", "false"},
                                          {"Blue", "Blue"}}) {
    EXPECT_EQ(CanonicalCategory(text), name);
  }
  for (const auto& [number, name] :
       std::map<double, std::string>{{0, "0"},
                                     {-1, "-1"},
                                     {2, "2"},
                                     {2.5, "2^1"},
                                     {3, "2^1"},
                                     {4, "2^2"},
                                     {1.5, "2^0"},
                                     {0.3, "2^-2"},
                                     {-1024, "-2^10"},
                                     {1e300, "2^996"}}) {
    EXPECT_EQ(BucketName(number), name);
  }
}

std::string RandomCategory(std::mt19937& random, bool tidy) {
  const std::vector<std::string> odd = {
      "731.0", "-5.00", "True", "FALSE",     "a b",  " pad",
      "pad\t", "é",     "1.5",  "12\" pipe", "blue", "a,\"b\"\nc"};
  if (!tidy && random() % 3 == 0) return odd[random() % odd.size()];
  std::string text(random() % 4 == 0 ? random() % (4 << random() % 7) : 8, '0');
  for (char& c : text) c = "0123456789abcdef"[random() % 16];
  return text;
}

std::string RandomNumber(std::mt19937& random, bool tidy) {
  if (random() % 5 == 0) return "";
  const std::string whole =
      absl::StrCat(random() % 4 == 0 ? "-" : "", random() >> random() % 32);
  return tidy || random() % 3 > 0 ? whole
                                  : whole + (random() % 2 == 0 ? ".0" : ".25 ");
}

TEST(TableParserTest, AgreesWithTheRuleOnRandomTablesWhereverBlocksAreCut) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    const bool tidy = seed % 3 == 0;
    const bool quoted = seed % 3 == 1;
    std::vector<std::string> names = {"c", "b", "n", "x", "m"};
    for (uint32_t i = random() % (seed < 6 ? 150 : 12); i > 0; --i)
      names.push_back(absl::StrCat(names[random() % 11 % 5], i));
    std::shuffle(names.begin(), names.end(), random);
    std::string text = absl::StrJoin(names, ",") + ",y\n";
    std::vector<Features> expected(90);
    for (Features& row : expected) {
      for (const std::string& name : names) {
        const bool number = name[0] == 'b' || name[0] == 'n';
        std::string cell =
            number ? RandomNumber(random, tidy) : RandomCategory(random, tidy);
        while (name[0] == 'm' && random() % 6 > 0)
          absl::StrAppend(&cell, ";", RandomCategory(random, tidy));
        if (!quoted)
          absl::StrReplaceAll({{",", ""}, {"\"", ""}, {"\n", ""}}, &cell);
        AppendCell(cell, ',', text);
        text += ',';
        if (cell.empty()) continue;
        if (name[0] == 'c') row[Hash(name, CanonicalCategory(Trim(cell)))] = 1;
        for (const absl::string_view item : absl::StrSplit(cell, ';')) {
          if (name[0] == 'm' && !item.empty())
            ++row[Hash(name, CanonicalCategory(Trim(item)))];
        }
        if (name[0] == 'b') row[Hash(name, BucketName(std::stod(cell)))] = 1;
        if (name[0] == 'n' && std::stod(cell) != 0)
          row[Hash(name, "")] = static_cast<float>(std::stod(cell));
      }
      text += seed % 2 == 0 ? "1\n" : "0\r\n";
    }
    InputOptions options;
    options.add_bucket("b*");
    options.add_numeric("n*");
    options.add_ignore("x*");
    options.add_multi("m*");
    options.mutable_dialect()->set_multi_separator(";");
    ForEachSimdTarget([&] {
      EXPECT_TRUE(Parse("t.csv", text, options, 1 + random() % 30000) ==
                  expected)
          << seed;
    });
  }
}

// Keeping names makes CellReader read every cell, in place of ColumnHasher.
TEST(TableParserTest, ReadsNullsListsAndLenientCellsAsCellReaderDoes) {
  const std::vector<std::string> cells = {"\\N",
                                          "NULL",
                                          " NULL ",
                                          "null",
                                          "",
                                          "7",
                                          "0.25",
                                          "$3",
                                          "inf",
                                          "1e13",
                                          "unknown",
                                          "#DIV/0!",
                                          "2^3",
                                          "['a', 'NULL', 'b c']",
                                          "a|\\N;;True",
                                          "a\\b",
                                          "--"};
  for (uint32_t seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    std::string text = "c,b,n,m,any,slash,y\n";
    for (int cell = 1; cell <= 6 * 500; ++cell) {
      AppendCell(cells[random() % cells.size()], ',', text);
      text += cell % 6 == 0 ? ",1\n" : ",";
    }
    InputOptions options;
    options.set_infer(false);
    options.add_bucket("b");
    options.add_numeric("n");
    options.add_lenient("*");
    for (const char* name : {"m", "any", "slash"}) options.add_multi(name);
    Dialect& dialect = *options.mutable_dialect();
    dialect.add_separators("any=,|;[]'");
    dialect.add_separators("slash=\\");
    dialect.add_missing("\\N");
    dialect.add_missing("NULL");
    if (seed % 2 == 1) dialect.add_missing("--");
    if (seed >= 2) dialect.set_thousands(",");
    const std::vector<Features> expected =
        Parse("t.csv", text, options, 4096, true);
    ASSERT_EQ(expected.size(), 500);
    ForEachSimdTarget([&] {
      EXPECT_TRUE(Parse("t.csv", text, options) == expected) << seed;
    });
  }
}

TEST(TableParserTest, OtherTextInALenientColumnIsACategory) {
  InputOptions options;
  options.set_infer(false);
  options.add_bucket("b");
  options.add_numeric("n");
  options.add_lenient("*");
  EXPECT_EQ(
      Parse("t.csv", "y,b,n\n1,unknown,1e13\n0,inf,0.5\n1,#NAME?,#DIV/0!\n",
            options),
      (std::vector<Features>{
          {{Hash("b", "unknown"), 1}, {Hash("n", "2^43"), 1}},
          {{Hash("b", "inf"), 1}, {Hash("n", ""), 0.5}},
          {}}));
}

TEST(TokenParserTest, AgreesWithTheRuleOnRandomRowsWhereverBlocksAreCut) {
  for (const std::string format : {"vw", "libsvm", "libffm"}) {
    std::mt19937 random(1);
    std::string text;
    std::vector<Features> expected(300);
    for (Features& row : expected) {
      text += "-1";
      for (uint32_t left = 1 + random() % 30; left > 0; --left) {
        const std::string field =
            format == "libsvm" ? "" : absl::StrCat(random() >> random() % 32);
        const std::string name =
            absl::StrCat(uint64_t{random()} * random() >> random() % 64);
        const double value = static_cast<double>(1 + random() % 8) / 4;
        absl::StrAppend(&text, random() % 9 == 0 ? "\t " : " ",
                        format == "vw"       ? "|" + field + " "
                        : format == "libffm" ? field + ":"
                                             : "",
                        name);
        if (format != "vw" || value != 1) absl::StrAppend(&text, ":", value);
        row[Hash(field, name)] += value;
      }
      text += random() % 2 == 0 ? "\n" : " \r\n\n";
    }
    ForEachSimdTarget([&] {
      EXPECT_TRUE(Parse("t." + format, text, {}, 1 + random() % 3000) ==
                  expected)
          << format;
    });
  }
}

struct NamedFeature {
  char field;
  uint64_t hash;
  double value;
};

// Tries every set of two or three distinct features.
Features NaiveCrosses(const std::vector<NamedFeature>& row,
                      const std::set<std::string>& crosses) {
  Features all;
  const auto add = [&](const std::vector<NamedFeature>& set) {
    std::string fields;
    uint64_t sum = 0;
    double product = 1;
    for (const NamedFeature& feature : set) {
      fields += feature.field;
      sum += feature.hash;
      product *= feature.value;
    }
    std::sort(fields.begin(), fields.end());
    if (crosses.contains(fields)) all[HashCross(sum)] += product;
  };
  for (size_t i = 0; i < row.size(); ++i) {
    all[row[i].hash] = row[i].value;
    for (size_t j = 0; j < i; ++j) {
      add({row[i], row[j]});
      for (size_t k = 0; k < j; ++k) {
        add({row[i], row[j], row[k]});
        for (size_t m = 0; m < k; ++m) add({row[i], row[j], row[k], row[m]});
      }
    }
  }
  return all;
}

TEST(CrosserTest, AgreesWithTryingEverySet) {
  const std::map<std::vector<std::string>, std::set<std::string>> cases = {
      {{"b:a", "a:b"}, {"ab"}},
      {{"a:a"}, {"aa"}},
      {{"*:*"}, {"aa", "ab", "ac", "bb", "bc", "cc"}},
      {{"c:*", "a:b:c"}, {"ac", "bc", "cc", "abc"}},
      {{"a:a:b", "c:c:c", "b:a:b"}, {"aab", "ccc", "abb"}},
      {{"a*:*a", "*b:b*", "*b:c"}, {"aa", "bb", "bc"}},
      {{"a:*:*"}, {"aaa", "aab", "aac", "abb", "abc", "acc"}},
      {{"a:b:c:*"}, {"aabc", "abbc", "abcc"}}};
  for (const auto& [flags, crosses] : cases) {
    std::mt19937 random(2);
    std::string text;
    std::vector<Features> expected;
    for (int r = 0; r < 300; ++r) {
      std::map<std::pair<char, std::string>, double> merged;
      text += "1 |";
      for (uint32_t left = random() % 10; left > 0; --left) {
        const char field = r % 2 == 0 ? "abc"[random() % 3] : "abcc"[left / 3];
        const std::string name = absl::StrCat(random() % 12);
        const double value =
            r / 30 % 2 == 0 ? 1 : 0.5 * static_cast<double>(1 + random() % 4);
        absl::StrAppend(&text, " |", std::string(1, field), " ", name, ":",
                        value);
        merged[{field, name}] += value;
      }
      text += "\n";
      std::vector<NamedFeature> row;
      row.reserve(merged.size());
      for (const auto& [key, value] : merged) {
        row.push_back({key.first, Hash({&key.first, 1}, key.second), value});
      }
      expected.push_back(NaiveCrosses(row, crosses));
    }
    InputOptions options;
    options.mutable_cross()->Add(flags.begin(), flags.end());
    EXPECT_TRUE(Parse("t.vw", text, options) == expected) << flags[0];
  }
}

TEST(VwParserTest, ReadsEveryPartOfARow) {
  const Features expected = {
      {Hash("ns", "a"), 2},    {Hash("ns", "b"), 6}, {Hash("ns", "c:text"), 1},
      {Hash("Other", "d"), 1}, {Hash("", "e"), 1},   {Hash("price", ""), 3.5}};
  EXPECT_EQ(
      Parse("t.vw", "1 2.5 0.1 'tag|ns:2 a b:3 c:text |Other d | e|price :3.5",
            {})[0],
      expected);
}

}  // namespace
}  // namespace ftrl
