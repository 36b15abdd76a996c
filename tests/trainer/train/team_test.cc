// Tests that a table split across ranks trains the same model as one process.

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/files/model_file.h"
#include "tests/support/command_test.h"
#include "tests/support/day_log.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/reference.h"
#include "tests/support/site_log.h"
#include "tests/support/thread_team.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

std::vector<std::optional<double>> ValidationLosses(const Summary& summary) {
  std::vector<std::optional<double>> losses;
  if (!summary.validation) return losses;
  for (const Quality& pass : summary.validation->passes)
    losses.push_back(pass.log_loss);
  return losses;
}

class TeamTest : public CommandTest {
 protected:
  // Runs `line` on every rank, and returns the outcome of rank 0. All ranks
  // must end with the same status.
  Outcome OnRanks(int ranks, const std::string& line) {
    std::vector<Outcome> outcomes(ranks);
    RunAsTeam(ranks, uint64_t{1} << 40,
              [&](Team& team) { outcomes[team.rank()] = Try(line, &team); });
    for (const Outcome& outcome : outcomes)
      EXPECT_EQ(outcome.status, outcomes[0].status);
    return outcomes[0];
  }

  void ExpectAsOneProcess(int ranks, const std::string& arguments) {
    SCOPED_TRACE(absl::StrCat(ranks, " ranks: ", arguments));
    const Summary alone =
        Ok("train -o alone --predictions alone.p " + arguments).summary;
    const Outcome outcome =
        OnRanks(ranks, "train -o m --predictions p " + arguments);
    ASSERT_TRUE(outcome.status.ok()) << outcome.status;
    EXPECT_TRUE(ReadFile("m") == ReadFile("alone"));
    EXPECT_TRUE(ReadFile("p") == ReadFile("alone.p"));
    EXPECT_EQ(outcome.summary.quality->auc, alone.quality->auc);
    EXPECT_EQ(outcome.summary.skipped_rows, alone.skipped_rows);
    EXPECT_EQ(outcome.summary.fingerprint, alone.fingerprint);
    EXPECT_EQ(ValidationLosses(outcome.summary), ValidationLosses(alone));
  }
};

TEST_F(TeamTest, ANewRateAndANewReadingRuleReachEveryRank) {
  WriteFile("a.vw", RandomRows(1200, 16, 1).text + "1 |n :3 :4\n");
  block_bytes_ = 9000;
  ExpectAsOneProcess(3, "a.vw --bits 18 --delay 8");
  Ok("train a.vw --bits 18 -o first");
  ExpectAsOneProcess(3, "a.vw --init first --delay 8 --alpha 0.5 --beta 3");
}

TEST_F(TeamTest, RanksShuffleAsOneProcessAndStopForGroupedRows) {
  WriteFile("a.csv", CsvOf(ByLabel(SiteLog(6000))));
  block_bytes_ = 9000;
  ExpectAsOneProcess(3, "a.csv --bits 18 --delay 8 --order shuffled");
  EXPECT_THAT(
      std::string(
          OnRanks(2, "train a.csv --bits 18 --delay 8").status.message()),
      testing::HasSubstr("the rows are grouped"));
}

TEST_F(TeamTest, RanksForgetAndRecordTimesAsOneProcess) {
  WriteFile("a.csv", DayLog(1, 2000));
  block_bytes_ = 9000;
  ExpectAsOneProcess(
      3, absl::StrCat("a.csv --bits 18 --delay 8 --half-life 999", kDayRoles));
  EXPECT_THAT(std::string(OnRanks(2, "train a.csv --init m").status.message()),
              testing::HasSubstr("overlaps"));
  EXPECT_THAT(
      std::string(
          OnRanks(2, "train a.csv --init m --bits 19").status.message()),
      testing::HasSubstr("cannot raise the --bits"));
}

TEST_F(TeamTest, FactorsAreRefusedByName) {
  WriteFile("a.vw", RandomRows(10, 16, 1).text);
  for (const std::string delay : {"", " --delay 8"})
    EXPECT_THAT(
        std::string(
            OnRanks(2, "train a.vw --factors 8" + delay).status.message()),
        testing::AllOf(HasSubstr("--factors"), HasSubstr("ftrl-mpi")));
}

TEST_F(TeamTest, AnyRanksAndThreadsGiveTheModelOfOneProcess) {
  const std::string rows = RandomRows(1200, 16, 1).text;
  WriteFile("a.vw", rows + "bad\n\n1 'tag|k f1\n");
  WriteFile("empty.vw", "");
  WriteFile("b.vw.zst", Zstd(rows));
  block_bytes_ = 9000;
  int ranks = 0;
  for (const char* flags :
       {"--bits 19", "--bits 19 --learner-threads 3 --passes 2 --cross *:*",
        "--bits 4", "--bits 18 --sample-negatives 0.5",
        "--bits 18 --algorithm ogd --rate inverse-sqrt",
        "--bits 20 --algorithm dual-averaging --max-weight 0.1"}) {
    ExpectAsOneProcess(
        1 + ranks++ % 4,
        absl::StrCat("a.vw empty.vw b.vw.zst --max-bad-rows 1 --delay 8 ",
                     flags));
  }
  Ok("train a.vw --max-bad-rows 1 --bits 19 -o first");
  ExpectAsOneProcess(3, "b.vw.zst --init first --delay 4 --alpha 0.2");
  EXPECT_THAT(std::string(OnRanks(3, "train a.vw --delay 8").status.message()),
              HasSubstr("a.vw, line 1201"));
}

TEST_F(TeamTest, ACheckpointResumesOnAnyNumberOfRanks) {
  Ok("generate --rows 18000 -o t.criteo");
  Ok("pack t.criteo -o t.pack");
  const std::string rows = "train t.pack --bits 19 --delay 16";
  Ok(rows + " -o whole");
  FaultyDisk disk;
  disk.after_folder_sync = [&] { stop_ = true; };
  const std::string line =
      rows + " -o m --checkpoint c --checkpoint-rows 4100 --resume";
  disk_ = &disk;
  for (const int ranks : {3, 0, 2, 4}) {
    EXPECT_TRUE(absl::IsCancelled(
        (ranks == 0 ? Try(line) : OnRanks(ranks, line)).status));
    stop_ = false;
  }
  disk_ = &Disk();
  EXPECT_EQ(OnRanks(2, line).summary.rows_read, 1600);
  EXPECT_TRUE(ReadFile("m") == ReadFile("whole"));
}

TEST_F(TeamTest, ValidationChoosesTheSamePassOnAnyRanks) {
  WriteFile("t.vw", RandomRows(1100, 16, 1).text);
  WriteFile("v.vw",
            "bad\n" + RandomRows(300, 16, 2).text + "bad\n1 2 0.5 |k f1\n");
  block_bytes_ = 5000;
  const std::string rows =
      "t.vw --validation v.vw --max-bad-rows 2 --bits 18 --delay 8 ";
  ExpectAsOneProcess(2, rows + "--passes 9 --alpha 0.5 --learner-threads 2");
  ExpectAsOneProcess(3, rows + "--passes 2 --algorithm ogd");
  WriteFile(".n.best", "left by a killed run");
  Ok("train t.vw -o n");
  EXPECT_THAT(ListFiles(), testing::Each(testing::Not(HasSubstr("best"))));
  EXPECT_THAT(std::string(OnRanks(2, "train -o - " + rows).status.message()),
              HasSubstr("Give a regular file to -o"));
  WriteFile("v.vw", "");
  EXPECT_THAT(std::string(OnRanks(2, "train " + rows).status.message()),
              HasSubstr("no rows to evaluate"));
}

TEST_F(TeamTest, AValidatedRunStopsAnywhereAndResumesOnOtherRanks) {
  WriteFile("t.vw", RandomRows(1100, 16, 1).text);
  WriteFile("v.vw", RandomRows(300, 16, 2).text);
  const std::string rows =
      "train t.vw --validation v.vw --bits 18 --delay 8 --passes 3";
  Ok(rows + " -o whole");
  FaultyDisk disk;
  disk.after_folder_sync = [&] { stop_ = true; };
  disk_ = &disk;
  int runs = 0;
  absl::Status status;
  do {
    stop_ = false;
    status =
        OnRanks(1 + runs % 3,
                rows + " -o m --checkpoint c --checkpoint-rows 1100 --resume")
            .status;
  } while (absl::IsCancelled(status) && ++runs < 20);
  ASSERT_TRUE(status.ok()) << status;
  EXPECT_GE(runs, 3);
  EXPECT_TRUE(ReadFile("m") == ReadFile("whole"));
}

TEST_F(TeamTest, EachRankReadsOnlyItsShareOfAModel) {
  struct CountingSource : ByteSource {
    absl::StatusOr<Flow> Read(size_t most, Buffer<char>& out) override {
      const size_t before = out.size();
      absl::StatusOr<Flow> flow = file->Read(most, out);
      bytes += out.size() - before;
      return flow;
    }
    bool Seek(uint64_t offset) override { return file->Seek(offset); }
    uint64_t file_offset() const override { return file->file_offset(); }

    std::unique_ptr<ByteSource> file = OpenPlainBytes("m").value();
    size_t bytes = 0;
  };
  Ok("generate --rows 2000 -o t.criteo");
  Ok("train t.criteo --bits 20 -o m");
  const size_t size = ReadFile("m").size();
  RunAsTeam(4, uint64_t{1} << 30, [&](Team& team) {
    CountingSource source;

    EXPECT_TRUE(ReadModel(source, 1, &team).ok());
    EXPECT_LT(source.bytes, size / 3);
  });
}

// These two are too slow under a sanitizer.
#ifdef NDEBUG

TEST_F(TeamTest, ABlockOfManyFeaturesTravelsInSeveralRounds) {
  Ok("generate --rows 18000 -o t.criteo");
  Ok("pack t.criteo -o t.pack");
  ExpectAsOneProcess(2, "t.pack --bits 20 --delay 8 --cross *:*");
}

// Only a few slots are touched, so the table needs little real memory.
TEST_F(TeamTest, ATablePast32BitsIsLearnedExportedAndScored) {
  has_fixed_defaults_ = true;
  const RandomRows data(1500, 33, 1);
  WriteFile("t.vw", data.text);
  EXPECT_THAT(UsageErrorOf("train t.vw --bits 33"),
              HasSubstr("at least 2 ranks"));
  ASSERT_TRUE(OnRanks(3, "train t.vw --bits 33 --delay 1 -o m --predictions p")
                  .status.ok());
  LearningSettings settings;
  settings.set_delay(1);
  ReferenceLearner reference(settings);
  const std::vector<std::string> lines = ReadLines("p");
  for (size_t r = 0; r < data.rows.size(); ++r)
    EXPECT_NEAR(std::stod(lines.at(r)), reference.Learn(data.rows[r]), 1e-4);

  // There are so few features that they do not collide in 24 bits either.
  Ok("train t.vw --bits 24 --delay 1 -o narrow");
  const double loss = *Ok("eval narrow t.vw").summary.quality->log_loss;
  Ok("export m -o export");
  Ok("export export --text -o text");
  for (const std::string model : {"m", "export", "text"})
    EXPECT_NEAR(*Ok("eval " + model + " t.vw").summary.quality->log_loss, loss,
                1e-6);
}

#endif

}  // namespace
}  // namespace ftrl
