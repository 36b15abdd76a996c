// Tests the stop for columns that give away the label.

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/site_log.h"
#include "trainer/defaults/head.h"
#include "trainer/train/late_leaks.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

class LeaksTest : public CommandTest {
 protected:
  using Cell = std::function<std::string(const Visit&)>;

  static std::string LogWith(const Cell& cell, int rows = 3000) {
    return CsvOf(SiteLog(
        rows, 0, [&](Visit& visit) { visit.cells["x"] = cell(visit); }));
  }
  // Returns VW text with a namespace for each filled cell.
  static std::string VwOf(const Visits& visits) {
    std::string text;
    for (const Visit& visit : visits) {
      text += visit.click ? "1" : "-1";
      for (const auto& [name, cell] : visit.cells) {
        if (!cell.empty()) absl::StrAppend(&text, " |", name, " ", cell);
      }
      text += '\n';
    }
    return text;
  }
  static std::string Price(const Visit& visit) {
    return absl::StrFormat("%d.%02d", 5 + visit.Draw(2000), visit.Draw(100, 1));
  }
};

TEST_F(LeaksTest, AColumnThatGivesAwayTheLabelStopsTheRun) {
  const std::vector<Cell> leaks = {
      [](const Visit& visit) {
        return visit.click ? absl::StrCat(1 + visit.Draw(600)) : "0";
      },
      [](const Visit& visit) {
        return visit.click ? absl::StrCat(visit.row) : "-1";
      },
      [](const Visit& visit) {
        return visit.click ? absl::StrCat("page", visit.Draw(9)) : "NULL";
      },
      [](const Visit& visit) {
        return visit.click ? "" : absl::StrCat("reason", visit.row);
      },
      [](const Visit& visit) {
        return visit.click && visit.Draw(2) == 0 ? "1" : "0";
      },
      [](const Visit& visit) {
        return absl::StrCat(
            visit.Draw(7000) +
            (visit.click != (visit.Draw(100, 1) == 0) ? 7000 : 0));
      },
      [](const Visit& visit) {
        return absl::StrCat("tag", visit.Draw(20), "|tag", visit.Draw(20, 1)) +
               (visit.click ? absl::StrCat("|opened|id", visit.row)
                            : absl::StrCat("|id", visit.row));
      }};
  for (const Cell& leak : leaks) {
    SCOPED_TRACE(&leak - leaks.data());
    WriteFile("t.csv", LogWith(leak));
    EXPECT_THAT(StopOf("train t.csv -o never"),
                HasSubstr("the column 'x' gives away the label"));
    EXPECT_THAT(StopOf("pack t.csv -o never"), HasSubstr("'x'"));
    EXPECT_THAT(ListFiles(), testing::ElementsAre("t.csv"));
    for (const char* flag : {"--ignore x", "--category x", "--no-infer"})
      Ok(absl::StrCat("train t.csv ", flag));
    EXPECT_THAT(Ok("tune t.csv --auto --factors 0").summary.chosen_flags,
                Contains("--ignore=x"));
  }
}

TEST_F(LeaksTest, TheStopNamesEveryLeak) {
  WriteFile("t.csv", CsvOf(SiteLog(1000, 0, [](Visit& visit) {
              visit.cells["dwell"] = visit.click ? Price(visit) : "0";
              visit.cells["landing"] = visit.click ? "home" : "";
            })));
  EXPECT_THAT(StopOf("train t.csv"),
              AllOf(HasSubstr("'dwell'"), HasSubstr("'landing'")));
}

TEST_F(LeaksTest, HonestColumnsAreNoLeaks) {
  Fingerprint("bots.csv", LogWith([](const Visit& visit) {
                return !visit.click && visit.Draw(9) == 0 ? "1" : "0";
              }));
  Fingerprint("strong.csv", LogWith([](const Visit& visit) {
                return visit.click != (visit.Draw(8) == 0) ? "a" : "b";
              }));
  // A few rows cannot tell a leak from chance.
  Fingerprint(
      "few.csv",
      LogWith([](const Visit& visit) { return visit.click ? "a" : "b"; }, 40));
  // The ids of a file that is sorted by label rise with it.
  Visits sorted = ByLabel(SiteLog(3000));
  for (Visit& visit : sorted)
    visit.cells["id"] = absl::StrCat(&visit - sorted.data());
  Fingerprint("sorted.csv", CsvOf(sorted));
}

TEST_F(LeaksTest, TheLeakTestIsMadeAgainAfterAShuffle) {
  WriteFile("t.csv", CsvOf(ByLabel(SiteLog(25000, 0, [](Visit& visit) {
              visit.cells["watch_ms"] =
                  absl::StrCat(visit.Draw(7000) + (visit.click ? 7200 : 0));
            }))));
  EXPECT_THAT(StopOf("train t.csv"), HasSubstr("'watch_ms'"));
  EXPECT_THAT(Ok("tune t.csv --auto --factors 0").summary.chosen_flags,
              Contains("--ignore=watch_ms"));
}

TEST_F(LeaksTest, ALeakThatTheHeadCannotShowHoldsTheModelBack) {
  const auto dwell = [](const Visit& visit) {
    return visit.click ? absl::StrCat(1 + visit.Draw(9)) : "0";
  };
  const std::vector<VisitEdit> edits = {
      [&](Visit& visit) {
        visit.cells["dwell"] = visit.row < 20000 ? "" : dwell(visit);
      },
      [&](Visit& visit) {
        visit.cells["dwell"] = visit.row < 20000 ? "0" : dwell(visit);
      },
      [&](Visit& visit) {
        visit.click &= visit.Draw(visit.row < 20000 ? 400 : 20, 1) == 0;
        visit.cells["dwell"] = dwell(visit);
      }};
  for (const VisitEdit& edit : edits) {
    WriteFile("t.csv", CsvOf(SiteLog(50000, 0, edit)));
    EXPECT_THAT(
        StopOf("train t.csv -o m"),
        AllOf(HasSubstr("'dwell' gives away"), HasSubstr("m.rejected")));
    EXPECT_THAT(TryWithPipe("train pipe", ReadFile("t.csv")).status.message(),
                HasSubstr("'dwell' gives away"));
    Ok("pack t.csv -o t.pack");
    EXPECT_THAT(StopOf("train t.pack"), HasSubstr("'dwell' gives away"));
    WriteFile("t.vw", VwOf(SiteLog(50000, 0, edit)));
    EXPECT_THAT(StopOf("train t.vw"), HasSubstr("'dwell' gives away"));
  }
  Ok("train t.csv --category dwell");
  EXPECT_TRUE(TryWithPipe("train pipe --category dwell", ReadFile("t.csv"))
                  .status.ok());
}

TEST_F(LeaksTest, AModelIsHeldBackIfItsLastRowsCannotBeReadAgain) {
  const std::string text = CsvOf(SiteLog(50000, 0, [](Visit& visit) {
    visit.cells["dwell"] = visit.row >= 20000 && visit.click ? "1" : "0";
  }));
  WriteFile("t.csv", text);
  WriteFile("t.gz", Gzip(text));
  Ok("pack t.csv -o t.pack");
  for (const std::string file : {"t.csv", "t.gz", "t.pack"}) {
    FaultyDisk disk;
    disk.after_folder_sync = [&] { std::filesystem::remove(file); };
    disk_ = &disk;
    EXPECT_THAT(StopOf("train " + file +
                       " -o m --checkpoint c --checkpoint-rows 45000"),
                AllOf(HasSubstr("could not be read again"), HasSubstr(file),
                      HasSubstr("m.rejected")));
    disk_ = &Disk();
    EXPECT_FALSE(std::filesystem::exists("m"));
    EXPECT_TRUE(std::filesystem::remove("m.rejected"));
  }
}

TEST(LastBlocksTest, KeepsTheSameNumberOfArrowCellsAtAnyLargeWidth) {
  constexpr size_t kRowsInBlock = 100;
  for (const int columns : {40, 200, 2000}) {
    Schema schema;
    for (int c = 0; c < columns; ++c) schema.add_columns();
    LastBlocks last;
    last.OnSchema(schema);
    const auto chunk = std::make_shared<int>();
    for (int b = 0; b < 2000; ++b) {
      Block block;
      block.memory = {chunk, 0, kRowsInBlock};
      last.OnBlock(block);
    }
    const size_t cells = (chunk.use_count() - 1) * kRowsInBlock * columns;
    EXPECT_LE(cells, size_t{4} << 20) << columns;
    EXPECT_GE(cells, size_t{3} << 20) << columns;
  }
}

TEST_F(LeaksTest, TheLastRowsAreReadAgainFromABookmarkInAnyKindOfInput) {
  constexpr uint64_t kRows = 60000;
  std::array<std::string, 2> texts;
  for (uint64_t r = 0; r < kRows; ++r) {
    std::string& text = texts[r >= kRows / 3];
    if (text.empty()) text = "click,row\n";
    absl::StrAppend(&text, r % 2, ",", r, r % 7000 == 9 ? "\nbad\n" : "\n");
  }
  for (const size_t k : {0, 1}) {
    const std::string name = absl::StrCat(k);
    WriteFile(name + ".csv", texts[k]);
    WriteFile(name + ".gz", Gzip(texts[k]));
    Ok(absl::StrCat("pack --no-infer --max-bad-rows 9 ", name, ".csv -o ", name,
                    ".pack"));
  }
  const StopFlag never = false;
  for (const std::string suffix : {".csv", ".gz", ".pack"}) {
    const std::vector<InputPath> inputs =
        ListInputs({"0" + suffix, "1" + suffix}).value();
    StreamOptions options = {};
    options.worker.keeps_features = true;
    Bookmarks bookmarks;
    std::vector<uint64_t> hashes;
    const auto take = [&](const RowStream& stream, const Batch& batch,
                          RowRange range) {
      bookmarks.Add({StreamItem::Kind::kRows, &batch, range}, stream);
      const FeatureRows& rows = batch.features.rows;
      for (size_t r = range.begin; r < range.end; ++r)
        hashes.push_back(rows.hashes[rows.offsets[r]]);
      return true;
    };
    ASSERT_TRUE(PreviewRows(inputs, options, never, take).ok());
    const std::vector<uint64_t> all = std::exchange(hashes, {});
    ASSERT_EQ(all.size(), kRows);
    EXPECT_EQ(bookmarks.Before(100, kRows), nullptr);
    EXPECT_EQ(bookmarks.Before(kRows - 1, kRows + 1), nullptr);
    const Bookmarks::Bookmark* const bookmark =
        bookmarks.Before(kRows - kHeadRows, kRows);
    ASSERT_NE(bookmark, nullptr);
    const uint64_t before = bookmark->rows_before;
    EXPECT_THAT(before,
                AllOf(testing::Gt(kRows / 3), testing::Le(kRows - kHeadRows)));
    options.resume = bookmark->position;
    ASSERT_TRUE(PreviewRows(inputs, options, never, take).ok());
    EXPECT_TRUE(std::ranges::equal(hashes, std::span(all).subspan(before)))
        << suffix;
  }
}

TEST_F(LeaksTest, TheClickRateOfAReportIsALeak) {
  for (const char* sign : {"", "%"}) {
    std::string text = "site,shown,clicks,rate,bid\n";
    for (const Visit& visit : SiteLog(300)) {
      const uint64_t shown = 500 + visit.Draw(500);
      const uint64_t clicks = visit.site + visit.Draw(20, 1);
      absl::StrAppendFormat(
          &text, "s%d,%d,%d,%.2f%s,%.2f\n", visit.site, shown, clicks,
          100.0 * static_cast<double>(clicks) / static_cast<double>(shown),
          sign, 0.1 * visit.site);
    }
    WriteFile("t.csv", text);
    const std::string line = "train t.csv --clicks clicks --impressions shown";
    EXPECT_THAT(StopOf(line), HasSubstr("the column 'rate' gives away"));
    Ok(line + " --ignore rate");
  }
}

TEST_F(LeaksTest, AColumnThatSortedRowsFillOnlyLateIsTestedAfterTheShuffle) {
  Visits visits = SiteLog(25000, 0, [](Visit& visit) {
    visit.cells["order"] = visit.click ? absl::StrCat("o", visit.row) : "";
  });
  std::ranges::stable_sort(visits, {}, &Visit::click);
  WriteFile("t.csv", CsvOf(visits));
  WriteFile("t.vw", VwOf(visits));
  for (const char* line : {"train t.csv", "train t.csv --order shuffled",
                           "train t.vw", "pack t.csv --order shuffled -o p"})
    EXPECT_THAT(StopOf(line), HasSubstr("'order' gives away"));
}

TEST_F(LeaksTest, ANamespaceThatGivesAwayTheLabelStopsTheRun) {
  WriteFile("t.vw", VwOf(SiteLog(1000, 0, [](Visit& visit) {
              visit.cells["paid"] = visit.click ? "yes" : "";
            })));
  EXPECT_THAT(StopOf("train t.vw"),
              AllOf(HasSubstr("'paid' gives away"), HasSubstr("--no-infer")));
  EXPECT_EQ(Ok("train t.vw --ignore paid").warnings, "");
  Ok("train t.vw --no-infer");

  WriteFile("sole.vw", VwOf(SiteLog(1000, 0, [](Visit& visit) {
              visit.cells = {{"text", visit.click ? "good" : "bad"}};
            })));
  EXPECT_EQ(Ok("train sole.vw").warnings, "");
}

TEST_F(LeaksTest, APackRemembersTheColumnsWhoseRolesWereStated) {
  WriteFile("t.csv", LogWith([](const Visit& visit) {
              return visit.click ? "a" : "b";
            }));
  Ok("pack t.csv --no-infer -o untested.pack");
  EXPECT_THAT(StopOf("train untested.pack"), HasSubstr("'x' gives away"));
  Ok("train untested.pack --ignore x");
  Ok("pack t.csv --category x* -o stated.pack");
  Ok("pack stated.pack -o again.pack");
  for (const std::string file : {"stated.pack", "again.pack"})
    EXPECT_EQ(Ok("train " + file).warnings, "");
}

}  // namespace
}  // namespace ftrl
