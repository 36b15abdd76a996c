// A file as people really save it gives the model of the clean file, or an
// error that names the cause.

#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/rows/time_format.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::HasSubstr;
using SpellingTest = CommandTest;

TEST_F(SpellingTest, TheHeaderIsFoundUnderAnyTitle) {
  const std::string rows = "Click,site,os\n1,a,x\n0,b,y\n0,a,y\n";
  const uint64_t clean = Fingerprint("clean.csv", rows, "--l1 0 -o m");
  Ok("predict m clean.csv -o expected");
  for (const std::string title :
       {"Campaign report\n", "\"Two\nlines\"\n", "Report,,\n,,\nSite,,\n\n",
        "# exported: 2024-03-14\n# columns: click, site, os\n",
        "Account,123\nOS,all\n\n", "\"Clicks by site, and by OS\"\r\n"}) {
    for (const char* name : {"t.csv", "t.txt"}) {
      SCOPED_TRACE(title + name);
      EXPECT_EQ(Fingerprint(name, title + rows, "--l1 0"), clean);
      WriteFile(name, title + "os;site;n\nx;a;1\ny;b;2\ny;a;3\n");
      Ok(absl::StrCat("predict m -o p ", name));
      EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
    }
  }
  EXPECT_THAT(Refusal("t.csv", "Report\n\n" + rows + "2,a,x\n"),
              HasSubstr("line 7"));
}

TEST_F(SpellingTest, ATableMayLieInACodeBlock) {
  const std::string rows = "y,site\n1,a\n0,`b`\n";
  const uint64_t clean = Fingerprint("t.csv", rows);
  for (const uint32_t bytes : {1, 1000}) {
    block_bytes_ = bytes;
    EXPECT_EQ(Fingerprint("t.csv", "```csv\n" + rows + "```"), clean);
    EXPECT_EQ(Fingerprint("t.txt", "~~~\n" + rows + "~~~\r\n\n"), clean);
    EXPECT_THAT(Refusal("t.csv", "```\n" + rows + "```\n1,c\n"),
                HasSubstr("line 5"));
  }
  EXPECT_THAT(Refusal("t.csv", rows + "```\n"), HasSubstr("line 4"));
}

TEST_F(SpellingTest, ARowIsNeverTakenForTheHeader) {
  EXPECT_THAT(Refusal("t.csv", "user,event,n\nu,click,1\nv,1,0\nw,0,1\n"),
              HasSubstr("The first line has user, event, n"));
  EXPECT_EQ(Fingerprint("t.csv", "#id,y,a\n1,1,y\n2,0,click\n", "--ignore #id"),
            Fingerprint("t.csv", "y,a\n1,y\n0,click\n"));
}

TEST(CommonTimeTest, EachClearSpellingGivesTheSameInstant) {
  const auto micros = [](absl::string_view text) -> std::optional<int64_t> {
    const std::optional<WrittenTime> time = TimeFormat().Parse(text);
    return time ? std::optional(time->micros) : std::nullopt;
  };
  for (const char* text :
       {"2024-03-14 9:30", "2024-3-14T9:30:00Z", "2024/03/14 09:30:00",
        "14.03.2024 09:30", "14/03/2024 09:30", "3/14/2024 9:30 AM",
        "14 Mar 2024 09:30", "14-MAR-2024 09:30", "Mar 14, 2024, 9:30 am",
        "March 14 2024 10:30 +01:00", "Thu, 14 Mar 2024 09:30:00 GMT",
        "14/Mar/2024:10:30:00 +0100", "1710408600", "1710408600.0",
        "1710408600000", "1710408600000000"})
    EXPECT_EQ(micros(text), 1710408600 * kMicrosPerSecond) << text;
  EXPECT_EQ(micros("3/14/2024 12:05 AM"), micros("2024-03-14 00:05"));
  EXPECT_EQ(micros("3/14/2024 12:05 PM"), micros("2024-03-14 12:05"));
  EXPECT_EQ(micros("03.04.2024"), micros("2024-04-03"));
  EXPECT_EQ(micros("4/4/2024"), micros("2024-04-04"));
  for (const char* text :
       {"03/04/2024", "14/03/24", "31.02.2024", "2024031409", "2403140930",
        "14102100", "20240314", "12", "2024-03", "2024-.3-14", "14 Mar",
        "3/14/2024 13:00 PM", "2024-03-14 9", "14.03.2024 09:00-10:00",
        "2024-03-14 09:30 CET", "Mar Apr 2024", "Total"})
    EXPECT_EQ(micros(text), std::nullopt) << text;
}

TEST_F(SpellingTest, TheFirstRowsShowTheOrderOfDayAndMonth) {
  const std::string flags = "--time t --l1 0";
  const uint64_t clean =
      Fingerprint("t.csv", "y,t\n1,2024-03-04\n0,2024-03-14\n", flags);
  EXPECT_EQ(Fingerprint("t.csv", "y,t\n1,04/03/2024\n0,14/03/2024\n", flags),
            clean);
  EXPECT_EQ(Fingerprint("t.csv", "y,t\n1,3/4/2024\n0,3/14/2024\n", flags),
            clean);
  EXPECT_EQ(Fingerprint("t.jsonl",
                        R"({"y": 1, "t": "04/03/2024"})"
                        "\n"
                        R"({"y": 0, "t": "14\/03\/2024"})",
                        flags),
            clean);
  for (const char* rows :
       {"1,03/04/2024\n", "1,03/04/2024\n0,14/03/2024\n0,03/14/2024\n"})
    EXPECT_THAT(Refusal("t.csv", absl::StrCat("y,t\n", rows), flags),
                HasSubstr("--time-format"));
}

TEST_F(SpellingTest, NumbersMayBeWrittenAsAmounts) {
  const std::string flags = "--numeric x --bucket z --l1 0";
  const auto table = [](char delimiter,
                        const std::vector<std::string>& numbers) {
    std::string text = "y@x@z\n";
    for (const std::string& number : numbers)
      absl::StrAppend(&text, "1", "@\"", number, "\"@\"", number, "\"\n");
    return absl::StrReplaceAll(text, {{"@", std::string(1, delimiter)}});
  };
  const uint64_t clean = Fingerprint(
      "t.csv", table(',', {"1204", "1417.26", "-12.5"}), flags + " -o m");
  Ok("predict m t.csv -o expected");
  for (const char delimiter : {',', ';', '\t'}) {
    for (const std::vector<std::string>& numbers :
         std::vector<std::vector<std::string>>{
             {"1,204", "1,417.26", "\u221212.5"},
             {"$1204", "$1,417.26", "-$12.50"},
             {"1'204", "1'417.26", "(12.5)"},
             {"1204", "1.417,26", "-12,5"},
             {"1\u00A0204 \u20AC", "1 417,26 \u20AC", "12,5-"}}) {
      SCOPED_TRACE(table(delimiter, numbers));
      EXPECT_EQ(Fingerprint("t.csv", table(delimiter, numbers), flags), clean);
      Ok("predict m t.csv -o p");
      EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
    }
  }
}

TEST_F(SpellingTest, EachFileHasItsOwnDecimalMark) {
  WriteFile("de.csv", "y;x\n1;1,204\n0;0,5\n");
  WriteFile("us.csv", "y;x\n1;1,204\n0;0.5\n");
  EXPECT_EQ(Trained("de.csv us.csv --numeric x"),
            Fingerprint("t.csv", "y,x\n1,1.204\n0,0.5\n1,1204\n0,0.5\n",
                        "--numeric x"));
}

TEST_F(SpellingTest, ANumberWithTwoReadingsIsRefused) {
  std::string late_comma = "y;x\n";
  for (int r = 0; r < 2000; ++r) late_comma += "1;1.204\n";
  for (const std::string& text : std::vector<std::string>{
           "y;x\n1;1,204\n", "y;x\n1;12,5\n0;12.5\n", "y;x\n1;1.204\n0;1,5\n",
           late_comma + "0;12,5\n"})
    EXPECT_THAT(Refusal("t.csv", text, "--numeric x"), HasSubstr("--decimal"));
  for (const char* cell : {"12%", "$", "--5", "(-5)", "1 2", "5 kg"})
    EXPECT_THAT(
        Refusal("t.csv", absl::StrCat("y;x\n1;", cell, "\n"), "--numeric x"),
        HasSubstr(cell));
}

TEST_F(SpellingTest, CountsShowTheirThousands) {
  const std::string flags = "--clicks c --impressions i";
  const uint64_t clean =
      Fingerprint("t.csv", "k,c,i\na,7,12000\nb,3,1204\n", flags);
  EXPECT_EQ(
      Fingerprint("t.csv", "k,c,i\na,7,\"12,000\"\nb,3,\"1,204\"\n", flags),
      clean);
}

TEST_F(SpellingTest, ColumnsWithColonsInTheirNamesCanBeCrossed) {
  std::string rows = "y,user_id:token,item_id:token\n";
  std::mt19937 random(1);
  for (int r = 0; r < 2000; ++r) {
    const uint32_t user = random() % 4;
    const uint32_t item = random() % 4;
    absl::StrAppend(&rows, (user + item) % 2, ",u", user, ",i", item, "\n");
  }
  const uint64_t crossed =
      Fingerprint("t.csv", rows, "--cross User_ID:token:item_id:token");
  EXPECT_EQ(Trained("t.csv --cross user*:item*"), crossed);
  EXPECT_THAT(Ok("tune t.csv --auto --factors 0").summary.chosen_flags,
              testing::Contains(testing::AllOf(HasSubstr("--cross="),
                                               HasSubstr("item_id:token"))));
}

TEST_F(SpellingTest, OtherFormatsAreNamed) {
  using std::string_literals::operator""s;
  for (const auto& [bytes, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {"\x20\0\0\0\0\0\0\0\x50\x9a\x11\x3c\n\x1e\n"s, "TFRecord"},
           {"ORC\x11\0\0\n\x06"s, "ORC"},
           {"Obj\x01\x04\x14\x61vro", "Avro"},
           {"\xD0\xCF\x11\xE0\xA1\xB1", "Excel"},
           {"ARROW1\0\0"s, "Arrow"},
           {"[{\"y\":1},\n{\"y\":0}]\n", "one line"},
           {"y,a\n3,p\n", "a rating"}})
    EXPECT_THAT(Refusal("rows", bytes), HasSubstr(cause));
}

}  // namespace
}  // namespace ftrl
