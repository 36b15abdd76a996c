// Files that are damaged, or that change under a run, never pass for good ones.

#include <array>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/reference.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class FaultyInputTest : public CommandTest {
 protected:
  // Runs `change` once the first checkpoint is written.
  Outcome TryWithChange(const std::string& line,
                        const std::function<void()>& change) {
    std::filesystem::remove("c");
    FaultyDisk disk;
    bool changed = false;
    disk.after_folder_sync = [&] {
      if (!std::exchange(changed, true)) change();
    };
    disk_ = &disk;
    Outcome outcome =
        Try(line + " --threads 1 -o m --checkpoint c --checkpoint-rows 2000");
    disk_ = &Disk();
    return outcome;
  }
};

TEST_F(FaultyInputTest, DamageIsNamedAndNeverSurvivesAResume) {
  Ok("generate --rows 6000 -o plain.criteo");
  Ok("generate --rows 100 --seed 2 -o first.criteo");
  Ok("train first.criteo -o first");
  // A new model takes its defaults from rows that its checkpoint has not
  // reached.
  const std::array<std::string, 2> starts = {"", " --init first"};
  const std::array expected = {Trained("plain.criteo"),
                               Trained("plain.criteo" + starts[1])};
  int refusals = 0;
  for (const auto compress : {Zstd, Gzip}) {
    const std::string good = compress(ReadFile("plain.criteo"));
    for (size_t trial = 0; trial < 10; ++trial) {
      SCOPED_TRACE(trial);
      const std::string line = absl::StrCat(
          "train t.criteo -o m --checkpoint c --checkpoint-rows 500 --resume "
          "--threads ",
          1 + trial % 3, starts[trial % 2]);
      std::string damaged = good;
      damaged[good.size() / 4 + 7919 * trial] ^= 4;
      WriteFile("t.criteo", damaged);
      std::filesystem::remove("c");
      EXPECT_THAT(Error(line), AllOf(HasSubstr("data is damaged"),
                                     Not(HasSubstr("--max-bad-rows"))));

      WriteFile("t.criteo", good);
      const Outcome resumed = Try(line);
      if (resumed.status.ok()) {
        EXPECT_EQ(resumed.summary.fingerprint, expected[trial % 2]);
      } else {
        EXPECT_THAT(std::string(resumed.status.message()),
                    HasSubstr("cannot resume"));
        ++refusals;
      }
    }
  }
  EXPECT_GT(refusals, 0);
}

TEST_F(FaultyInputTest, ABadRowOfASoundCompressedFileIsStillABadRow) {
  WriteFile("t.vw", Zstd("bad\n" + RandomRows(20000, 16, 1).text));
  EXPECT_THAT(Error("train t.vw"),
              AllOf(HasSubstr("line 1"), Not(HasSubstr("amage"))));
}

TEST_F(FaultyInputTest, AFileThatShrinksOrIsReplacedIsAnError) {
  block_bytes_ = 4096;
  const std::string rows = RandomRows(3000, 16, 1).text;
  const std::string others = RandomRows(4000, 16, 2).text;
  const std::string half =
      rows.substr(0, rows.find('\n', rows.size() * 5 / 6) + 1);
  std::string edited = rows;
  char& last_label = edited[rows.rfind('\n', rows.size() - 2) + 1];
  last_label = last_label == '1' ? '0' : '1';
  for (const std::string& after :
       {std::string(), half, half + "1 |k f", others, edited}) {
    for (const auto& [files, victim] : {std::pair("a.vw", "a.vw"),
                                        {"a.vw b.vw", "b.vw"},
                                        {"a.vw --passes 2", "a.vw"},
                                        {"a.vw --validation b.vw", "b.vw"}}) {
      for (const bool renames : {false, true}) {
        SCOPED_TRACE(absl::StrCat(files, ", ", after.size(), ", ", renames));
        for (const char* name : {"a.vw", "b.vw"}) {
          WriteFile(name, rows);
          std::filesystem::last_write_time(
              name,
              std::filesystem::last_write_time(name) - std::chrono::hours(1));
        }
        const std::string changed = victim;
        const Outcome outcome =
            TryWithChange(absl::StrCat("train ", files), [&] {
              WriteFile(renames ? "new" : changed, after);
              if (renames) std::filesystem::rename("new", changed);
            });
        // A file that is open is read whole, whatever takes its name.
        if (renames && files == changed) {
          EXPECT_EQ(outcome.summary.rows, 3000);
          continue;
        }
        EXPECT_THAT(std::string(outcome.status.message()),
                    AllOf(HasSubstr(changed + ": it has "),
                          HasSubstr("during the run")));
      }
    }
  }
}

TEST_F(FaultyInputTest, AFileThatIsTouchedIsReadOnAloud) {
  WriteFile("a.vw", RandomRows(3000, 16, 1).text);
  const Outcome outcome = TryWithChange("train a.vw --passes 2", [] {
    std::filesystem::last_write_time("a.vw", {});
  });
  EXPECT_EQ(outcome.summary.fingerprint, Trained("a.vw --passes 2"));
  EXPECT_THAT(outcome.warnings, HasSubstr("modified during the run"));
}

TEST_F(FaultyInputTest, AFileThatGrowsIsReadOnAloud) {
  block_bytes_ = 4096;
  WriteFile("a.vw", RandomRows(3000, 16, 1).text);
  const Outcome outcome = TryWithChange("train a.vw", [] {
    std::ofstream("a.vw", std::ios::app) << "1 |k late\n";
  });
  EXPECT_EQ(outcome.summary.rows, 3001);
  EXPECT_THAT(outcome.warnings,
              AllOf(HasSubstr("still being written"), HasSubstr("a.vw")));
}

}  // namespace
}  // namespace ftrl
