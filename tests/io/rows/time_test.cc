// Times: the fast paths against Abseil's, and one instant in every spelling.

#include "absl/time/time.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"
#include "io/rows/time_format.h"
#include "tests/support/command_test.h"
#include "trainer/report/summary_tables.h"
#include "trainer/row_scorer.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(TimeFormatTest, AgreesWithAbseil) {
  std::mt19937_64 random(1);
  const TimeFormat stencil = TimeFormat::Named("%d/%m/%Y %H%M%S").value();
  for (int round = 0; round < 5000; ++round) {
    const absl::Time time = absl::FromUnixMicros(
        static_cast<int64_t>(random() % (uint64_t{1} << 56)) -
        (int64_t{1} << 54));
    const absl::TimeZone zone =
        absl::FixedTimeZone(900 * (static_cast<int>(random() % 100) - 48));
    for (const char* pattern :
         {"%Y-%m-%dT%H:%M:%E*S%Ez", "%Y-%m-%d %H:%M:%E9S%z"}) {
      const std::string text = absl::FormatTime(pattern, time, zone);
      ASSERT_EQ(ParseIsoTime(text).value_or(WrittenTime()).micros,
                absl::ToUnixMicros(time))
          << text;
    }
    const std::string text =
        absl::FormatTime("%d/%m/%Y %H%M%S", time, absl::UTCTimeZone());
    ASSERT_EQ(stencil.Parse(text).value_or(WrittenTime()).micros,
              absl::ToUnixSeconds(time) * kMicrosPerSecond)
        << text;
  }
  for (const char* text :
       {"2023-02-29", "2024-13-01", "2024-04-31", "2024-03-14 25:00",
        "2024-03-14 09:60", "2024-03-14T", "2024-03-14 09:30:00x", "14/03/2024",
        "1710408600"})
    EXPECT_FALSE(ParseIsoTime(text)) << text;
}

TEST(TimeFormatTest, RememberingTheMinuteChangesNothing) {
  std::mt19937 random(2);
  LastMinute last;
  for (int round = 0; round < 5000; ++round) {
    std::string text = "2024-03-14T09:30:07.125+01:00";
    text[random() % text.size()] = "0179:-.Zx"[random() % 9];
    text.resize(text.size() - random() % 16);
    const WrittenTime refused = {-1};
    const WrittenTime time = TimeFormat().Parse(text, last).value_or(refused);
    const WrittenTime expected = TimeFormat().Parse(text).value_or(refused);
    ASSERT_TRUE(time.micros == expected.micros && time.kind == expected.kind)
        << text;
  }
}

TEST(ZoneClockTest, AgreesWithAbseilAroundEveryChangeOfTheClocks) {
  for (const char* name :
       {"America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu",
        "Pacific/Apia", "America/Sao_Paulo"}) {
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(name, &zone));
    ZoneClock clock(zone);
    for (int64_t second = 1293840000;
         second < 1293840000 + 400 * kSecondsPerDay; second += 1700) {
      const absl::CivilSecond shown =
          absl::ToCivilSecond(absl::FromUnixSeconds(second), zone);
      const Timestamp timestamp =
          Timestamp::At(second * kMicrosPerSecond, false);
      ASSERT_EQ(clock.PartsOf(timestamp).hour, absl::StrCat(shown.hour()))
          << name << second;
      ASSERT_EQ(clock.PartsOf(timestamp).weekday,
                absl::StrCat(1 + static_cast<int>(absl::GetWeekday(shown))));
      ASSERT_EQ(clock.Text(timestamp, TimePart::kDay),
                absl::FormatCivilTime(absl::CivilDay(shown)));
      ASSERT_EQ(
          clock
              .Place({second * kMicrosPerSecond, WrittenTime::Kind::kWallClock})
              .micros(),
          absl::ToUnixMicros(zone.At(absl::CivilSecond(1970) + second).pre))
          << name << second;
    }
  }
}

class TimeTest : public CommandTest {
 protected:
  // A row for every five hours from the start of March 2024.
  static std::string Log(int from, int to) {
    std::string text = "y,site,t\n";
    for (int r = from; r < to; ++r) {
      const absl::Time time =
          absl::FromUnixSeconds(1709251200) + absl::Hours(5 * r);
      absl::StrAppend(&text, int{r % 3 == 0}, ",s", r % 4, ",",
                      absl::FormatTime(time, absl::UTCTimeZone()), "\n");
    }
    return text;
  }
};

TEST_F(TimeTest, OneInstantGivesTheSameFeatures) {
  const uint64_t expected = Fingerprint("t.csv", "y,t.hour,t.weekday\n1,9,4\n");
  for (const auto& [cell, flags] :
       std::vector<std::pair<std::string, std::string>>{
           {"2024-03-14 09:30:00", ""},
           {"2024-03-14T10:30:00.120+01:00", ""},
           {"2024-03-14 09:30:00 UTC", ""},
           {"1710408600", "--time-format unix"},
           {"1710408600120", "--time-format unix-ms"},
           {"1710408600120000", "--time-format unix-us"},
           {"24031409", "--time-format %y%m%d%H"},
           {"14-Mar-2024/09:30", "--time-format %d-%b-%Y/%H:%M"},
           {"2024-03-14T13:30:00Z", "--time-zone America/New_York"},
           {"14/03/2024-13:30Z",
            "--time-format %d/%m/%Y-%H:%MZ --time-zone America/New_York"},
           {"2024-03-07T14:30:00Z", "--time-zone America/New_York"},
           {"2024-03-14 09:30", "--time-zone Asia/Tokyo"}})
    EXPECT_EQ(Fingerprint("t.csv", "y,t\n1," + cell, "--time t " + flags),
              expected)
        << cell;
  EXPECT_EQ(Fingerprint("t.csv", "y,t\n1,2024-03-14\n0,\n", "--time t"),
            Fingerprint("t.csv", "y,t.weekday\n1,4\n0,\n"));
}

TEST_F(TimeTest, NothingIsGuessed) {
  for (const std::string cell : {"2024031409", "03/04/2024", "14102109"})
    EXPECT_THAT(Refusal("t.csv", "y,t\n1," + cell, "--time t"),
                AllOf(HasSubstr("line 2"), HasSubstr("--time-format")));
  EXPECT_THAT(
      Refusal("t.csv", "y,t\n1,1710408600120", "--time t --time-format unix"),
      HasSubstr("unix-ms"));
  EXPECT_THAT(Refusal("t.csv", Log(0, 2), "--time t --time-zone Mars/Olympus"),
              HasSubstr("--time-zone"));
  EXPECT_THAT(Refusal("t.csv", Log(0, 2), "--since 2024-03-01 --no-infer"),
              HasSubstr("--time"));
}

TEST_F(TimeTest, TimesThatHaveGoneStopTheRun) {
  Fingerprint("t.csv", Log(0, 300), "--time t -o m");
  std::string rows = "y,site,t\n";
  for (int r = 0; r < 300; ++r) rows += "1,s1,\n";
  WriteFile("new.csv", rows);
  EXPECT_THAT(StopOf("predict m new.csv -o p"), HasSubstr("'t.hour' is empty"));
}

TEST_F(TimeTest, AWindowIsAsASplitFileAndIsNotStored) {
  const std::string window = " --since 2024-03-06 --until 2024-03-21T00:00:00Z";
  const uint64_t expected = Fingerprint("part.csv", Log(24, 96), "--time t");
  WriteFile("t.csv", Log(0, 200));
  Ok("pack t.csv --time t -o t.pack");
  for (const std::string file : {"t.csv --time t", "t.pack"}) {
    block_bytes_ = 300;
    const Outcome outcome = Ok(absl::StrCat("train -o m ", file, window));
    EXPECT_EQ(outcome.summary.fingerprint, expected);
    EXPECT_THAT(outcome.notes, HasSubstr("left out 128 rows"));
    EXPECT_EQ(Ok("eval m " + file).summary.rows, 200);
    EXPECT_EQ(Ok("predict m -o p --since 2024-03-21 " + file).summary.rows,
              104);
    EXPECT_THAT(Error("eval m --since 2030-01-01 " + file),
                HasSubstr("no rows to evaluate in the range of --since"));
  }
  const std::string resumable =
      "train t.csv --time t -o m --checkpoint c --checkpoint-rows 50 --resume";
  WriteFile("t.csv", Log(0, 200) + "bad\n");
  Error(resumable + window);
  EXPECT_THAT(Error(resumable), HasSubstr("its run had --since"));
  EXPECT_EQ(Ok(resumable + window + " --max-bad-rows 1").summary.fingerprint,
            expected);
}

TEST_F(TimeTest, TablesShowSlicesInTheirOwnOrder) {
  WriteFile("t.csv",
            "y,t,p,s\n1,2024-03-15 10:00,900,b\n0,2024-03-15 "
            "10:00,900,b\n0,2024-03-14 02:00,3,a\n1,2024-03-09 "
            "23:00,0.3,a\n0,2024-03-09 23:00,-5,b\n1,2024-03-09 23:00,2,b\n");
  Ok("train t.csv --time t --bucket p -o m");
  const auto shown = [&](const std::string& key) {
    std::vector<std::string> values;
    const std::vector<Table> tables =
        Details(Ok("eval m t.csv --report r.html --by " + key).summary);
    values.reserve(tables[0].rows.size());
    for (const auto& row : tables[0].rows) values.push_back(row[0]);
    return values;
  };
  EXPECT_THAT(shown("t.hour"), ElementsAre("2", "10", "23"));
  EXPECT_THAT(ReadFile("r.html"), HasSubstr("Click rate by t.hour"));
  EXPECT_THAT(shown("t.day"),
              ElementsAre("2024-03-09", "2024-03-14", "2024-03-15"));
  EXPECT_THAT(shown("p"), ElementsAre("-2^2", "2^-2", "2", "2^1", "2^9"));
  EXPECT_THAT(shown("s:t.hour"),
              ElementsAre("a : 2", "a : 23", "b : 10", "b : 23"));
  EXPECT_THAT(shown("s"), ElementsAre("b", "a"));
  EXPECT_EQ(Ok("eval m t.csv --by t.hour").summary.slicings[0].slices[0].value,
            "23");
}

TEST_F(TimeTest, ARowScorerGivesWhatPredictDoes) {
  std::string rows;
  for (int r = 0; r < 9; ++r)
    rows +=
        R"({"y":1,"t":1710408600,"base":-0.5,"c":"-","late":{"k":"v"},"v":[0.5,2],"p1":70})"
        "\n";
  WriteFile("t.jsonl", R"({"y":0,"base":0})"
                       "\n" +
                           rows);
  Ok("train t.jsonl -o m --l1 0 --time t --time-format unix --time-zone "
     "Asia/Tokyo --base-margin base --missing - --numeric v --bucket p* "
     "--cross t.hour:late.*");
  Ok("export m -o e");
  Ok("predict m t.jsonl --margin -o p");
  for (const char* model : {"m", "e"}) {
    RowScorer scorer(Scorer::Load(model, 1).value());
    std::vector<Triple> row = {{"t", "1710408600"}, {"c", "-"},
                               {"Late.K", "v"},     {"v", "[0]", 0.5},
                               {"v", "[1]", 2},     {"p1", "", 70}};
    EXPECT_THAT(std::string(scorer.Score(row).status().message()),
                HasSubstr("lacks the base margin"));
    row.push_back({"base", "", -0.5});
    const Margin margin = scorer.Score(row).value();
    EXPECT_NEAR(LogOdds(margin), std::stod(ReadLines("p").back()), 1e-6);
    row[0] = {"t", "", 1710408600};
    // Keys that the scorer has met are forgotten now and then.
    for (int key = 0; key < 20000; ++key) {
      const std::string name = absl::StrCat("key", key);
      ASSERT_TRUE(
          scorer.Score(std::vector<Triple>{{name, "x"}, {"base", "", 0}}).ok());
    }
    EXPECT_EQ(scorer.Score(row).value(), margin);
    row[0] = {"t", "noon"};
    EXPECT_THAT(std::string(scorer.Score(row).status().message()),
                HasSubstr("'noon'"));
  }
}

}  // namespace
}  // namespace ftrl
