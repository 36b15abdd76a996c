// Tests that nothing is lost when training stops or fails and is then resumed.

#include <filesystem>
#include <map>

#include "absl/strings/str_cat.h"
#include "tests/support/command_test.h"
#include "tests/support/day_log.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/reference.h"
#include "tests/support/reference_factors.h"
#include "tests/support/site_log.h"

namespace ftrl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CheckpointTest : public CommandTest {
 protected:
  // Stops once the first checkpoint is written.
  Outcome RunToCheckpoint(const std::string& line) {
    FaultyDisk disk;
    int syncs = line.find("--predictions") == std::string::npos ? 1 : 2;
    disk.after_folder_sync = [&] { stop_ = --syncs <= 0; };
    disk_ = &disk;
    Outcome outcome = Try(line);
    disk_ = &Disk();
    stop_ = false;
    return outcome;
  }

  void ExpectExactResuming(const std::string& arguments) {
    SCOPED_TRACE(arguments);
    const Summary whole =
        Ok("train -o whole --predictions whole.p " + arguments).summary;
    Outcome outcome;
    int runs = 0;
    do {
      block_bytes_ = 900 + 7000 * (++runs % 3);
      outcome = RunToCheckpoint(
          absl::StrCat("train -o m --predictions p --checkpoint c --resume "
                       "--checkpoint-rows ",
                       700 + 111 * (runs % 5), " --threads ", 1 + runs % 4,
                       " --learner-threads ", 1 + runs % 3, " ", arguments));
    } while (absl::IsCancelled(outcome.status) && runs < 100);
    ASSERT_TRUE(outcome.status.ok()) << outcome.status;
    EXPECT_GT(runs, 3);
    EXPECT_TRUE(ReadFile("m") == ReadFile("whole"));
    EXPECT_TRUE(ReadFile("p") == ReadFile("whole.p"));
    EXPECT_EQ(outcome.summary.rows, whole.rows);
    EXPECT_EQ(outcome.summary.skipped_rows, whole.skipped_rows);
    EXPECT_EQ(outcome.summary.quality->log_loss, whole.quality->log_loss);
    EXPECT_EQ(outcome.summary.quality->auc, whole.quality->auc);
    EXPECT_FALSE(std::filesystem::exists("c"));
  }
};

TEST_F(CheckpointTest, ResumingIsExactForEveryFormatAndCompression) {
  for (const std::string format :
       {"csv", "tsv", "criteo", "libsvm", "libffm", "vw", "jsonl"}) {
    for (const char* suffix : {"", ".zst", ".gz"})
      Ok(absl::StrCat("generate --rows 800 -o t.", format, suffix));
    ExpectExactResuming(absl::StrCat("--allow-overlap --passes 2 t.", format,
                                     ".gz t.", format, " t.", format, ".zst"));
  }
  Ok("generate --rows 9000 -o t.criteo");
  Ok("pack t.criteo -o t.pack");
  ExpectExactResuming("t.pack --cross i1:c1*");
}

TEST_F(CheckpointTest, ResumingIsExactWithADelayBadRowsAndAnInitialModel) {
  const std::string rows = RandomRows(2200, 16, 1).text;
  WriteFile("t.vw", absl::StrCat(rows, "bad\n\n", rows, "7 |a\n1 |k f1"));
  Ok("train t.vw --max-bad-rows 2 --passes 3 -o first");
  ExpectExactResuming(
      "t.vw --max-bad-rows 2 --delay 32 --passes 2 --init first");
}

TEST_F(CheckpointTest, ResumingIsExactWithSamplingAndValidation) {
  Ok("generate --rows 1500 -o a.criteo");
  Ok("generate --rows 1500 --seed 2 -o b.criteo");
  ExpectExactResuming(
      "a.criteo --validation b.criteo --passes 9 --alpha 0.03 "
      "--sample-negatives 0.5 --presampled-negatives 0.9 --delay 4");
  EXPECT_THAT(ListFiles(),
              testing::Each(testing::Not(testing::StartsWith("."))));
}

TEST_F(CheckpointTest, ResumingIsExactWithFactorsAndFieldsThatComeLate) {
  WriteFile("t.vw", PairedRows(1300, 3, 1).text + PairedRows(1300, 11, 2).text);
  ExpectExactResuming("t.vw --factors 16 --factor-bits 8 --passes 2");
}

TEST_F(CheckpointTest, ResumingIsExactWithAHalfLifeAndIsNoOverlap) {
  for (int day = 1; day <= 3; ++day)
    WriteFile(absl::StrCat(day, ".csv"), DayLog(day, 1700));
  Ok(absl::StrCat("train 1.csv --half-life 900 -o first", kDayRoles));
  ExpectExactResuming("2.csv 3.csv --init first --delay 8 --passes 2");
  // Resuming must not hide a real overlap either.
  const std::string line =
      "train 1.csv --init first -o m --checkpoint c --resume --checkpoint-rows "
      "1700";
  RunToCheckpoint(line);
  EXPECT_THAT(Error(line), HasSubstr("overlaps"));
}

TEST_F(CheckpointTest, ResumingIsExactForShuffledGroupedAndHeavyRows) {
  WriteFile("mixed.csv", CsvOf(SiteLog(6000)));
  WriteFile("grouped.csv", CsvOf(ByLabel(SiteLog(6000))));
  WriteFile("heavy.csv", CsvOf(SiteLog(300, 0, [](Visit& visit) {
              visit.cells["n"] = absl::StrCat(20 + visit.Draw(30));
            })));
  for (const std::string arguments : {"mixed.csv --order shuffled --passes 2",
                                      "grouped.csv", "heavy.csv --weight n"}) {
    SCOPED_TRACE(arguments);
    const Summary whole = Ok("train -o whole " + arguments).summary;
    Outcome outcome;
    int runs = 0;
    do {
      outcome =
          RunToCheckpoint(absl::StrCat("train -o m --checkpoint c --resume "
                                       "--checkpoint-rows 1300 --threads ",
                                       1 + ++runs % 3, " ", arguments));
    } while (absl::IsCancelled(outcome.status) && runs < 40);
    ASSERT_TRUE(outcome.status.ok()) << outcome.status;
    EXPECT_GT(runs, 3);
    EXPECT_TRUE(ReadFile("m") == ReadFile("whole"));
    EXPECT_EQ(outcome.summary.quality->log_loss, whole.quality->log_loss);
  }
}

TEST_F(CheckpointTest, ResumingIsExactWhereClicksAreRare) {
  WriteFile("t.csv", CsvOf(SiteLog(150000, 0, [](Visit& visit) {
              visit.click &= visit.Draw(20) == 0;
            })));
  Ok("train t.csv -o whole");
  const std::string line =
      "train t.csv -o m --checkpoint c --resume --checkpoint-rows 140001";
  ASSERT_TRUE(absl::IsCancelled(RunToCheckpoint(line).status));
  Ok(line);
  EXPECT_TRUE(ReadFile("m") == ReadFile("whole"));
}

TEST_F(CheckpointTest, AResumedRunKnowsItsLineNumbers) {
  WriteFile("t.vw", RandomRows(3000, 16, 1).text + "bad\n");
  const std::string line =
      "train t.vw -o m --checkpoint c --checkpoint-rows 2900 --resume";
  for (int run = 0; run < 2; ++run)
    EXPECT_THAT(Error(line), HasSubstr("line 3001,"));
  EXPECT_EQ(Ok(line + " --max-bad-rows 1").summary.rows_read, 101);
}

TEST_F(CheckpointTest, ACheckpointServesAsTheModelOfTheRowsSoFar) {
  has_fixed_defaults_ = true;
  WriteFile("a.vw", RandomRows(5000, 16, 1).text);
  WriteFile("b.vw", RandomRows(500, 16, 2).text);
  RunToCheckpoint(
      "train a.vw b.vw -o m --delay 8 --checkpoint c --checkpoint-rows 5000");
  const uint64_t fingerprint = Trained("a.vw --delay 8 -o a");
  EXPECT_EQ(Ok("eval c b.vw").summary.fingerprint, fingerprint);
  EXPECT_EQ(Trained("b.vw --init c"), Trained("b.vw --init a"));
}

TEST_F(CheckpointTest, ResumingRefusesWhatHasChanged) {
  has_fixed_defaults_ = true;
  Ok("generate --rows 2000 -o a.csv");
  Ok("generate --rows 2000 -o b.csv");
  Ok("train a.csv -o other");
  const std::string flags = " -o m --checkpoint c --checkpoint-rows 3000";
  RunToCheckpoint("train a.csv b.csv --bucket i*" + flags);
  const std::string checkpoint = ReadFile("c");
  EXPECT_THAT(UsageErrorOf("train a.csv b.csv" + flags),
              HasSubstr("Give --resume"));
  const std::string resume = "train --resume" + flags;
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {" a.csv b.csv --alpha 0.2", "--alpha from 0.1 to 0.2"},
           {" a.csv b.csv --passes 2", "--passes"},
           {" a.csv b.csv --presampled-negatives 0.5", "its run had --pres"},
           {" a.csv b.csv --ignore c1", "the column 'c1'"},
           {" a.csv b.csv --numeric i1", "--numeric"},
           {" a.csv b.csv --cross c1:c2", "--cross"},
           {" a.csv b.csv --no-quotes", "--no-quotes"},
           {" a.csv b.csv --predictions p", "without --predictions"},
           {" a.csv b.csv --init other", "did not start from --init"},
           {" b.csv a.csv", "list of files"},
           {" a.csv", "list of files"}}) {
    EXPECT_THAT(Error(resume + arguments), HasSubstr(cause));
  }
  const std::string text = ReadFile("b.csv");
  for (const auto& [name, at] : {std::pair<std::string, size_t>("a.csv", 5000),
                                 {"a.csv", text.size() - 9},
                                 {"b.csv", 5000},
                                 {"b.csv", text.size() / 2 - 60000}}) {
    std::string changed = text;
    changed[at] ^= 1;
    WriteFile(name, changed);
    EXPECT_THAT(Error(resume + " a.csv b.csv"),
                HasSubstr(name + " has changed: the checksum"));
    WriteFile(name, text + "\n");
    EXPECT_THAT(Error(resume + " a.csv b.csv"),
                HasSubstr(name + " has changed in size"));
    WriteFile(name, text);
  }
  EXPECT_TRUE(ReadFile("c") == checkpoint);
  // New modification times and a different folder do not count as a change.
  WriteFile("moved/a.csv", text);
  EXPECT_EQ(Ok(resume + " moved/a.csv b.csv").summary.fingerprint,
            Trained("a.csv b.csv --bucket i*"));
}

TEST_F(CheckpointTest, AnyFailedCallOrLossOfPowerLeavesWholeFiles) {
  WriteFile("t.vw", RandomRows(250, 16, 1).text);
  const std::string line =
      "train t.vw --bits 17 --threads 1 -o m --predictions p --checkpoint c "
      "--checkpoint-rows 100 --resume";
  Ok("train t.vw --alpha 1 -o m");
  const std::string old_model = ReadFile("m");
  FaultyDisk counter;
  disk_ = &counter;
  Ok(line);
  const std::string new_model = ReadFile("m");
  const std::string predictions = ReadFile("p");
  ASSERT_GT(counter.calls(), 40);

  enum Fault : uint8_t { kOneCall, kPower, kPowerAndRenames };
  for (const Fault fault : {kOneCall, kPower, kPowerAndRenames}) {
    for (int call = 1; call <= counter.calls(); ++call) {
      WriteFile("m", old_model);
      FaultyDisk disk(call, fault != kOneCall);
      disk_ = &disk;
      const absl::Status status = Try(line).status;
      SCOPED_TRACE(
          absl::StrCat("call ", call, ", ", disk.failed(), ", fault ", fault));
      // Failing to remove a stray hidden file is not an error.
      if (disk.failed() != "remove") {
        EXPECT_TRUE(absl::IsUnavailable(status)) << status;
      }
      if (fault != kOneCall) disk.LosePower(fault == kPowerAndRenames);
      EXPECT_TRUE(ReadFile("m") == new_model ||
                  (!status.ok() && ReadFile("m") == old_model));

      FaultyDisk repaired;
      disk_ = &repaired;
      Ok(line);
      EXPECT_TRUE(ReadFile("m") == new_model);
      EXPECT_TRUE(ReadFile("p") == predictions);
      if (disk.failed() == "rename") {
        for (const char* kept : {".m.kept", ".c.kept"})
          std::filesystem::remove(kept);
      }
      ASSERT_THAT(ListFiles(), ElementsAre("m", "p", "t.vw"));
    }
  }
}

TEST_F(CheckpointTest, ARenamedPartitionCannotBeResumed) {
  WriteFile("logs/geo=de/old=1/a.csv", "y,a\n1,b\n0,c\nbad\n");
  const std::string line =
      "train logs --category geo -o m --checkpoint c --checkpoint-rows 1 "
      "--resume";
  Error(line);
  std::filesystem::rename("logs/geo=de", "logs/geo=fr");
  EXPECT_THAT(Error(line + " --max-bad-rows 1"),
              HasSubstr("was in the partition 'geo=de/"));
  std::filesystem::rename("logs/geo=fr", "logs/geo=de");
  Ok(line + " --max-bad-rows 1");
}

TEST_F(CheckpointTest, OneFromADamagedArchiveCanOnlyBeResumed) {
  Ok("generate --rows 6000 -o log.txt");
  const std::string good = Gzip(ReadFile("log.txt"));
  std::string damaged = good;
  damaged[damaged.size() - 6] ^= 1;
  WriteFile("log.gz", damaged);
  const std::string line =
      "train log.gz --threads 1 -o m --checkpoint c --checkpoint-rows 1000 "
      "--resume";
  EXPECT_THAT(Error(line), HasSubstr("cannot be used as a model"));
  for (const char* use : {"train log.txt --init c", "tune log.txt --init c",
                          "export c -o e", "predict c log.txt -o p"})
    EXPECT_THAT(Error(use), HasSubstr("proved to be damaged")) << use;
  WriteFile("log.gz", good);
  EXPECT_EQ(Ok(line).summary.fingerprint, Trained("log.txt"));
}

}  // namespace
}  // namespace ftrl
