// Arrow tables and matrices must train the same model as the same rows in text.
// Their buffers have no slack, so under ASan these tests find overreads too.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/text_format.h"
#include "io/base/bytes.h"
#include "io/memory/arrow_rows.h"
#include "io/memory/matrix_rows.h"
#include "tests/fuzz/arrow_fuzzer.h"
#include "tests/support/arrow_builder.h"
#include "tests/support/command_test.h"
#include "trainer/commands.h"
#include "trainer/core.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// A column whose cells are a function of an id, so that the same cells can be
// laid out in Arrow in many ways, and written as text.
using CellIds = std::vector<int>;
struct TestColumn {
  std::function<ArrowData(const CellIds&)> arrow;
  std::function<std::string(int id)> json;
};

CellIds IdRange(int begin, int end) {
  CellIds ids(end - begin);
  std::iota(ids.begin(), ids.end(), begin);
  return ids;
}

template <typename Item, typename Function>
auto MapEach(const std::vector<Item>& items, const Function& function) {
  std::vector<decltype(function(items[0]))> results;
  results.reserve(items.size());
  for (const Item& item : items) results.push_back(function(item));
  return results;
}

// The bytes of a value in Arrow, and its text.
using ValueSamples = std::vector<std::pair<std::string, std::string>>;

// Takes the samples in turn.
TestColumn Values(const std::string& format, const ValueSamples& samples) {
  const auto bytes = [=](int id) { return samples[id % samples.size()].first; };
  const auto text = [=](int id) { return samples[id % samples.size()].second; };
  return {[=](const CellIds& ids) {
            return LeafArray(format, MapEach(ids, bytes));
          },
          [=](int id) { return absl::StrCat("\"", text(id), "\""); }};
}

template <typename T>
TestColumn Typed(const std::string& format,
                 const std::vector<std::pair<T, std::string>>& values) {
  return Values(format, MapEach(values, [](const auto& value) {
                  return std::pair(RawBytes(value.first), value.second);
                }));
}

TestColumn Texts(const std::string& format,
                 const std::vector<std::string>& texts) {
  return Values(format, MapEach(texts, [](const std::string& text) {
                  return std::pair(text, text);
                }));
}

// A view holds up to 12 bytes inline, and the hash has a case for each of these
// lengths.
TestColumn Words(const std::string& format = "u") {
  return Texts(format, {"a", "", "news", " padded ", "True", "7.0", "naïve",
                        "twelve bytes", "thirteen byte", std::string(20, 'm'),
                        std::string(50, 'l')});
}

template <typename T>
TestColumn SmallNumbers(const std::string& format) {
  std::vector<std::pair<T, std::string>> values;
  for (const int number : {3, 0, 1, 2, 100, -1, -20, 64}) {
    if (number >= 0 || std::numeric_limits<T>::is_signed)
      values.emplace_back(number, absl::StrCat(number));
  }
  return Typed<T>(format, values);
}

template <typename T>
TestColumn IntegerLimits(const std::string& format) {
  constexpr T kMin = std::numeric_limits<T>::min();
  constexpr T kMax = std::numeric_limits<T>::max();
  return Typed<T>(
      format,
      {{kMin, absl::StrCat(+kMin)}, {kMax, absl::StrCat(+kMax)}, {7, "7"}});
}

// Makes the last cell of every `period` null.
TestColumn NullEvery(int period, const TestColumn& column) {
  const auto is_null = [=](int id) { return id % period == period - 1; };
  return {[=](const CellIds& ids) {
            return WithNulls(column.arrow(ids), MapEach(ids, is_null));
          },
          [=](int id) { return is_null(id) ? "null" : column.json(id); }};
}

// Changes the Arrow array in a way that keeps the cells.
TestColumn Altered(const TestColumn& column,
                   const std::function<ArrowData(ArrowData)>& alter) {
  return {[=](const CellIds& ids) { return alter(column.arrow(ids)); },
          column.json};
}

// Puts other cells in front, and slices them off again.
TestColumn AtOffset(int offset, const TestColumn& column) {
  return {[=](const CellIds& ids) {
            CellIds padded = IdRange(1000, 1000 + offset);
            padded.insert(padded.end(), ids.begin(), ids.end());
            return DropFirst(column.arrow(padded), offset);
          },
          column.json};
}

// Gives a nested array nulls and an offset of its own.
TestColumn Irregular(const TestColumn& column) {
  return AtOffset(2, NullEvery(5, column));
}

TestColumn Encoded(const std::string& index_format, const TestColumn& values) {
  constexpr int kSize = 12;
  return {[=](const CellIds& ids) {
            const CellIds indices =
                MapEach(ids, [](int id) { return id % kSize; });
            return DictionaryArray(index_format, indices,
                                   values.arrow(IdRange(0, kSize)));
          },
          [=](int id) { return values.json(id % kSize); }};
}

// Lists have 0 to 3 items, but for those of the format "+w:2". With "+m", the
// items are the entries of a map.
TestColumn ListsOf(const std::string& format, const TestColumn& item) {
  const auto items_of = [=](int id) {
    return IdRange(3 * id, 3 * id + (format == "+w:2" ? 2 : (id + 1) % 4));
  };
  return {[=](const CellIds& ids) {
            std::vector<int> sizes;
            CellIds items;
            for (const int id : ids) {
              const CellIds own = items_of(id);
              sizes.push_back(static_cast<int>(own.size()));
              items.insert(items.end(), own.begin(), own.end());
            }
            return ListArray(format, sizes, item.arrow(items));
          },
          [=](int id) {
            const std::string joined =
                absl::StrJoin(MapEach(items_of(id), item.json), ",");
            return format == "+m" ? "{" + joined + "}" : "[" + joined + "]";
          }};
}

TestColumn MapsOf(const TestColumn& key, const TestColumn& value) {
  const TestColumn entry = {
      [=](const CellIds& ids) {
        return MapEntries(key.arrow(ids), value.arrow(ids));
      },
      [=](int id) { return key.json(id) + ":" + value.json(id); }};
  return ListsOf("+m", AtOffset(1, entry));
}

using NamedColumns = std::vector<std::pair<std::string, TestColumn>>;

TestColumn StructsOf(const NamedColumns& members) {
  return {[=](const CellIds& ids) {
            return StructArray(MapEach(members, [&](const auto& member) {
              return Named(member.first, member.second.arrow(ids));
            }));
          },
          [=](int id) {
            const auto pairs = MapEach(members, [&](const auto& member) {
              return absl::StrCat("\"", member.first,
                                  "\":", member.second.json(id));
            });
            return "{" + absl::StrJoin(pairs, ",") + "}";
          }};
}

NamedColumns Labelled(NamedColumns columns) {
  columns.emplace_back("label",
                       Typed<int8_t>("c", {{1, "1"}, {0, "0"}, {0, "0"}}));
  return columns;
}

// The columns x0 to x3, with and without nulls and offsets.
NamedColumns InEachLayout(const TestColumn& column) {
  const TestColumn uncounted =
      Altered(NullEvery(13, column), [](ArrowData array) {
        array.null_count = -1;
        return array;
      });
  return {{"x0", column},
          {"x1", NullEvery(7, column)},
          {"x2", AtOffset(3, NullEvery(7, column))},
          {"x3", AtOffset(9, uncounted)}};
}

std::string JsonLinesOf(const NamedColumns& columns, int rows) {
  const TestColumn table = StructsOf(columns);
  std::string text;
  for (int id = 0; id < rows; ++id) text += table.json(id) + "\n";
  return text;
}

// A JSON string with no escapes is also a quoted cell of CSV.
std::string CsvOfColumns(const NamedColumns& columns, int rows) {
  std::string text;
  for (int id = -1; id < rows; ++id) {
    for (const auto& [name, column] : columns) {
      const std::string cell = id < 0 ? name : column.json(id);
      absl::StrAppend(&text, cell == "null" ? "" : cell, ",");
    }
    text.back() = '\n';
  }
  return text;
}

InputPath StreamOf(std::vector<ArrowData> batches, Targets targets = {}) {
  return ArrowInput({"the table", kNominalSize}, OpenerOf(std::move(batches)),
                    targets);
}

// Returns a batch of the label and one column, which is called x.
ArrowData BatchWith(const ArrowData& column) {
  const TestColumn x = {[&](const CellIds& /*ids*/) { return column; },
                        nullptr};
  return StructsOf(Labelled({{"x", x}}))
      .arrow(IdRange(0, static_cast<int>(column.length)));
}

// In all of these methods, `options` is an InputOptions in text format.
class MemoryInputTest : public CommandTest {
 protected:
  // More than two tiles of 64 rows.
  static constexpr int kRows = 150;

  // The cells of these tests follow their labels, and their numbers are
  // extreme.
  MemoryInputTest() {
    request_.mutable_settings()->set_bits(16);
    request_.set_allow_worse(true);
  }

  absl::StatusOr<TrainResult> TryRows(const InputPath& input,
                                      const std::string& options = "") {
    return TrainOn(RequestWith(options), {input}, {observer_, stop_});
  }

  uint64_t FingerprintOfRows(const InputPath& input,
                             const std::string& options = "") {
    const absl::StatusOr<TrainResult> result = TryRows(input, options);
    EXPECT_TRUE(result.ok()) << result.status();
    return result.ok() ? result->summary.fingerprint.value() : 0;
  }

  uint64_t FingerprintOfText(const std::string& path, const std::string& text,
                             const std::string& options = "") {
    WriteFile(path, text);
    TrainRequest request = RequestWith(options);
    request.add_files(path);
    const absl::StatusOr<Summary> summary = Train(request, {observer_, stop_});
    EXPECT_TRUE(summary.ok()) << summary.status();
    return summary.ok() ? summary->fingerprint.value() : 0;
  }

  std::string ErrorOfRows(const InputPath& input,
                          const std::string& options = "") {
    return std::string(TryRows(input, options).status().message());
  }

  // Trains on one plain batch, and on several with offsets, some of them empty.
  void ExpectFingerprint(uint64_t expected, const NamedColumns& columns,
                         const std::string& options) {
    const TestColumn table = StructsOf(columns);
    const ArrowData whole = table.arrow(IdRange(0, kRows));
    SCOPED_TRACE(absl::StrCat(whole.children[0]->format, " ", options));
    EXPECT_EQ(FingerprintOfRows(StreamOf({whole}), options), expected);
    const TestColumn sliced = AtOffset(5, table);
    const InputPath in_batches = StreamOf(
        {table.arrow({}), sliced.arrow(IdRange(0, 70)), sliced.arrow({}),
         table.arrow(IdRange(70, 71)), sliced.arrow(IdRange(71, kRows))});
    EXPECT_EQ(FingerprintOfRows(in_batches, options), expected);
  }

  void ExpectTableLikeCsv(const NamedColumns& columns,
                          const std::string& options) {
    ExpectFingerprint(
        FingerprintOfText("t.csv", CsvOfColumns(columns, kRows), options),
        columns, options);
  }

  void ExpectLikeCsv(const TestColumn& column,
                     const std::string& options = "") {
    ExpectTableLikeCsv(Labelled(InEachLayout(column)), options);
  }

  void ExpectLikeJson(const TestColumn& column,
                      const std::string& options = "") {
    const NamedColumns columns = Labelled(InEachLayout(column));
    ExpectFingerprint(
        FingerprintOfText("t.jsonl", JsonLinesOf(columns, kRows), options),
        columns, options);
  }

  TrainRequest request_;

 private:
  TrainRequest RequestWith(const std::string& options) const {
    TrainRequest request = request_;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
        options, request.mutable_input()));
    // Generated columns may predict the label, which would stop training.
    if (!request.input().has_infer()) request.mutable_input()->set_infer(false);
    return request;
  }

  Observer observer_;
};

using ArrowTest = MemoryInputTest;

TEST_F(ArrowTest, OneChangedCellChangesTheFingerprint) {
  const auto fingerprint = [&](const std::string& last) {
    return FingerprintOfRows(
        StreamOf({BatchWith(LeafArray("u", {"a", "b", last}))}));
  };
  EXPECT_NE(fingerprint("c"), fingerprint("d"));
}

TEST_F(ArrowTest, IntegersKeepAllTheirDigits) {
  ExpectLikeCsv(IntegerLimits<int8_t>("c"));
  ExpectLikeCsv(IntegerLimits<uint8_t>("C"));
  ExpectLikeCsv(IntegerLimits<int16_t>("s"));
  ExpectLikeCsv(IntegerLimits<uint16_t>("S"));
  ExpectLikeCsv(IntegerLimits<int32_t>("i"));
  ExpectLikeCsv(IntegerLimits<uint32_t>("I"));
  ExpectLikeCsv(IntegerLimits<int64_t>("l"));
  ExpectLikeCsv(IntegerLimits<uint64_t>("L"));
}

TEST_F(ArrowTest, IntegersOfEachLengthHaveTheirText) {
  std::vector<std::pair<int64_t, std::string>> cells;
  for (int64_t power = 1; power < 100000000000; power *= 10) {
    for (const int64_t number :
         {power - 1, power, power + 1, power * 10 / 7, -power})
      cells.emplace_back(number, absl::StrCat(number));
  }
  ForEachSimdTarget([&] { ExpectLikeCsv(Typed<int64_t>("l", cells)); });
}

TEST_F(ArrowTest, FloatsHaveTheirShortestText) {
  ExpectLikeCsv(Typed<float>("f", {{0.1F, "0.1"},
                                   {731, "731"},
                                   {16777216, "16777216"},
                                   {1e-5F, "1e-05"},
                                   {NAN, ""},
                                   {INFINITY, "inf"}}));
  ExpectLikeCsv(Typed<double>(
      "g", {{0.1, "0.1"}, {-2.5, "-2.5"}, {1e16, "1e+16"}, {NAN, ""}}));
}

TEST_F(ArrowTest, EachTypeOfNumberIsNumericOrABucket) {
  const std::vector<TestColumn> columns = {
      SmallNumbers<int8_t>("c"),
      SmallNumbers<uint8_t>("C"),
      SmallNumbers<int16_t>("s"),
      SmallNumbers<uint16_t>("S"),
      SmallNumbers<int32_t>("i"),
      SmallNumbers<uint32_t>("I"),
      SmallNumbers<int64_t>("l"),
      SmallNumbers<uint64_t>("L"),
      Typed<float>("f", {{0.25, "0.25"}, {NAN, ""}, {-9, "-9"}, {0, "0"}}),
      Typed<double>("g", {{0x1p-13, "0.0001220703125"}, {NAN, ""}, {40, "40"}}),
      Typed<bool>("b", {{true, "1"}, {false, "0"}}),
      Typed<absl::int128>("d:9,2", {{150, "1.5"}, {-25, "-0.25"}}),
      Texts("u", {"12", "", " -0.5", "NA"}),
      Encoded("s", SmallNumbers<double>("g"))};
  for (const TestColumn& column : columns) {
    ExpectLikeCsv(column, "numeric: 'x*'");
    ExpectLikeCsv(column, "bucket: 'x*'");
  }
}

TEST_F(ArrowTest, BooleansAndTheNullType) {
  ExpectLikeCsv(
      Typed<bool>("b", {{true, "true"}, {false, "false"}, {false, "false"}}));
  for (const char* options : {"", "bucket: 'x*'", "numeric: 'x*'"})
    ExpectLikeCsv(Texts("n", {""}), options);
}

TEST_F(ArrowTest, StringsOfEachLayout) {
  for (const char* format : {"u", "U", "vu"}) {
    ExpectLikeCsv(Words(format));
    ExpectLikeCsv(Words(format), "dialect { missing: 'news' }");
    // The data buffer is then null.
    ExpectLikeCsv(Texts(format, {""}));
  }
}

TEST_F(ArrowTest, ListsThatAreWrittenAsText) {
  for (const char* format : {"u", "U", "vu"}) {
    const TestColumn lists =
        Texts(format, {"a,b", "c", "", "d, e,f", ",,True,7.0,", "a,a;b|c",
                       std::string(70, 'l') + ",m", "['p', 'q']"});
    for (const char* options :
         {"multi: 'x*'", "multi: 'x*' dialect { multi_separator: ';' }",
          "multi: 'x*' dialect { multi_separator: ', ' }"}) {
      ExpectLikeCsv(lists, options);
      ExpectLikeCsv(Encoded("i", Irregular(lists)), options);
    }
    ExpectLikeCsv(Texts(format, {""}), "multi: 'x*'");
    ExpectLikeJson(StructsOf({{"in", Irregular(lists)}}), "multi: 'x*'");
  }
}

// The vectorized hash loads whole words, even for a short or empty string.
TEST_F(ArrowTest, ATileNearTheEndOfItsTextIsNotReadPastIt) {
  for (const size_t bytes_after : {0, 7, 8, 15, 16}) {
    std::vector<std::string> texts(63, "ab");
    texts.emplace_back();
    texts.emplace_back(bytes_after, 'z');
    const NamedColumns columns = Labelled({{"x", Texts("u", texts)},
                                           {"v", Texts("vu", texts)},
                                           {"z", Texts("U", texts)}});
    const uint64_t expected =
        FingerprintOfText("t.csv", CsvOfColumns(columns, 65));
    const InputPath input =
        StreamOf({StructsOf(columns).arrow(IdRange(0, 65))});
    ForEachSimdTarget([&] { EXPECT_EQ(FingerprintOfRows(input), expected); });
  }
}

TEST_F(ArrowTest, BinaryIsTextOrElseHexadecimal) {
  const ValueSamples three_bytes = {{"abc", "abc"},
                                    {"\xFF\x01\x02", "ff0102"},
                                    {std::string("a\0z", 3), "61007a"}};
  ExpectLikeCsv(Values("w:3", three_bytes));
  for (const char* format : {"z", "Z", "vz"}) {
    ExpectLikeCsv(Values(format, three_bytes));
    ExpectLikeCsv(Words(format));
  }
}

TEST_F(ArrowTest, OnlyTheUuidExtensionChangesTheText) {
  const std::string bytes = "0123456789abcdef";
  const auto extended = [&](const std::string& name, const std::string& text) {
    return Altered(Values("w:16", {{bytes, text}}), [=](ArrowData array) {
      return WithExtension(name, std::move(array));
    });
  };
  ExpectLikeCsv(extended("arrow.uuid", "30313233-3435-3637-3839-616263646566"));
  ExpectLikeCsv(extended("another", bytes));
}

TEST_F(ArrowTest, DecimalsOfEachWidthAndScale) {
  ExpectLikeCsv(Typed<int32_t>(
      "d:9,2,32",
      {{12345, "123.45"}, {-5, "-0.05"}, {700, "7.00"}, {0, "0.00"}}));
  ExpectLikeCsv(Typed<int64_t>(
      "d:18,-2,64", {{12, "1200"}, {-5000000000, "-500000000000"}, {0, "0"}}));
  const absl::int128 big = absl::MakeInt128(1, 0);
  ExpectLikeCsv(Typed<absl::int128>(
      "d:38,0", {{big, "18446744073709551616"}, {-1, "-1"}}));
  ExpectLikeCsv(
      Typed<absl::int128>("d:38,21,128", {{-big, "-0.018446744073709551616"}}));
}

TEST_F(ArrowTest, DatesAndTimestampsAreCategoriesOrTheTime) {
  constexpr int64_t kSeconds = 1710408600;
  const std::vector<TestColumn> columns = {
      Typed<int32_t>("tdD", {{19796, "2024-03-14"}, {-1, "1969-12-31"}}),
      Typed<int64_t>("tdm", {{1710374400000, "2024-03-14"}, {0, "1970-01-01"}}),
      Typed<int64_t>("tss:", {{kSeconds, "2024-03-14 09:30:00"},
                              {-1, "1969-12-31 23:59:59"}}),
      Typed<int64_t>("tsm:UTC",
                     {{kSeconds * 1000 + 120, "2024-03-14 09:30:00.12+00:00"}}),
      Typed<int64_t>("tsu:Asia/Tokyo", {{kSeconds * 1000000 + 1,
                                         "2024-03-14 09:30:00.000001+00:00"}}),
      Typed<int64_t>("tsn:", {{kSeconds * 1000000000, "2024-03-14 09:30:00"},
                              {-1000, "1969-12-31 23:59:59.999999"}}),
      Texts("u", {"2024-03-14T09:30Z", "2024-03-15"})};
  for (const TestColumn& column : columns) {
    ExpectLikeCsv(column);
    ExpectTableLikeCsv(Labelled({{"x", Irregular(column)}}),
                       "time: 'x' dialect { time_zone: 'Europe/Oslo' }");
  }
}

TEST_F(ArrowTest, TimesOfDay) {
  ExpectLikeCsv(Typed<int32_t>("tts", {{34200, "09:30:00"}, {0, "00:00:00"}}));
  ExpectLikeCsv(Typed<int32_t>("ttm", {{34200500, "09:30:00.5"}}));
  ExpectLikeCsv(Typed<int64_t>("ttu", {{86399999999, "23:59:59.999999"}}));
  ExpectLikeCsv(Typed<int64_t>("ttn", {{61000002000, "00:01:01.000002"}}));
}

TEST_F(ArrowTest, DictionariesWithEachTypeOfIndex) {
  for (const char* format : {"c", "C", "s", "S", "i", "I", "l", "L"})
    ExpectLikeCsv(Encoded(format, Irregular(Words())));
  ExpectLikeCsv(Encoded("i", Irregular(Words("vu"))));
  ExpectLikeCsv(Encoded("i", Irregular(IntegerLimits<int64_t>("l"))));
}

// pandas stores -1 as the index of a null.
TEST_F(ArrowTest, TheIndexUnderANullIsNotFollowed) {
  const ArrowData column =
      WithNulls(DictionaryArray("c", {0, -1, 100}, LeafArray("u", {"a"})),
                {false, true, true});
  EXPECT_EQ(FingerprintOfRows(StreamOf({BatchWith(column)})),
            FingerprintOfText("t.csv", "x,label\na,1\n,0\n,0\n"));
}

TEST_F(ArrowTest, ListsOfEachKind) {
  for (const char* format : {"+l", "+L", "+w:2"}) {
    ExpectLikeJson(ListsOf(format, Words()));
    ExpectLikeJson(ListsOf(format, Irregular(Encoded("c", Words()))));
    ExpectLikeJson(ListsOf(format, Irregular(SmallNumbers<float>("f"))),
                   "numeric: 'x*'");
  }
}

TEST_F(ArrowTest, StructsAboveAndWithinLists) {
  const TestColumn pair =
      StructsOf({{"a", Irregular(Words())}, {"B", SmallNumbers<int16_t>("s")}});
  ExpectLikeJson(pair);
  ExpectLikeJson(pair, "bucket: 'x*.b'");
  ExpectLikeJson(StructsOf({{"inner", Irregular(pair)}, {"c", Words("vu")}}));
  ExpectLikeJson(ListsOf("+l", Irregular(pair)));
  ExpectLikeJson(
      StructsOf({{"list", Irregular(ListsOf("+w:2", Irregular(pair)))}}));
}

TEST_F(ArrowTest, EachKeyOfAMapIsAColumn) {
  const TestColumn keys = Texts("u", {"os", "Site", "hour", "ad"});
  ExpectLikeJson(MapsOf(keys, Irregular(Words())));
  ExpectLikeJson(MapsOf(keys, Irregular(SmallNumbers<double>("g"))),
                 "numeric: 'x*'");
  ExpectLikeJson(
      MapsOf(AtOffset(4, SmallNumbers<int32_t>("i")), Encoded("c", Words())));
  ExpectLikeJson(StructsOf({{"map", Irregular(MapsOf(keys, Words()))}}));
}

TEST_F(ArrowTest, AMapMayNotRepeatAKey) {
  const ArrowData map = ListArray(
      "+m", {2},
      MapEntries(LeafArray("u", {"os", "OS"}), LeafArray("u", {"a", "b"})));
  EXPECT_THAT(ErrorOfRows(StreamOf({BatchWith(map)})),
              HasSubstr("the key 'x.os' is repeated"));
}

// Returns Spark vectors: a dense one, a sparse one of two values with
// `indices`, a null, and a sparse one of zeros.
ArrowData SparkVectors(const CellIds& indices) {
  const auto integers = [](const CellIds& numbers) {
    return LeafArray("i", MapEach(numbers, RawBytes<int32_t>));
  };
  const ArrowData values =
      LeafArray("g", {RawBytes(1.5), RawBytes(0.0), RawBytes(2.0),
                      RawBytes(3.0), RawBytes(-1.0)});
  const ArrowData index_lists = ListArray(
      "+l", {0, static_cast<int>(indices.size()), 0, 0}, integers(indices));
  const std::string dense = RawBytes(int8_t{1});
  const std::string sparse = RawBytes(int8_t{0});
  return WithNulls(
      StructArray(
          {Named("type", LeafArray("c", {dense, sparse, sparse, sparse})),
           Named("size", integers({0, 5, 0, 5})),
           Named("indices", WithNulls(index_lists, {true, false, true, false})),
           Named("values", ListArray("+l", {3, 2, 0, 0}, values))}),
      {false, false, true, false});
}

TEST_F(ArrowTest, SparkVectorsAreListsOfNumbers) {
  EXPECT_EQ(FingerprintOfRows(StreamOf({BatchWith(SparkVectors({1, 4}))})),
            FingerprintOfText("t.jsonl", R"({"label":1,"x":[1.5,0,2]}
{"label":0,"x":[0,3,0,0,-1]}
{"label":0,"x":null}
{"label":1,"x":[0,0,0,0,0]}
)",
                              "numeric: 'x'"));
  for (const CellIds& indices :
       {CellIds{1}, CellIds{1, 2, 3}, CellIds{1, -4}}) {
    EXPECT_THAT(ErrorOfRows(StreamOf({BatchWith(SparkVectors(indices))})),
                HasSubstr("the vector's indices do not match its values"));
  }
}

TEST_F(ArrowTest, LabelsWeightsAndBaseMarginsInColumnsOrInArrays) {
  const std::vector<float> pattern = {1, 0.5, 2, 0.25};
  const TestColumn numbers =
      Typed<float>("f", {{1, "1"}, {0.5, "0.5"}, {2, "2"}, {0.25, "0.25"}});
  const NamedColumns columns = {
      {"x", Words()},
      {"label", AtOffset(3, Typed<bool>("b", {{true, "1"}, {false, "0"}}))},
      {"w", AtOffset(1, numbers)},
      {"m", numbers}};
  const std::string options = "weight: 'w' base_margin: 'm'";
  const uint64_t expected =
      FingerprintOfText("t.csv", CsvOfColumns(columns, kRows), options);
  ExpectFingerprint(expected, columns, options);

  std::vector<float> labels(kRows);
  std::vector<float> values(kRows);
  for (int r = 0; r < kRows; ++r) {
    labels[r] = r % 2 == 0 ? 1 : -1;
    values[r] = pattern[r % pattern.size()];
  }
  const Targets targets = {labels, values, values, std::nullopt};
  const TestColumn table = StructsOf({{"x", Words()}});
  const ArrowData first = table.arrow(IdRange(0, 71));
  const ArrowData second = table.arrow(IdRange(71, kRows));
  EXPECT_EQ(FingerprintOfRows(StreamOf({first, second}, targets)), expected);
  EXPECT_THAT(ErrorOfRows(StreamOf({first}, targets)),
              HasSubstr("it has 71 rows, but 150 labels"));
  EXPECT_THAT(ErrorOfRows(StreamOf({second, second}, targets)),
              HasSubstr("it has at least 158 rows, but 150 labels"));
}

TEST_F(ArrowTest, ALabelOtherThanZeroOrOneIsReadLikeItsText) {
  const auto table = [](const TestColumn& label) {
    return NamedColumns{{"x", Words()}, {"label", label}};
  };
  const TestColumn signs =
      Typed<double>("g", {{1, "1"}, {-1, "-1"}, {0, "0"}, {-0.0, "0"}});
  ExpectTableLikeCsv(table(signs), "");
  ExpectTableLikeCsv(table(Encoded("c", signs)), "");
  for (const TestColumn& label :
       {NullEvery(70, signs), Typed<int64_t>("l", {{1, "1"}, {2, "2"}})}) {
    const ArrowData batch = StructsOf(table(label)).arrow(IdRange(0, kRows));
    EXPECT_THAT(ErrorOfRows(StreamOf({batch})), HasSubstr("label"));
  }
}

TEST_F(ArrowTest, ABatchOfSeveralBlocksOnTwoThreadsAndTwoPasses) {
  request_.mutable_run()->set_threads(2);
  request_.mutable_settings()->set_passes(2);
  const NamedColumns columns = Labelled({{"x", Irregular(Words())}});
  const ArrowData batch =
      AtOffset(5, StructsOf(columns)).arrow(IdRange(0, 4200));
  EXPECT_EQ(FingerprintOfRows(StreamOf({batch})),
            FingerprintOfText("t.csv", CsvOfColumns(columns, 4200)));
}

TEST_F(ArrowTest, AnUnnamedIndexOfPandasIsLeftOut) {
  const NamedColumns columns = Labelled({{"x", Words()}});
  NamedColumns indexed = columns;
  indexed.emplace_back("__index_level_0__", SmallNumbers<int64_t>("l"));
  ExpectFingerprint(FingerprintOfText("t.csv", CsvOfColumns(columns, kRows)),
                    indexed, "");
}

TEST_F(ArrowTest, UnsupportedTypesAreRefusedUnlessIgnored) {
  const auto zero = [](const std::string& format, size_t width) {
    return LeafArray(format, {std::string(width, '\0')});
  };
  const ArrowData word = LeafArray("u", {"a"});
  const ArrowData list = ListArray("+l", {1}, word);
  const ArrowData map = ListArray("+m", {1}, MapEntries(word, word));
  const auto parent = [](const std::string& format,
                         const std::vector<std::string>& buffers,
                         const std::vector<ArrowData>& children) {
    return ArrowData{format, 1, buffers, StructArray(children).children};
  };
  const std::string one = RawBytes(int32_t{1});
  const std::vector<std::pair<ArrowData, std::string>> cases = {
      {zero("e", 2), "16-bit floats"},
      {zero("d:76,0,256", 32), "256-bit decimals"},
      {zero("tDs", 8), "durations"},
      {zero("tiM", 4), "intervals"},
      {DictionaryArray("c", {0}, zero("tDn", 8)), "durations"},
      {ListArray("+L", {1}, zero("tDm", 8)), "durations"},
      {ListArray("+l", {1}, list), "lists within lists"},
      {ListArray("+l", {1}, map), "maps within lists"},
      {ListArray("+m", {1}, MapEntries(word, list)),
       "maps within lists, or maps of nested values"},
      {ArrowData{"+s", 1, {std::string()}},
       "structs that are empty or nested too deeply"},
      {parent("+us:0", {RawBytes(int8_t{0})}, {word}), "unions"},
      {parent("+r", {}, {LeafArray("i", {one}), word}), "the Arrow type '+r'"},
      {parent("+vl", {"", RawBytes(int32_t{0}), one}, {word}),
       "the Arrow type '+vl'"}};
  const uint64_t without = FingerprintOfText("t.csv", "site,label\na,1\n");
  for (const auto& [column, words] : cases) {
    SCOPED_TRACE(words);
    const InputPath input =
        StreamOf({StructArray({Named("site", word), Named("x", column),
                               Named("label", LeafArray("u", {"1"}))})});
    const absl::Status status = TryRows(input).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kUnimplemented);
    EXPECT_THAT(std::string(status.message()),
                AllOf(HasSubstr("the column 'x' holds " + words),
                      HasSubstr("give --ignore")));
    EXPECT_EQ(FingerprintOfRows(input, "ignore: 'x'"), without);
  }
}

TEST_F(ArrowTest, NestedColumnsAreRefusedInRolesThatDoNotFit) {
  const auto error = [&](const ArrowData& column, const std::string& options) {
    return ErrorOfRows(StreamOf({BatchWith(column)}), options);
  };
  const ArrowData word = LeafArray("u", {"1"});
  EXPECT_THAT(error(ListArray("+l", {1}, word), "bucket: 'x'"),
              HasSubstr("holds lists, which need --multi or --numeric"));
  EXPECT_THAT(error(SparkVectors({1, 4}), "multi: 'x'"),
              HasSubstr("holds vectors, which need --numeric"));
  EXPECT_THAT(
      error(ListArray("+m", {1}, MapEntries(word, word)), "weight: 'x'"),
      HasSubstr("holds maps, but its role is weight"));
}

TEST_F(ArrowTest, ABadValueIsReportedWithItsRow) {
  const ArrowData good =
      BatchWith(LeafArray("g", {RawBytes(1.0), RawBytes(2.0)}));
  const ArrowData bad = BatchWith(LeafArray("g", {RawBytes(HUGE_VAL)}));
  for (const char* options : {"bucket: 'x'", "numeric: 'x'"}) {
    EXPECT_THAT(
        ErrorOfRows(StreamOf({good, bad}), options),
        AllOf(HasSubstr("row 3"), HasSubstr("'inf' is not a finite number")));
  }
  const ArrowData far = BatchWith(LeafArray("tss:", {RawBytes(INT64_MAX)}));
  EXPECT_THAT(ErrorOfRows(StreamOf({far}), "time: 'x'"),
              HasSubstr("the time is outside the years 1 to 9999"));
}

TEST_F(ArrowTest, AStreamThatIsNotATableOfRowsIsRefused) {
  const ArrowData words = LeafArray("u", {"a", "b"});
  const ArrowData batch = BatchWith(words);
  EXPECT_THAT(ErrorOfRows(StreamOf({words})),
              HasSubstr("it is one column, not a table"));
  EXPECT_THAT(ErrorOfRows(StreamOf({BatchWith(LeafArray("u", {}))})),
              HasSubstr("no rows"));
  EXPECT_THAT(ErrorOfRows(StreamOf({batch, WithNulls(batch, {false, true})})),
              HasSubstr("row 4 is null"));
  EXPECT_THAT(
      ErrorOfRows(StreamOf({batch, StructArray({words})})),
      HasSubstr("a batch has different columns from the schema of its stream"));
}

TEST_F(ArrowTest, AStreamThatFailsGivesItsOwnMessage) {
  const ArrowOpener open = OpenerOf({BatchWith(LeafArray("u", {"a"}))});
  const auto failing = [&](const std::string& name, ArrowArrayStream& stream,
                           int64_t& rows) {
    absl::Status status = open(name, stream, rows);
    stream.get_next = [](ArrowArrayStream*, ArrowArray*) { return EIO; };
    stream.get_last_error = [](ArrowArrayStream*) {
      return "the query timed out";
    };
    return status;
  };
  EXPECT_THAT(ErrorOfRows(ArrowInput({"the table", kNominalSize}, failing)),
              HasSubstr("the query timed out"));
}

TEST(ArrowFuzzTest, RandomTablesGiveTheFeaturesOfTheirValues) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::string bytes(seed % 100, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    // FuzzArrow aborts on a mismatch.
    FuzzArrow(bytes);
  }
}

class MatrixTest : public MemoryInputTest {
 protected:
  // The arguments must outlive the result.
  static InputPath WithLabels(const Matrix& matrix,
                              const std::vector<float>& labels) {
    Targets targets;
    targets.labels = labels;
    return MatrixInput(matrix, targets);
  }
};

TEST_F(MatrixTest, DenseAndSparseMatricesAreLibsvm) {
  // The rows fill more than one block, and the sparse ones start at an offset.
  constexpr size_t kMatrixRows = 2100;
  constexpr size_t kColumns = 12;
  std::vector<float> labels(kMatrixRows);
  std::vector<float> dense(kMatrixRows * kColumns);
  std::vector<int64_t> offsets(kMatrixRows + 1, 1);
  std::vector<float> values = {9};
  std::vector<int32_t> indices = {9};
  std::string text;
  for (size_t r = 0; r < kMatrixRows; ++r) {
    labels[r] = r % 3 == 0 ? 1 : 0;
    absl::StrAppend(&text, labels[r]);
    for (size_t c = 0; c < kColumns && r % 10 != 9; ++c) {
      constexpr std::array<float, 5> kValues = {1, -0.5, 3, 0, NAN};
      const uint64_t bits = MixBits(r * kColumns + c);
      if (c > 0 && bits % 2 == 0) continue;
      const float value = c == 0 ? 2 : kValues[bits % kValues.size()];
      dense[r * kColumns + c] = value;
      values.push_back(value);
      indices.push_back(static_cast<int32_t>(c));
      if (!std::isnan(value)) absl::StrAppend(&text, " ", c, ":", value);
    }
    offsets[r + 1] = std::ssize(values);
    text += "\n";
  }
  values.shrink_to_fit();
  indices.shrink_to_fit();
  const std::vector<int64_t> wide(indices.begin(), indices.end());

  const uint64_t expected = FingerprintOfText("t.svm", text);
  for (const Matrix& matrix :
       {Matrix{kMatrixRows, kColumns, dense.data()},
        Matrix{kMatrixRows, 0, values.data(), offsets.data(), indices.data()},
        Matrix{kMatrixRows, 0, values.data(), offsets.data(), nullptr,
               wide.data()}})
    EXPECT_EQ(FingerprintOfRows(WithLabels(matrix, labels)), expected);
}

TEST_F(MatrixTest, AnIndexMayNeed64Bits) {
  const std::vector<float> values = {1, 2};
  const std::vector<int64_t> offsets = {0, 1, 2};
  const std::vector<int64_t> indices = {5000000000, 0};
  const Matrix matrix = {
      2, 0, values.data(), offsets.data(), nullptr, indices.data()};
  EXPECT_EQ(FingerprintOfRows(WithLabels(matrix, {1, 0})),
            FingerprintOfText("t.svm", "1 5000000000:1\n0 0:2\n"));
}

TEST_F(MatrixTest, BadMatricesAreRefused) {
  const auto error = [&](const std::vector<int64_t>& offsets, int32_t index,
                         float value, const std::vector<float>& labels) {
    const Matrix matrix = {offsets.size() - 1, 0, &value, offsets.data(),
                           &index};
    return ErrorOfRows(WithLabels(matrix, labels));
  };
  EXPECT_THAT(error({0, 1, 0}, 0, 1, {1, 0}),
              HasSubstr("offsets must not be negative or decrease"));
  EXPECT_THAT(error({-1, 0}, 0, 1, {1}),
              HasSubstr("offsets must not be negative or decrease"));
  EXPECT_THAT(error({0, 1}, -3, 1, {1}),
              HasSubstr("index -3: an index cannot be negative"));
  EXPECT_THAT(error({0, 1}, 0, INFINITY, {1}),
              HasSubstr("not a finite number"));
  EXPECT_THAT(error({0, 1}, 0, 1, {2}), HasSubstr("the label '2' is not 0/1"));
  EXPECT_THAT(error({0, 1}, 0, 1, {1, 0}),
              HasSubstr("it has 1 row, but 2 labels"));
  const float value = 1;
  EXPECT_THAT(ErrorOfRows(MatrixInput({1, 1, &value}, {})),
              HasSubstr("it has no labels"));
}

}  // namespace
}  // namespace ftrl
