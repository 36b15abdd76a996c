// Tests the roles that a new model infers.

#include <functional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/files/model_file.h"
#include "tests/support/command_test.h"
#include "tests/support/site_log.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class InferredRolesTest : public CommandTest {
 protected:
  using Cell = std::function<std::string(const Visit&)>;

  static std::string LogWith(const Cell& cell, char delimiter = ',',
                             int rows = 3000) {
    return CsvOf(
        SiteLog(rows, 0, [&](Visit& visit) { visit.cells["x"] = cell(visit); }),
        delimiter);
  }
  // Returns the flag that `train` chooses for the column `x`, or "".
  std::string RoleOf(const Cell& cell, char delimiter = ',') {
    WriteFile("t.csv", LogWith(cell, delimiter));
    for (const std::string& flag : Ok("train t.csv").summary.chosen_flags) {
      if (flag.ends_with("=x")) return flag.substr(0, flag.size() - 2);
    }
    return "";
  }
  static std::string Price(const Visit& visit) {
    return absl::StrFormat("%.2f",
                           5 + static_cast<double>(visit.Draw(200000)) / 100);
  }
  static std::vector<std::string> Tags(const Visit& visit) {
    std::vector<std::string> tags;
    for (uint64_t k = 0; k <= visit.Draw(3); ++k)
      tags.push_back(absl::StrCat("tag", visit.Draw(20, k + 1)));
    return tags;
  }
  static std::string Printed(const Visit& visit) {
    return absl::StrCat("['", absl::StrJoin(Tags(visit), "', '"), "']");
  }
};

TEST_F(InferredRolesTest, ThePrintedFlagsGiveTheSameBytes) {
  WriteFile("t.csv", CsvOf(SiteLog(3000, 0, [](Visit& visit) {
              visit.cells["price"] = visit.row == 7 ? "unknown" : Price(visit);
              visit.cells["tags"] = absl::StrJoin(Tags(visit), "|");
              visit.cells["at"] = absl::StrCat(1700000000 + 60 * visit.row);
            })));
  const Outcome outcome = Ok("train t.csv -o inferred");
  EXPECT_THAT(outcome.notes,
              AllOf(HasSubstr("--bucket=price"), HasSubstr("--multi=tags"),
                    HasSubstr("--time=at"), HasSubstr("--alpha=")));
  EXPECT_EQ(outcome.warnings, "");
  Ok("train t.csv -o typed " +
     absl::StrJoin(outcome.summary.chosen_flags, " "));
  EXPECT_EQ(ReadFile("typed"), ReadFile("inferred"));
  EXPECT_THAT(Ok("train t.csv --no-infer").summary.chosen_flags,
              Not(Contains(HasSubstr("price"))));
  EXPECT_THAT(Ok("train t.csv --category price").summary.chosen_flags,
              Not(Contains(HasSubstr("price"))));
  // An inferred time turns on no overlap check, and --init decides nothing.
  EXPECT_THAT(Ok("train t.csv --init inferred").summary.chosen_flags,
              testing::IsEmpty());
}

TEST_F(InferredRolesTest, EveryFormOfTheRowsGivesOneModel) {
  std::string json;
  const Visits visits = SiteLog(20000, 0, [&](Visit& visit) {
    visit.cells["price"] = Price(visit);
    visit.cells["tags"] = absl::StrJoin(Tags(visit), ",");
    absl::StrAppend(&json, R"({"tags":[")",
                    absl::StrJoin(Tags(visit), R"(",")"), R"("],"price":)",
                    Price(visit), R"(,"site":")", visit.cells["site"],
                    R"(","device":")", visit.cells["device"], R"(","click":)",
                    int{visit.click}, "}\n");
  });
  const uint64_t expected = Fingerprint("t.csv", CsvOf(visits), "-o file");
  EXPECT_EQ(Fingerprint("t.jsonl", json), expected);
  EXPECT_EQ(Fingerprint("t.csv.zst", Zstd(CsvOf(visits)), "--threads 1"),
            expected);
  WriteFile("parts/1.csv", CsvOf({visits.begin(), visits.begin() + 100}));
  WriteFile("parts/2.csv", CsvOf({visits.begin() + 100, visits.end()}));
  EXPECT_EQ(Trained("parts"), expected);
  Ok("pack t.csv -o t.pack");
  EXPECT_EQ(Trained("t.pack"), expected);
  EXPECT_EQ(TryWithPipe("train pipe --format csv -o piped", CsvOf(visits))
                .summary.fingerprint,
            expected);
}

TEST_F(InferredRolesTest, APipeThatIsNotWaitedForGivesTheSameBytes) {
  const std::string text = CsvOf(SiteLog(20000));
  Fingerprint("t.csv", text, absl::StrCat("-o file", kFixedDefaults));
  ASSERT_TRUE(
      TryWithPipe(absl::StrCat("train pipe -o piped", kFixedDefaults), text)
          .status.ok());
  EXPECT_EQ(ReadFile("piped"), ReadFile("file"));
}

TEST_F(InferredRolesTest, APipeWithPredictionsInfersNoRoles) {
  const Outcome outcome =
      TryWithPipe("train pipe --predictions p", LogWith(Price));
  EXPECT_THAT(
      outcome.summary.chosen_flags,
      testing::ElementsAre("--alpha=1", "--beta=0.1", "--l1=1", "--l2=1"));
}

TEST_F(InferredRolesTest, FractionsWithManyValuesAreNumbers) {
  EXPECT_EQ(RoleOf(Price), "--bucket");
  EXPECT_EQ(RoleOf([](const Visit& visit) { return "$" + Price(visit); }),
            "--bucket");
  EXPECT_EQ(RoleOf(
                [](const Visit& visit) {
                  return absl::StrReplaceAll(Price(visit), {{".", ","}});
                },
                ';'),
            "--bucket");
  EXPECT_EQ(
      RoleOf([](const Visit& visit) {
        return absl::StrCat(static_cast<double>(visit.Draw(4000)) / 1000 - 2);
      }),
      "--numeric");
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrCat(12 + visit.Draw(6), ".", visit.Draw(7, 1));
            }),
            "");
  EXPECT_EQ(
      RoleOf([](const Visit& visit) { return absl::StrCat(visit.Draw(5000)); }),
      "");
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrCat(visit.Draw(5000), ".0");
            }),
            "");
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrCat("10.0.", visit.Draw(200), ".",
                                  visit.Draw(200, 1));
            }),
            "");
}

TEST_F(InferredRolesTest,
       OtherTextAmongNumbersIsACategoryUnlessTheRoleIsStated) {
  WriteFile("t.csv", LogWith(
                         [](const Visit& visit) {
                           return visit.row == 17000 ? "unknown" : Price(visit);
                         },
                         ',', 17001));
  EXPECT_EQ(Ok("train t.csv").summary.rows, 17001);
  EXPECT_EQ(Ok("tune t.csv --auto --factors 0").summary.rows, 17001);
  EXPECT_THAT(Error("train t.csv --bucket x"), HasSubstr("line 17002"));
}

TEST_F(InferredRolesTest, OnlyTimesThatRiseAreTheTime) {
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrFormat("2024-03-%02d 9:30", 1 + visit.row / 200);
            }),
            "--time");
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrCat(1700000000000 +
                                  1000 * (visit.row + visit.Draw(30)));
            }),
            "--time");
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return visit.row == 5 ? "never"
                                    : absl::StrCat(1700000000 + visit.row);
            }),
            "--time");
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrFormat("2024-03-%02d", 1 + visit.Draw(28));
            }),
            "");
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrCat(1700000000 + visit.Draw(99999));
            }),
            "");
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrCat(20130101 + visit.row / 200);
            }),
            "");
  EXPECT_EQ(RoleOf([](const Visit& visit) { return absl::StrCat(visit.row); }),
            "");
}

TEST_F(InferredRolesTest, EverySpellingOfTheTimeGivesOneModel) {
  // The first date that shows the order comes long after the first 8 KiB.
  const auto log = [](const std::string& pattern, int rows = 3000) {
    return LogWith(
        [&](const Visit& visit) {
          const int minutes = 10 * visit.row;
          if (pattern == "serial")
            return absl::StrFormat("%.10g", 45352 + minutes / 1440.0);
          return absl::FormatTime(
              pattern, absl::FromUnixSeconds(1709251200 + 60 * minutes),
              absl::UTCTimeZone());
        },
        ',', rows);
  };
  WriteFile("iso.csv", log("%F %T"));
  const uint64_t expected = Trained("iso.csv -o iso");
  for (const char* pattern :
       {"%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "serial"}) {
    EXPECT_EQ(Fingerprint("t.csv", log(pattern)), expected) << pattern;
    Ok("train t.csv -o own");
    EXPECT_EQ(PredictionsFor("own", "t.csv"), PredictionsFor("iso", "iso.csv"));
  }
  EXPECT_EQ(PredictionsFor("iso", "t.csv"), PredictionsFor("iso", "iso.csv"));

  WriteFile("unclear.csv", log("%d/%m/%Y %H:%M", 1000));
  EXPECT_THAT(Ok("train unclear.csv").notes,
              HasSubstr("'x' is read as a category"));
  EXPECT_EQ(Trained("unclear.csv --time-format day-first"),
            Fingerprint("t.csv", log("%F %T", 1000)));
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrCat(45000 + visit.row / 20);
            }),
            "");
}

TEST_F(InferredRolesTest, AModelOfOneDayIsCalibratedOnTheNext) {
  const auto write = [](int day, const std::string& kind) {
    WriteFile(absl::StrCat(day, ".csv"),
              CsvOf(SiteLog(20000, day, [&](Visit& visit) {
                visit.click &= visit.Draw(4) == 0;
                const int hour = kind.starts_with("shuffled")
                                     ? static_cast<int>(visit.Draw(24, 1))
                                     : visit.row / 840;
                if (kind != "date" && kind != "batch")
                  visit.cells["at"] =
                      absl::StrFormat("2024-03-%d %02d:00:00", day, hour);
                if (kind == "date" || kind == "both")
                  visit.cells["day"] = absl::StrCat(20240300 + day);
                if (kind == "shuffled digits")
                  visit.cells["at"] = absl::StrFormat("2403%d%02d", day, hour);
                if (kind == "batch")
                  visit.cells["batch"] = absl::StrCat("b", day);
              })));
  };
  for (const std::string kind :
       {"date", "time", "both", "batch", "shuffled", "shuffled digits"}) {
    write(14, kind);
    write(15, kind);
    for (const std::string flags :
         {"", " --sample-negatives 0.5", " --order shuffled"}) {
      Ok("train 14.csv -o m" + flags);
      EXPECT_NEAR(QualityOn("m", "15.csv").calibration.value_or(0), 1, 0.15)
          << kind << flags;
    }
  }
}

TEST_F(InferredRolesTest, AColumnThatIsConstantOnlyInTheHeadIsStillLearned) {
  for (const auto& [early, late, flags] : {std::tuple("a", "b", ""),
                                           {"a", "", ""},
                                           {"a", "", "--order shuffled"},
                                           {"1", "0", "--numeric x"}}) {
    const Visits visits = SiteLog(40000, 0, [&](Visit& visit) {
      const bool is_late = visit.row > 17000 && visit.Draw(2, 1) == 0;
      visit.click &= !is_late || visit.Draw(5, 2) == 0;
      visit.cells["x"] = is_late ? late : early;
    });
    WriteFile("t.csv", CsvOf(visits));
    Ok(absl::StrCat("train t.csv -o m ", flags));
    WriteFile("two.csv",
              absl::StrCat("site,device,x\n,,", early, "\n,d,", late, "\n"));
    const std::vector<double> scores = PredictionsFor("m", "two.csv");
    EXPECT_GT(scores[0], 3 * scores[1]) << flags;
  }
}

TEST_F(InferredRolesTest, AReferenceThawsAtTheSameRowHoweverTheRunIsSplit) {
  const Visits visits = SiteLog(40000, 0, [](Visit& visit) {
    visit.cells["x"] = visit.row > 21000 && visit.Draw(900) == 0 ? "" : "a";
    visit.cells["day"] = visit.row < 30000 ? "first" : "second";
    visit.cells["shop"] = "ours";
  });
  WriteFile("1.csv", CsvOf({visits.begin(), visits.begin() + 20000}));
  WriteFile("2.csv", CsvOf({visits.begin() + 20000, visits.end()}));
  const uint64_t expected = Trained("1.csv 2.csv --threads 1");
  block_bytes_ = 4096;
  Ok("train 1.csv -o first");
  EXPECT_EQ(Trained("2.csv --init first -o second"), expected);
  const auto references = [](const std::string& path) {
    return LoadModel(path, 1).value().model.counts.references_size();
  };
  EXPECT_EQ(references("first"), 3);
  EXPECT_EQ(references("second"), 1);
  Ok("train 2.csv --init first --delay 4 -o delayed");
  EXPECT_EQ(references("delayed"), 0);
}

TEST_F(InferredRolesTest, EveryCommandFreezesTheSameReferenceFeatures) {
  WriteFile("t.csv", CsvOf(SiteLog(1000, 0, [](Visit& visit) {
              visit.cells["batch"] = "b1";
            })));
  Ok("pack t.csv -o t.pack");
  for (const std::string order : {" --order given", " --order shuffled"}) {
    const uint64_t expected = Trained("t.csv --alpha 0.1" + order);
    EXPECT_EQ(Trained("t.pack --alpha 0.1" + order), expected);
    EXPECT_EQ(
        Ok("tune t.csv --bits 16 --alpha 50,0.1" + order).summary.fingerprint,
        expected);
  }
}

TEST_F(InferredRolesTest, ALateSentinelAmongSmallNumbersIsBucketed) {
  const auto log_with = [](const std::string& unknown, uint64_t seed) {
    return SiteLog(30000, seed, [&](Visit& visit) {
      visit.cells["score"] =
          visit.row > 17000 && visit.Draw(20, 1) == 0
              ? unknown
              : absl::StrCat(0.001 *
                             static_cast<double>(visit.Draw(500, 2) +
                                                 (visit.click ? 200 : 0)));
    });
  };
  WriteFile("words.csv", CsvOf(log_with("unknown", 1)));
  const double expected = *Ok("train words.csv").summary.quality->log_loss;
  for (const char* sentinel : {"-999", "99", "1e9"}) {
    WriteFile("t.csv", CsvOf(log_with(sentinel, 1)));
    const Outcome outcome = Ok("train t.csv");
    EXPECT_THAT(outcome.summary.chosen_flags, Contains("--numeric=score"));
    EXPECT_NEAR(*outcome.summary.quality->log_loss, expected, 1e-4) << sentinel;
  }
}

TEST_F(InferredRolesTest, AnOutlierIsOneFeatureHoweverItIsSpelt) {
  const std::string flags = "--numeric x --lenient x --l1 0";
  const uint64_t expected = Fingerprint("t.csv", "y,x\n1,99.5\n0,0.5\n", flags);
  for (const char* spelling : {"99.50", "9.95e1", "+099.5"})
    EXPECT_EQ(
        Fingerprint("t.csv", absl::StrCat("y,x\n1,", spelling, "\n0,0.5\n"),
                    flags),
        expected);
}

TEST_F(InferredRolesTest, ListsAreSplitHoweverTheyAreWritten) {
  std::vector<Cell> spellings = {Printed};
  for (const char* separator : {",", "|", ";", "^", ", "})
    spellings.emplace_back([=](const Visit& visit) {
      return absl::StrJoin(Tags(visit), separator);
    });
  const uint64_t expected = Fingerprint("commas.csv", LogWith(spellings[1]),
                                        "--multi x --no-infer -o stated");
  Ok("train commas.csv -o inferred");
  const std::vector<double> scores = PredictionsFor("stated", "commas.csv");
  for (const Cell& spelling : spellings) {
    EXPECT_EQ(Fingerprint("t.csv", LogWith(spelling)), expected);
    EXPECT_EQ(Trained("t.csv --multi x"), expected);
    EXPECT_EQ(PredictionsFor("inferred", "t.csv"), scores);
  }
}

TEST_F(InferredRolesTest, TitlesAndAddressesAreNotLists) {
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrCat(visit.Draw(900), " Main St, ",
                                  visit.Draw(3, 1) == 0 ? "Flat 2, " : "",
                                  "Town ", visit.Draw(40, 2), ", State ",
                                  visit.Draw(5, 3));
            }),
            "");
  EXPECT_EQ(
      RoleOf([](const Visit& visit) {
        const uint64_t title = visit.Draw(300);
        return absl::StrCat(
            "Story ", title,
            title % 2 == 0 ? absl::StrCat(", or the tale of ", title * 7) : "");
      }),
      "");
  EXPECT_EQ(RoleOf([](const Visit& visit) {
              return absl::StrCat(1 + visit.Draw(9), ",",
                                  100 + visit.Draw(900, 1));
            }),
            "");
}

TEST_F(InferredRolesTest, NullWordsAreMissing) {
  const auto with = [](const char* missing) {
    return LogWith([=](const Visit& visit) {
      return visit.Draw(3) == 0 ? missing : absl::StrCat("v", visit.Draw(4, 1));
    });
  };
  const uint64_t expected = Fingerprint("empty.csv", with(""), "-o m");
  for (const char* word : {"\\N", "NULL"}) {
    EXPECT_EQ(Fingerprint("t.csv", with(word)), expected);
    EXPECT_NE(Trained("t.csv --no-infer"), expected);
    EXPECT_EQ(PredictionsFor("m", "t.csv"), PredictionsFor("m", "empty.csv"));
  }
}

TEST_F(InferredRolesTest, PartitionsBelowTheNamedFolderAreColumns) {
  WriteFile("run=3/country=de/a.csv", CsvOf(SiteLog(500, 1)));
  WriteFile("run=3/country=fr/a.csv", CsvOf(SiteLog(500, 2)));
  EXPECT_EQ(Trained("run=3 -o m"),
            Trained("run=3 --partition-columns --ignore run"));
  EXPECT_NE(Trained("run=3"), Trained("run=3 --no-infer"));
  WriteFile("later/country=de/a.csv", CsvOf(SiteLog(500, 3)));
  Ok("eval m later");
}

TEST_F(InferredRolesTest, KeyValueListsAreObjects) {
  std::string pairs;
  std::string objects;
  for (const Visit& visit : SiteLog(500)) {
    absl::StrAppendFormat(
        &pairs,
        R"({"y":%d,"p":[{"key":"a","value":%d},{"key":"b","value":%d}]})"
        "\n",
        visit.click, visit.site, visit.device);
    absl::StrAppendFormat(&objects,
                          R"({"y":%d,"p":{"a":%d,"b":%d}})"
                          "\n",
                          visit.click, visit.site, visit.device);
  }
  EXPECT_EQ(Fingerprint("pairs.jsonl", pairs),
            Fingerprint("objects.jsonl", objects));
}

TEST_F(InferredRolesTest, ManyVwValuesThatAreNearlyNumbersStopTheRun) {
  const auto write = [](const char* before, const char* after, int distinct) {
    std::string text;
    for (const Visit& visit : SiteLog(300))
      absl::StrAppend(&text, visit.click, " |a x:", before,
                      visit.Draw(distinct), after, "\n");
    WriteFile("t.vw", text);
  };
  for (const auto& [before, after] :
       {std::pair("", ",5"), {"", "%"}, {"$", ""}}) {
    write(before, after, 50);
    EXPECT_THAT(StopOf("train t.vw"), HasSubstr("in 'a' look like numbers"));
    Ok("train t.vw --no-infer");
    write(before, after, 5);
    Ok("train t.vw");
  }
  for (const char* before : {"news", "0.", "10.0.0."}) {
    write(before, "", 50);
    Ok("train t.vw");
  }
}

TEST_F(InferredRolesTest, AMisspeltIgnoreStopsIfANearMatchWasLearned) {
  WriteFile("t.vw", "1 |user u |item i\n0 |user v |item j\n");
  WriteFile("t.jsonl", R"({"y":1,"user":"u","item":"i"})"
                       "\n"
                       R"({"y":0,"user":"v","item":"j"})"
                       "\n");
  for (const std::string file : {"t.vw", "t.jsonl"}) {
    EXPECT_THAT(StopOf("train " + file + " --ignore user_id"),
                HasSubstr("similarly named 'user'"));
    EXPECT_THAT(Ok("train " + file + " --ignore country").warnings,
                HasSubstr("'country'"));
    EXPECT_EQ(Ok("train " + file + " --ignore user").warnings, "");
  }
}

}  // namespace
}  // namespace ftrl
