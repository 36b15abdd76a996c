// Tests the detection of rows that a model has already learned, and `tune
// --init`.

#include <cmath>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"
#include "tests/support/day_log.h"
#include "trainer/stream/minute_counter.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class OverlapTest : public CommandTest {
 protected:
  OverlapTest() {
    for (int day = 1; day <= 4; ++day)
      WriteFile(absl::StrCat(day, ".csv"), DayLog(day, 1500));
    Ok(absl::StrCat("train 1.csv 3.csv -o m", kDayRoles));
  }

  // Returns the file's header and every `step`th row, starting at row `first`.
  static std::string RowsOf(const std::string& path, size_t first,
                            size_t step) {
    const std::vector<std::string> lines = ReadLines(path);
    std::string text = lines[0] + "\n";
    for (size_t r = 1 + first; r < lines.size(); r += step)
      text += lines[r] + "\n";
    return text;
  }
};

TEST_F(OverlapTest, ADayIsNotLearnedTwiceUnlessThatIsAllowed) {
  Ok(absl::StrCat("pack 3.csv -o 3.pack", kDayRoles));
  WriteFile("half.csv", RowsOf("3.csv", 0, 2));
  for (const std::string line :
       {"train 3.csv", "train 4.csv 3.pack", "train half.csv 4.csv --passes 2",
        "tune 3.csv", "tune 3.csv --auto"}) {
    EXPECT_THAT(Error(line + " --init m -o never"),
                HasSubstr("overlaps what the model has already learned: 100% "
                          "of its rows, from 2023-11-18T00:00Z"));
    Ok(line + " --init m --allow-overlap");
  }
  EXPECT_THAT(ListFiles(), testing::Not(testing::Contains("never")));
}

TEST_F(OverlapTest, LateDaysLateRowsPassesAndPartsAreNone) {
  Ok("train 2.csv --init m --passes 3");
  const auto with_late_rows = [](size_t step) {
    const std::string late = RowsOf("3.csv", 0, step);
    WriteFile("late.csv", ReadFile("4.csv") + late.substr(late.find('\n') + 1));
  };
  with_late_rows(20);
  Ok("train late.csv --init m");
  with_late_rows(18);
  EXPECT_THAT(Error("train late.csv --init m"), HasSubstr("5% of its rows"));

  WriteFile("even.csv", RowsOf("4.csv", 0, 2));
  WriteFile("odd.csv", RowsOf("4.csv", 1, 2));
  Ok("train even.csv odd.csv --init m");
  // A small sample of a day does not count as having learned that day.
  WriteFile("full.csv", DayLog(3, 9000));
  Ok("train full.csv --init m");
  Ok("train 1.csv --ignore at -o untimed");
  Ok("train 1.csv --init untimed");
}

TEST_F(OverlapTest, TheRecordDoesNotDependOnTheSplitOrOnTuning) {
  Ok(absl::StrCat("train 1.csv -o first", kDayRoles));
  Ok("train 3.csv --init first -o second");
  Ok(absl::StrCat("tune 1.csv 3.csv --alpha 0.1 --l1 1 --bits 16 -o tuned",
                  kDayRoles));
  const auto record = [&](const std::string& model) {
    return Ok("inspect " + model)
        .summary.inspection->model.minutes()
        .SerializeAsString();
  };
  ASSERT_NE(record("m"), record("first"));
  EXPECT_EQ(record("second"), record("m"));
  EXPECT_EQ(record("tuned"), record("m"));
}

TEST_F(OverlapTest, AGateDoesNotPassOnLearnedRowsOfEitherModel) {
  Ok("train 2.csv --ignore at --bucket price -o untimed");
  for (const std::string style : {"", " --text"}) {
    Ok("export m -o e" + style);
    EXPECT_THAT(Ok("eval e 3.csv").warnings,
                HasSubstr("overlaps what the model"));
    const std::string gate = " --calibration-range 0,9";
    EXPECT_THAT(*Ok("eval e 3.csv" + gate).summary.objections,
                testing::ElementsAre(HasSubstr("overlaps")));
    EXPECT_THAT(
        *Ok("eval untimed 3.csv --baseline e" + gate).summary.objections,
        testing::ElementsAre(HasSubstr("what the baseline")));
    EXPECT_THAT(*Ok("eval e 3.csv --allow-overlap" + gate).summary.objections,
                testing::IsEmpty());
    EXPECT_THAT(*Ok("eval e 4.csv" + gate).summary.objections,
                testing::IsEmpty());
  }
}

TEST_F(OverlapTest, WaysAroundTheGuardDrawWarnings) {
  for (const char* line : {"train 3.csv --init m", "eval m 3.csv"})
    EXPECT_THAT(Ok(absl::StrCat(line, " --ignore at")).warnings,
                HasSubstr("no check for rows"));

  EXPECT_THAT(Ok("train 4.csv --init m --validation 3.csv --passes 2").warnings,
              HasSubstr("--validation 3.csv overlaps"));
  EXPECT_THAT(Ok("train 4.csv --init m --validation 2.csv --passes 2").warnings,
              testing::Not(HasSubstr("overlaps")));
}

TEST_F(OverlapTest, TuningGoesOnFromAModelAsTrainDoes) {
  Ok("train 2.csv --init m --half-life 9000 --factors 8 --factor-bits 9 "
     "--sample-negatives 0.7 --passes 2 -o rich");
  const char* const changed =
      "rich --half-life 0 --alpha 0.05,0.2 --bits 17 --passes 1 "
      "--sample-negatives 1";
  for (const std::string flags :
       {"m", "rich", changed, "m --auto", "rich --auto"}) {
    SCOPED_TRACE(flags);
    const Summary summary =
        Ok("tune 4.csv -o tuned --write-config c --init " + flags).summary;
    Ok("train 4.csv --config c -o trained");
    EXPECT_TRUE(ReadFile("tuned") == ReadFile("trained"));
    EXPECT_EQ(Ok("inspect tuned").summary.inspection->model.rows_learned(),
              flags[0] == 'm'     ? 4500
              : flags.size() > 20 ? 7500
                                  : 9000);
    if (flags == "m") {
      EXPECT_TRUE(TriesHalfLives(*summary.tuning));
    }
  }
}

TEST_F(OverlapTest, AReportLeadsWithWhatToActOn) {
  WriteFile("worse.csv", DayLog(2, 3000, [](DayRow& row) {
              if (row["device"] == "d2") row["click"] = "0";
            }));
  const uint64_t fingerprint = Trained("worse.csv --init m -o new");
  const Summary summary =
      Ok("eval new 4.csv --baseline m --calibration-range 2,3 --by "
         "device --report r.html")
          .summary;
  const std::string page = ReadFile("r.html");
  EXPECT_LT(page.find("FAILED"), page.find("<main>"));
  EXPECT_THAT(
      page, HasSubstr(absl::StrCat(absl::Hex(fingerprint, absl::kZeroPad16))));
  EXPECT_THAT(page, HasSubstr("time, UTC"));
  EXPECT_LT(page.find(">d2</td>"), page.find(">d0</td>"));
  const Slicing alone = Ok("eval m 4.csv --by device").summary.slicings[0];
  for (size_t k = 0; k < alone.slices.size(); ++k)
    EXPECT_EQ(summary.slicings[0].slices[k].baseline->log_loss,
              alone.slices[k].quality.log_loss);
  Ok("eval new 3.csv --report r.html");
  EXPECT_LT(ReadFile("r.html").find("overlaps"),
            ReadFile("r.html").find("<main>"));
}

TEST_F(OverlapTest, RowsLaterThanAllThatWasLearnedAreNoOverlap) {
  // Each batch spans ten seconds, and shares its first second with the previous
  // batch.
  const auto write = [](int batch) {
    std::string text = "y,at\n";
    for (int row = 0; row < 40; ++row)
      absl::StrAppend(&text, row % 2, ",",
                      1700000040 + 10 * batch + (row + 2) / 4, "\n");
    WriteFile("batch.csv", text);
  };
  write(0);
  Ok("train batch.csv --time at --time-format unix -o live");
  for (int batch = 1; batch < 14; ++batch) {
    write(batch);
    Ok("train batch.csv --init live -o next");
    std::filesystem::rename("next", "live");
    EXPECT_THAT(Error("train batch.csv --init live"), HasSubstr("overlaps"))
        << batch;
  }
  // Dates alone cannot tell a new row of the last day from a repeated one.
  Fingerprint("d.csv", "y,at\n1,2024-03-14\n0,2024-03-14\n",
              "--time at -o dated");
  EXPECT_THAT(
      Refusal("e.csv", ReadFile("d.csv") + "1,2024-03-15\n", "--init dated"),
      HasSubstr("overlaps"));
}

TEST_F(OverlapTest, ValidationRowsAreNeverLearnedOnes) {
  WriteFile("1.csv.gz", Gzip(ReadFile("1.csv")));
  for (const char* held_out : {"1.csv", "./1.csv", "1.csv.gz"})
    EXPECT_THAT(UsageErrorOf(absl::StrCat("train 1.csv 2.csv --validation ",
                                          held_out, kDayRoles)),
                HasSubstr("needs rows that are not used for training"));
  WriteFile("both.csv",
            ReadFile("1.csv") +
                RowsOf("2.csv", 0, 1).substr(ReadLines("2.csv")[0].size() + 1));
  const auto loss = [&](const std::string& arguments) {
    return Ok("train " + arguments + kDayRoles)
        .summary.validation->passes[0]
        .log_loss;
  };
  EXPECT_EQ(loss("both.csv --validation both.csv --until 2023-11-17"),
            loss("1.csv --validation 2.csv"));
  EXPECT_EQ(loss("3.csv --validation both.csv --since 2023-11-17"),
            loss("3.csv --validation 2.csv"));
  EXPECT_THAT(
      Error(absl::StrCat("train 1.csv --validation 1.csv --until 2024-01-01",
                         kDayRoles)),
      HasSubstr("no rows to evaluate from --until on"));
}

TEST(MinuteCounterTest, TheLimitIsOnOneRunAndAModelForgetsItsOldestMinutes) {
  const std::vector<InputPath> inputs = {{"a", 1}, {"b", 1}};
  const auto add = [](MinuteCounter& tally, uint32_t file, int first,
                      int count) {
    Batch batch;
    batch.part.place.file = file;
    for (int64_t minute = first; minute < first + count; ++minute) {
      batch.rows.SetTime(ZoneClock(absl::UTCTimeZone())
                             .Place({minute * 60 * kMicrosPerSecond,
                                     WrittenTime::Kind::kInstant}));
      batch.rows.rows.Add({});
    }
    return tally.Add(batch, {0, batch.rows.rows.size()}).ok();
  };
  MinuteCounter first({}, "the model", inputs, {}, 10);
  EXPECT_TRUE(add(first, 0, 0, 8));
  EXPECT_TRUE(add(first, 1, 2, 8));
  MinuteCounter next(first.Total(), "the model", inputs, {}, 10);
  EXPECT_FALSE(add(first, 1, 10, 1));
  EXPECT_TRUE(add(next, 0, 20, 3));
  const std::vector<MinuteRows> kept = DecodeMinutes(next.Total());
  EXPECT_EQ(kept.size(), 10);
  EXPECT_EQ(kept[0].minute, 3);
}

}  // namespace
}  // namespace ftrl
