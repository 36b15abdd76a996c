// Tests `train --follow`. The Python tests add kills and a server.

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/bytes.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

// Returns the 3,000 rows of one period. Every site is spelt with `prefix`, or
// is empty if that is. `percent` scales the rate of clicks.
std::string PeriodLog(int period, const std::string& prefix = "s",
                      uint64_t percent = 100) {
  std::string text = "click,at,site,device\n";
  for (int r = period * 3000; r < (period + 1) * 3000; ++r) {
    const uint64_t site = MixBits(4 * r + 1) % 8;
    absl::StrAppend(&text, MixBits(4 * r + 2) % 2000 < (site + 1) * percent,
                    ",", 1700000100 + r, ",",
                    prefix.empty() ? "" : absl::StrCat(prefix, site), ",d",
                    MixBits(4 * r + 3) % 3, "\n");
  }
  return text;
}

class FollowTest : public CommandTest {
 protected:
  FollowTest() { std::filesystem::create_directory("logs"); }

  static void Deliver(int period, const std::string& text) {
    WriteFile(absl::StrCat("logs/", period, ".csv"), text);
  }
  static void Deliver(int period) { Deliver(period, PeriodLog(period)); }

  std::string Line(const std::string& more = "") const {
    return absl::StrCat("train logs", flags_,
                        " --follow --exit-when-idle --checkpoint c --resume "
                        "--publish served",
                        more);
  }
  Outcome CatchUp(const std::string& more = "") { return Ok(Line(more)); }
  static Following CountsOf(const Outcome& outcome) {
    return outcome.summary.following.value();
  }
  uint64_t OfOneRun(const std::string& files) {
    return Trained(files + flags_);
  }

  std::string flags_ =
      " --time at --ignore at.* --alpha 0.1 --beta 1 --l1 1 --l2 1 --no-infer";
};

TEST_F(FollowTest, RestartsGiveTheModelOfOneRun) {
  const std::string plain = flags_;
  for (const char* more :
       {"", " --history site,site:device", " --half-life 1h",
        " --factors 8 --factor-bits 10 --history site --threads 3"}) {
    SCOPED_TRACE(more);
    flags_ = plain + more;
    for (const char* path : {"logs", "c", "served"})
      std::filesystem::remove_all(path);
    std::filesystem::create_directory("logs");
    // The names are in natural order, and 3 comes late.
    for (const int period : {1, 2}) Deliver(period);
    CatchUp();
    for (const int period : {10, 9}) Deliver(period);
    CatchUp();
    Deliver(3);
    const Outcome last = CatchUp();
    EXPECT_EQ(CountsOf(last).learned_files, 1);
    const uint64_t expected =
        OfOneRun("logs/1.csv logs/2.csv logs/9.csv logs/10.csv logs/3.csv");
    EXPECT_EQ(last.summary.fingerprint, expected);
    EXPECT_EQ(Ok("inspect served").summary.fingerprint, expected);
    EXPECT_EQ(CountsOf(CatchUp()).publications, 0);
  }
}

TEST_F(FollowTest, NoRowOfADamagedFileIsLearnedUntilItIsCorrected) {
  Deliver(1);
  CatchUp();
  const std::string whole = Zstd(PeriodLog(2));
  for (const std::string& damaged :
       {whole.substr(0, whole.size() - 9), PeriodLog(2) + "maybe,1,s1,d1\n",
        PeriodLog(2, ""), PeriodLog(1)}) {
    Deliver(2, damaged);
    const Outcome outcome = CatchUp();
    EXPECT_THAT(outcome.warnings, HasSubstr("skipping logs/2.csv: "));
    EXPECT_THAT(outcome.summary.objections.value(),
                Contains(HasSubstr("skipped")));
    EXPECT_EQ(outcome.summary.fingerprint, OfOneRun("logs/1.csv"));
  }
  Deliver(2);
  const Outcome outcome = CatchUp();
  EXPECT_THAT(outcome.summary.objections.value(), IsEmpty());
  EXPECT_EQ(outcome.summary.fingerprint, OfOneRun("logs"));
}

TEST_F(FollowTest, ALearnedFileMayGoButMustNotChange) {
  for (const int period : {1, 2}) Deliver(period);
  const Summary first = CatchUp().summary;
  std::filesystem::remove("logs/1.csv");
  Deliver(2);  // The same bytes are no change.
  WriteFile("logs/3.csv.tmp", "click,at");
  EXPECT_EQ(CatchUp().summary.fingerprint, first.fingerprint);
  Deliver(2, PeriodLog(3));
  EXPECT_THAT(Error(Line()), HasSubstr("logs/2.csv"));
}

TEST_F(FollowTest, ThreeFilesThatDriftAlikeAreLearned) {
  for (int period = 1; period <= 6; ++period) Deliver(period);
  CatchUp();
  for (const int period : {7, 8}) {
    Deliver(period, PeriodLog(period, "S"));
    EXPECT_EQ(CountsOf(CatchUp()).skipped_files, 1);
  }
  Deliver(9, PeriodLog(9, "S"));
  const Outcome third = CatchUp();
  EXPECT_THAT(third.warnings, HasSubstr("drifted in the same way"));
  EXPECT_EQ(third.summary.fingerprint, OfOneRun("logs --allow-drift"));
}

TEST_F(FollowTest, AnEmptiedColumnOrNoClicksNeverBecomeUsual) {
  for (int period = 1; period <= 6; ++period) Deliver(period);
  const Summary before = CatchUp().summary;
  for (int period = 7; period <= 10; ++period)
    Deliver(period, PeriodLog(period, ""));
  for (int period = 11; period <= 14; ++period)
    Deliver(period, PeriodLog(period, "s", 0));
  const Outcome outcome = CatchUp();
  EXPECT_EQ(CountsOf(outcome).skipped_files, 8);
  EXPECT_EQ(outcome.summary.fingerprint, before.fingerprint);
}

TEST_F(FollowTest, TheGateLeavesTheServedFileAsItWas) {
  Deliver(1);
  CatchUp();
  const std::string served = ReadFile("served");
  Deliver(2);
  const Outcome held = CatchUp(" --calibration-range 1.5,2");
  EXPECT_THAT(held.summary.objections.value(),
              Contains(HasSubstr("was not published")));
  EXPECT_EQ(ReadFile("served"), served);
  // An export that is behind the model is replaced with no new file.
  EXPECT_EQ(CountsOf(CatchUp()).publications, 1);
  EXPECT_EQ(Ok("inspect served").summary.fingerprint, OfOneRun("logs"));
}

TEST_F(FollowTest, APipeGoesOnFromTheCheckpoint) {
  const std::string line = absl::StrReplaceAll(Line(), {{"logs", "pipe"}});
  for (const int period : {1, 2}) {
    Deliver(period);
    const Outcome outcome = TryWithPipe(line, PeriodLog(period));
    ASSERT_TRUE(outcome.status.ok()) << outcome.status;
    EXPECT_EQ(outcome.summary.fingerprint, OfOneRun("logs"));
    std::filesystem::remove("pipe");
  }
}

TEST_F(FollowTest, RefusesWhatCannotWorkByName) {
  Deliver(1);
  EXPECT_THAT(UsageErrorOf(Line(" --passes 2")), HasSubstr("--passes"));
  EXPECT_THAT(UsageErrorOf(Line(" --order shuffled")), HasSubstr("shuffled"));
  EXPECT_THAT(UsageErrorOf("train logs --publish served"),
              HasSubstr("--follow"));
}

}  // namespace
}  // namespace ftrl
