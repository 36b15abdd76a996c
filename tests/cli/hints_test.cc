// Tests the advice that follows common mistakes on the command line.

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using HintsTest = CommandTest;

TEST_F(HintsTest, FitSuggestsTrain) {
  EXPECT_EQ(UsageErrorOf("fit a.csv -o m.ftrl"),
            "'fit' is not a command (did you mean 'train'?); see ftrl --help");
}

TEST_F(HintsTest, AMissingModelAmongTheInputsSuggestsTheOutputFlag) {
  WriteFile("a.csv", "y,a\n1,p\n0,q\n");
  for (const char* line : {"train a.csv m.ftrl", "train m.ftrl a.csv"}) {
    EXPECT_EQ(
        Try(line).status,
        absl::NotFoundError("cannot read m.ftrl: No such file or directory. "
                            "To save the model there, give -o m.ftrl"));
  }
  for (const char* line : {"train a.csv b.csv", "train b.csv m.ftrl",
                           "train m.ftrl", "train a.csv m.ftrl -o new.ftrl"}) {
    EXPECT_THAT(Error(line), testing::EndsWith("No such file or directory"))
        << line;
  }
}

}  // namespace
}  // namespace ftrl
