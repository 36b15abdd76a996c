// Tests what happens to later rows that no longer fit a model.

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"
#include "tests/support/site_log.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::Contains;

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class LaterRowsTest : public CommandTest {
 protected:
  LaterRowsTest() {
    WriteFile("past/1.csv", Day(1, nullptr, 9000));
    WriteFile("past/2.csv", Day(2, nullptr, 9000));
    WriteFile("past/3.csv", Day(3, nullptr, 9000));
    Ok("train past --bits 20 -o m");
    Ok("export m -o m.export");
  }

  // Each day has its own ads, date and users. `coupon` is mostly empty.
  static std::string Day(int day, const VisitEdit& edit, int rows = 3000) {
    return CsvOf(SiteLog(rows, day, [&](Visit& visit) {
      visit.cells["ad"] = absl::StrCat("ad", day, "-", visit.Draw(20));
      visit.cells["user"] = absl::StrCat("u", day, "-", visit.Draw(5000, 1));
      visit.cells["date"] = absl::StrCat(20240300 + day);
      visit.cells["month"] = day < 4 ? "March" : "April";
      visit.cells["campaign"] = absl::StrCat("c", visit.Draw(8, 2));
      visit.cells["creative"] =
          absl::StrCat(visit.cells["campaign"], "-", visit.Draw(6, 3));
      visit.cells["coupon"] = visit.Draw(10, 4) == 0 ? "yes" : "";
      if (edit) edit(visit);
    }));
  }

  static inline const std::vector<std::string> kCommands = {
      "predict m day.csv -o out", "predict m.export day.csv -o out",
      "eval m day.csv", "train day.csv --init m -o out"};

  void ExpectStop(const std::string& text, const std::string& cause) {
    WriteFile("day.csv", text);
    for (const std::string& command : kCommands) {
      EXPECT_THAT(StopOf(command),
                  AllOf(HasSubstr(cause), HasSubstr("--allow-drift")));
      EXPECT_THAT(ListFiles(), Not(Contains("out")));
    }
    EXPECT_THAT(*Ok("check m.export day.csv").summary.objections,
                Contains(HasSubstr(cause)));
    for (const std::string& command : kCommands)
      EXPECT_EQ(Ok(command + " --allow-drift --force").warnings, "");
  }
  void ExpectSilence(const std::string& text) {
    WriteFile("day.csv", text);
    for (const std::string& command : kCommands)
      EXPECT_EQ(Ok(command + " --force").warnings, "") << command;
    EXPECT_THAT(*Ok("check m day.csv").summary.objections, IsEmpty());
  }
};

TEST_F(LaterRowsTest, AColumnInOtherLetterCaseStops) {
  ExpectStop(
      Day(4, [](Visit& visit) { absl::AsciiStrToUpper(&visit.cells["site"]); }),
      "the column 'site' holds values that the model does not know");
}

TEST_F(LaterRowsTest, OneWordInPlaceOfNumbersStopsButOneNewNumberDoesNot) {
  // The smaller numbers are read as values, and the larger in buckets.
  for (const double scale : {0.0013, 0.37}) {
    WriteFile("priced.csv",
              Day(
                  1,
                  [&](Visit& visit) {
                    visit.cells["cost"] = absl::StrCat(
                        scale * static_cast<double>(1 + visit.Draw(900, 5)));
                  },
                  9000));
    Ok("train priced.csv --bits 20 -o m");
    Ok("export m -o m.export");
    const auto with_cost = [](const char* text) {
      return Day(1, [=](Visit& visit) { visit.cells["cost"] = text; });
    };
    std::filesystem::remove("out");
    ExpectStop(with_cost("cheap"), "the column 'cost' holds text");
    ExpectSilence(with_cost("123456.5"));
  }
}

TEST_F(LaterRowsTest, SwappedColumnsStop) {
  ExpectStop(Day(4,
                 [](Visit& visit) {
                   std::swap(visit.cells["site"], visit.cells["device"]);
                 }),
             "the column 'device'");
}

TEST_F(LaterRowsTest, AColumnThatIsEmptyFromTheMiddleOnStops) {
  block_bytes_ = 20000;
  ExpectStop(Day(
                 4,
                 [](Visit& visit) {
                   if (visit.row >= 10000) visit.cells["user"] = "";
                 },
                 20000),
             "the column 'user' is empty from about row");
}

TEST_F(LaterRowsTest, ADayWithNoClicksIsNotSaved) {
  WriteFile("day.csv", Day(4, [](Visit& visit) { visit.click = false; }));

  EXPECT_THAT(StopOf("train day.csv --init m -o next"),
              HasSubstr("the positive rate is 0%"));
  EXPECT_THAT(ListFiles(),
              AllOf(Contains("next.rejected"), Not(Contains("next"))));
  EXPECT_THAT(StopOf("eval m day.csv"), HasSubstr("the positive rate"));
  Ok("predict m day.csv -o out");
}

TEST_F(LaterRowsTest, OrdinaryChangesFit) {
  ExpectSilence(Day(4, nullptr));
  ExpectSilence(Day(4, [](Visit& visit) { visit.cells["coupon"] = ""; }, 20));
  ExpectSilence(Day(4, [](Visit& visit) { visit.cells["coupon"] = ""; }));
  ExpectSilence(Day(4, [](Visit& visit) {
    visit.cells["date"] = absl::StrCat(20240310 + visit.row / 300);
  }));
  ExpectSilence(Day(4, [](Visit& visit) {
    visit.cells["campaign"] = "new";
    visit.cells["creative"] = absl::StrCat("new-", visit.Draw(6));
  }));
}

TEST_F(LaterRowsTest, AnIgnoredColumnNeedNotFit) {
  WriteFile("day.csv", Day(4, [](Visit& visit) { visit.cells["site"] = ""; }));
  EXPECT_EQ(Ok("eval m day.csv --ignore site").warnings, "");
}

TEST_F(LaterRowsTest, AnAcceptedChangeBecomesUsual) {
  const VisitEdit empty = [](Visit& visit) { visit.cells["user"] = ""; };
  WriteFile("4.csv", Day(4, empty));
  WriteFile("5.csv", Day(5, empty));
  Ok("train 4.csv --init m -o next --allow-drift");
  EXPECT_EQ(Ok("train 5.csv --init next").warnings, "");
}

TEST_F(LaterRowsTest, APipeOnlyWarns) {
  const Outcome outcome =
      TryWithPipe("predict m pipe -o out",
                  Day(4, [](Visit& visit) { visit.cells["site"] = ""; }));
  EXPECT_TRUE(outcome.status.ok());
  EXPECT_THAT(outcome.warnings, HasSubstr("the column 'site' is empty"));
}

TEST_F(LaterRowsTest, AKeyThatNearlyMatchesALearnedOneIsAnError) {
  std::string text;
  for (const Visit& visit : SiteLog(500))
    absl::StrAppendFormat(&text,
                          R"({"y":%d,"site":%d,"device":%d})"
                          "\n",
                          visit.click, visit.site, visit.device);
  Fingerprint("t.jsonl", text, "-o json");
  for (const char* row : {R"({"site_id":3,"device":1})",
                          R"({"features":{"site":3,"device":1}})"}) {
    WriteFile("row.jsonl", row);
    EXPECT_THAT(StopOf("predict json row.jsonl -o out"), HasSubstr("'site'"));
  }
  WriteFile("row.jsonl", R"({"site":3,"site_id":3,"colour":"red"})");
  Ok("predict json row.jsonl -o out");
}

}  // namespace
}  // namespace ftrl
