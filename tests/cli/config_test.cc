// --config.

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class ConfigTest : public CommandTest {
 protected:
  ConfigTest() { WriteFile("t.csv", "y,a,b,c\n1,p,2,u\n0,q,30,v\n1,p,4,v\n"); }
};

TEST_F(ConfigTest, AFileAsPeopleTypeItEqualsTheFlags) {
  const uint64_t expected =
      Trained("t.csv --alpha 0.5 --ignore a,c --bucket b --max-weight 3");
  for (const char* text :
       {"alpha = 0.5\nignore = a,c\nbucket = b\nmax-weight = 3\n",
        "\xEF\xBB\xBF# Mine\r\n\r\nAlpha=0.5 # tuned\r\nignore = [\"a\", "
        "\"c\"]\r\n--bucket = 'b'\r\nmax_weight = 3",
        "ignore = a\nalpha = 9\nignore = c\n[eval]\nby = a\n[Train]\nalpha = "
        "0.5\nbucket = b\nmax-weight = 3\nresume = false\n"}) {
    WriteFile("conf", text);
    EXPECT_EQ(Trained("t.csv --config conf"), expected) << text;
  }
}

TEST_F(ConfigTest, TheCommandLineWinsAndAFileMayHoldAllElse) {
  WriteFile("conf", "files = t.csv\nalpha = 0.5\nignore = a\noutput = m\n");
  EXPECT_EQ(Trained("--alpha 2 --config conf --ignore c"),
            Trained("t.csv --alpha 2 --ignore c"));
  Ok("inspect m");
}

TEST_F(ConfigTest, MistakesAreNamed) {
  for (const auto& [text, cause] :
       {std::pair{"alpah = 1", "did you mean 'alpha'"},
        {"[trian]\nl1 = 0", "did you mean 'train'"},
        {"alpha = 0,5", "takes one value"},
        {"alpha: 0.5", "name = value"},
        {"alpha = big", "--alpha"},
        {"resume = maybe", "--resume"},
        {"output = \"m#1\"", "never closed"},
        {"cross = [\n\"a:b\",\n]", "on one line"},
        {"l1 = 1\nl1 = 2", "give it once"},
        {"config = conf", "does not take"}}) {
    WriteFile("conf", text);
    EXPECT_THAT(UsageErrorOf("train t.csv --config conf"), HasSubstr(cause));
  }
  EXPECT_THAT(UsageErrorOf("train --config absent"),
              HasSubstr("--config absent"));
}

}  // namespace
}  // namespace ftrl
