// Tests that the same rows and settings give the same bytes, however training
// is run.

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/command_test.h"
#include "tests/support/reference.h"
#include "trainer/learn/shard_learner.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class ReproducibilityTest : public CommandTest {
 protected:
  ReproducibilityTest() {
    block_bytes_ = 20000;
    Ok("generate --rows 6000 -o t.csv");
  }

  // Returns the bytes of the model and the predictions.
  std::string Bytes(const std::string& arguments) {
    Ok("train -o m --predictions p " + arguments);
    return ReadFile("m") + ReadFile("p");
  }
};

TEST_F(ReproducibilityTest, ThreadsTargetsCompressionAndBlocksChangeNoByte) {
  WriteFile("t.vw", RandomRows(6000, 16, 1).text);
  for (const auto& [name, flags] :
       {std::pair<std::string, std::string>(
            "t.csv", " --bucket i* --cross c1*:i2 --passes 2"),
        {"t.vw", " --bits 8"}}) {
    const std::string arguments = name + flags;
    const std::string expected = Bytes(arguments + " --threads 1");
    WriteFile(name + ".zst", Zstd(ReadFile(name)));
    WriteFile(name + ".gz", Gzip(ReadFile(name)));
    for (const char* suffix : {"", ".zst", ".gz"}) {
      for (const int threads : {1, 2, 7}) {
        block_bytes_ = 300000 / (threads * threads * threads);
        EXPECT_TRUE(Bytes(absl::StrCat(name, suffix, flags, " --threads ",
                                       threads)) == expected)
            << suffix << threads;
      }
    }
    ForEachSimdTarget([&] { EXPECT_TRUE(Bytes(arguments) == expected); });
  }
}

TEST_F(ReproducibilityTest, FormatAndColumnOrderChangeNoFingerprint) {
  const std::string crosses = " --cross i1:c2:c3 --cross c5:c*";
  const uint64_t expected = Trained("t.csv --bucket i*" + crosses);
  std::string shuffled;
  for (const std::string& line : ReadLines("t.csv")) {
    std::vector<std::string> cells = absl::StrSplit(line, ',');
    std::shuffle(cells.begin(), cells.end(), std::mt19937(1));
    absl::StrAppend(&shuffled, absl::StrJoin(cells, ","), "\n");
  }
  EXPECT_EQ(Fingerprint("u.csv", shuffled, "--bucket i*" + crosses), expected);
  for (const std::string name : {"t.vw.gz", "t.txt.zst"}) {
    Ok("generate --rows 6000 -o " + name);
    EXPECT_EQ(Trained(name + crosses), expected);
  }
  EXPECT_EQ(Trained("t.csv --format criteo" + crosses), expected);
  EXPECT_NE(Trained("t.csv --format criteo --l2 2" + crosses), expected);
}

TEST_F(ReproducibilityTest, ADelayedModelDependsOnTheDelayAlone) {
  const std::string flags = "t.csv --bucket i* --passes 4 --delay 32";
  const std::string expected = Bytes(flags + " --threads 1");
  for (const int threads : {2, 3, 7}) {
    block_bytes_ = 3000 * threads;
    EXPECT_TRUE(Bytes(absl::StrCat(flags, " --threads ", threads,
                                   " --learner-threads ", threads)) ==
                expected);
  }
  ForEachSimdTarget(
      [&] { EXPECT_TRUE(Bytes(flags + " --learner-threads 2") == expected); });
  EXPECT_EQ(Trained(flags + " --bits 3 --learner-threads 5"),
            Trained(flags + " --bits 3"));
  EXPECT_NE(Ok("train " + flags).summary.quality->log_loss,
            Ok("train " + flags + " --delay 0").summary.quality->log_loss);
}

TEST(DelayTest, NoRowIsLaterThanTheDelay) {
  for (const uint32_t delay : {1, 2, 3, 32, 1000, 65536}) {
    for (uint64_t row = kFirstDelayedRow; row < uint64_t{1} << 50;
         row += row / 7) {
      EXPECT_LE(2 * GroupSize(row, delay) - 1, delay);
    }
  }
  EXPECT_EQ(GroupSize(262143, 32), 8);
  EXPECT_EQ(GroupSize(262144, 32), 16);
}

TEST_F(ReproducibilityTest, PredictAndEvalAreTheSameOnAnyThreads) {
  Ok("train t.csv --bucket i* -o m");
  Ok("predict m t.csv -o one --threads 1");
  Ok("predict m t.csv -o many --threads 5");
  EXPECT_TRUE(ReadFile("one") == ReadFile("many"));
  EXPECT_EQ(Ok("eval m t.csv --threads 1").summary.quality->auc,
            Ok("eval m t.csv --threads 5").summary.quality->auc);
}

TEST_F(ReproducibilityTest, GoingOnFromAModelEqualsTrainingOnBoth) {
  has_fixed_defaults_ = true;
  Ok("generate --rows 3000 --seed 2 -o next.tsv.gz");
  Ok("train t.csv next.tsv.gz --bucket i* --alpha 0.2 --cross c1:c2 -o both");
  Ok("train t.csv --bucket i* --alpha 0.2 --cross c1:c2 -o first");
  Ok("train next.tsv.gz --init first -o second");
  EXPECT_EQ(Ok("inspect second").summary.fingerprint,
            Ok("inspect both").summary.fingerprint);
  EXPECT_THAT(Ok("train t.csv --init first --l1 2 --cross none").notes,
              testing::AllOf(HasSubstr("--l1 from 1 to 2"),
                             HasSubstr("changing --cross")));
  EXPECT_THAT(UsageErrorOf("train t.csv --init first --bits 12"),
              HasSubstr("--bits cannot be lowered"));
  EXPECT_THAT(UsageErrorOf("train t.csv --init first --numeric i1"),
              HasSubstr("roles in a model cannot change"));
  EXPECT_THAT(UsageErrorOf("train t.csv --init first -o first"),
              HasSubstr("is also used as --init"));
}

TEST_F(ReproducibilityTest, NewAndRetiredColumnsNeedTheirFlags) {
  Fingerprint("a.csv", "y,old,kept\n1,p,q\n", "-o a");
  WriteFile("b.csv", "y,kept,new\n0,q,5\n");
  EXPECT_THAT(Error("train b.csv --init a"), HasSubstr("--ignore"));
  EXPECT_THAT(Error("train b.csv --init a --ignore old"),
              HasSubstr("--add-columns"));
  EXPECT_EQ(
      Trained(
          "b.csv --init a --ignore old --add-columns new --bucket new -o b"),
      Fingerprint("c.csv", "y,old,kept,new\n1,p,q,\n0,,q,5\n", "--bucket new"));
  Ok("eval b b.csv");
}

TEST_F(ReproducibilityTest, ACrossLearnsAnExclusiveOr) {
  std::mt19937 random(1);
  std::string text = "y,a,b\n";
  for (int r = 0; r < 4000; ++r) {
    const uint32_t a = random() % 2;
    const uint32_t b = random() % 2;
    absl::StrAppend(&text, a ^ b, ",", a, ",", b, "\n");
  }
  Fingerprint("x.csv", text, "--alpha 1 -o plain");
  EXPECT_EQ(Trained("x.csv --alpha 1 --cross a:b -o crossed"),
            Trained("x.csv --alpha 1 --cross B:A"));
  EXPECT_GT(*Ok("eval plain x.csv").summary.quality->log_loss, 0.69);
  EXPECT_LT(*Ok("eval crossed x.csv").summary.quality->log_loss, 0.05);
}

TEST_F(ReproducibilityTest,
       GeneratedLogsHaveOneBestLossThatTrainingApproaches) {
  const double best = *Ok("generate --rows 20000 -o t.libsvm --threads 1")
                           .summary.quality->log_loss;
  EXPECT_EQ(Ok("generate --rows 20000 -o t.ffm --threads 3")
                .summary.quality->log_loss,
            best);
  for (const std::string name : {"t.libsvm", "t.ffm"}) {
    const Quality quality = *Ok("train --bits 20 " + name).summary.quality;
    EXPECT_GT(*quality.log_loss, best);
    EXPECT_LT(*quality.normalized_entropy, 0.95);
  }
}

TEST_F(ReproducibilityTest, TheAdLogHasTheSameFeaturesInEveryFormat) {
  const auto trained = [&](const std::string& name, const std::string& roles) {
    Ok("generate --rows 5000 --shape ad-log -o " + name);
    return Ok("train --bits 22 " + name + roles).summary;
  };
  const std::string roles = " --bucket price,age --multi segments";
  const Summary csv = trained("a.csv", roles);
  EXPECT_EQ(trained("a.tsv", roles).fingerprint, csv.fingerprint);
  EXPECT_EQ(trained("a.jsonl", roles).fingerprint, csv.fingerprint);
  WriteFile("joined.csv", absl::StrReplaceAll(ReadFile("a.csv"), {{" ", "_"}}));
  EXPECT_EQ(trained("a.vw", "").fingerprint,
            Trained("joined.csv --bits 22" + roles));
  for (const std::string name : {"a.libsvm", "a.ffm"})
    EXPECT_NEAR(*trained(name, "").quality->log_loss, *csv.quality->log_loss,
                2e-3);
}

using TuningThreadsTest = CommandTest;

TEST_F(TuningThreadsTest, ChangeNothing) {
  Ok("generate --rows 3000 -o t.criteo");
  const std::string line = "tune t.criteo --bits 14 --passes 2 --threads ";
  EXPECT_EQ(Ok(line + "1").summary.fingerprint,
            Ok(line + "3").summary.fingerprint);
}

}  // namespace
}  // namespace ftrl
