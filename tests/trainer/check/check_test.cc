// Tests `check` on daily logs with known problems.

#include <cmath>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/bytes.h"
#include "tests/support/command_test.h"
#include "tests/support/day_log.h"
#include "trainer/report/summary_json.h"

namespace ftrl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class CheckTest : public CommandTest {
 protected:
  CheckTest() {
    for (int day = 1; day <= 7; ++day)
      WriteFile(absl::StrCat("week/", day, ".csv"), DayLog(day, 2500));
    Ok(absl::StrCat("train week -o m", kDayRoles));
  }

  std::set<std::string> Drifted(const std::string& reference,
                                const std::function<void(DayRow&)>& edit) {
    WriteFile("today.csv", DayLog(8, 2000, [&](DayRow& row) {
                row.erase("click");
                edit(row);
              }));
    const Summary summary =
        Ok("check m today.csv --reference " + reference).summary;
    std::set<std::string> columns;
    for (const ColumnDrift& column : summary.drift->columns) {
      if (column.drifted()) columns.insert(column.column);
    }
    EXPECT_EQ(summary.objections->empty(), columns.empty());
    EXPECT_EQ(summary.drift->columns[0].drifted(), !columns.empty());
    return columns;
  }
};

TEST_F(CheckTest, NamesJustTheColumnsThatBroke) {
  for (const char* reference : {"week", "week/7.csv"}) {
    SCOPED_TRACE(reference);
    EXPECT_THAT(Drifted(reference, [](DayRow&) {}), IsEmpty());
    for (const char* column :
         {"device", "user", "price", "score", "tags", "weekday"})
      EXPECT_THAT(Drifted(reference, [&](DayRow& row) { row[column] = ""; }),
                  ElementsAre(column));
    for (const char* column : {"device", "user", "article", "tags"})
      EXPECT_THAT(
          Drifted(reference,
                  [&](DayRow& row) { absl::AsciiStrToUpper(&row[column]); }),
          ElementsAre(column));
    for (const char* column : {"price", "score"})
      EXPECT_THAT(Drifted(reference, [&](DayRow& row) { row[column] += "e1"; }),
                  ElementsAre(column));
    EXPECT_THAT(
        Drifted(reference,
                [](DayRow& row) { std::swap(row["device"], row["browser"]); }),
        ElementsAre("browser", "device"));
  }
  EXPECT_THAT(Drifted("week", [](DayRow& row) { row["weekday"] = "Mon"; }),
              ElementsAre("weekday"));
}

TEST_F(CheckTest, WarnsOfAReferenceThatIsNoGuide) {
  const auto warnings = [&](const std::string& today) {
    return Ok("check m " + today + " --reference week").warnings;
  };
  WriteFile("today.csv", DayLog(8, 2500));
  EXPECT_EQ(warnings("today.csv"), "");
  EXPECT_THAT(warnings("today.csv today.csv"), HasSubstr("delivered twice"));
  WriteFile("copy.csv", ReadFile("today.csv"));
  EXPECT_THAT(Error("check m today.csv --reference today.csv"),
              HasSubstr("only the files that are being checked"));
  EXPECT_THAT(Error("check m today.csv --reference copy.csv"),
              HasSubstr("no rows other than those that are being checked"));
  EXPECT_EQ(Ok("check m today.csv --reference week copy.csv today.csv")
                .summary.drift->reference_days,
            7);
}

TEST_F(CheckTest, ABreakThatOneReferenceDaySharesIsStillFound) {
  using Edit = std::function<void(std::string&)>;
  const Edit empty = [](std::string& cell) { cell.clear(); };
  const Edit respell = [](std::string& cell) { absl::AsciiStrToUpper(&cell); };
  const Edit rescale = [](std::string& cell) { cell += "e1"; };
  for (const auto& [name, edit] :
       std::vector<std::pair<std::string, Edit>>{{"device", empty},
                                                 {"price", empty},
                                                 {"device", respell},
                                                 {"user", respell},
                                                 {"tags", respell},
                                                 {"price", rescale},
                                                 {"score", rescale}}) {
    SCOPED_TRACE(name);
    const auto breaks = [&column = name, &change = edit](DayRow& row) {
      change(row[column]);
    };
    WriteFile("week/5.csv", DayLog(5, 2500, breaks));
    EXPECT_THAT(Drifted("week", breaks), ElementsAre(name));
    EXPECT_THAT(Drifted("week", [](DayRow&) {}), IsEmpty());
    EXPECT_THAT(
        Ok("check m today.csv --reference week").warnings,
        HasSubstr(name + "' looks broken in the reference, in week/5.csv,"));
  }
}

TEST_F(CheckTest, SeesRescaledValuesOfNamedFeatures) {
  const auto write = [](const char* name, int first, const char* scale) {
    std::string text;
    for (int i = first; i < first + 2000; ++i)
      absl::StrAppend(&text, i % 2, " |a w", MixBits(i) % 50, ":", 1 + i % 7,
                      scale, " |b x", i % 9, "\n");
    WriteFile(name, text);
  };
  write("good.vw", 0, "");
  Ok("train good.vw -o v");
  for (const char* scale : {"", "e2", "e-2"}) {
    write("today.vw", 2000, scale);
    const Summary summary = Ok("check v today.vw --reference good.vw").summary;
    EXPECT_EQ(summary.drift->columns[0].drifted(), *scale != 0) << scale;
    EXPECT_FALSE(summary.drift->columns[1].drifted());
  }
}

TEST_F(CheckTest, ThreadsAndPackingChangeNothing) {
  WriteFile("today.csv", DayLog(8, 9000));
  Ok(absl::StrCat("pack today.csv -o today.pack", kDayRoles));
  const auto result = [&](const std::string& arguments) {
    Summary summary =
        Ok("check m --reference week --report r.html " + arguments).summary;
    summary.seconds = 1;
    return SummaryJson(summary);
  };
  const std::string expected = result("--threads 1 today.csv");
  block_bytes_ = 5000;
  EXPECT_EQ(result("--threads 3 today.csv"), expected);
  EXPECT_EQ(result("--threads 2 today.pack"), expected);
  EXPECT_THAT(ReadFile("r.html"), HasSubstr("The check passed"));
}

TEST_F(CheckTest, AFolderIsDaysWithoutTheOneBeingChecked) {
  EXPECT_EQ(
      Ok("check m week/7.csv --reference week").summary.drift->reference_days,
      6);
  for (const char* part : {"days/d=1/a.csv", "days/d=1/b.csv", "days/d=2/a.csv",
                           "job/part-0.csv", "job/part-1.csv"})
    WriteFile(part, DayLog(1, 50));
  EXPECT_EQ(Ok("check m week/7.csv --reference days job")
                .summary.drift->reference_days,
            3);
  for (int day = 0; day < 65; ++day)
    WriteFile(absl::StrCat("many/", day, ".csv"), DayLog(1, 1));
  EXPECT_THAT(UsageErrorOf("check m week/7.csv --reference many"),
              HasSubstr("limit of 64 days"));
  WriteFile("none.csv", ReadLines("week/1.csv")[0] + "\n");
  EXPECT_THAT(Error("check m week/7.csv --reference none.csv"),
              HasSubstr("--reference has no rows"));
  EXPECT_THAT(Error("check m none.csv --reference week"),
              HasSubstr("no rows to check"));
}

}  // namespace
}  // namespace ftrl
