// Tests the --config flag.

#include <filesystem>

#include "absl/strings/str_cat.h"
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
        "0.5\nbucket = b\nmax-weight = 3\nresume = false\n",
        "; Mine\rresume\r[train] # Ours\r\talpha\t= .5\rignore = [ # Two\r  "
        "'a',\r  c, # Last\r]\rresume = No\r"
        "[default]\rtrain.bucket = b\r\"max-weight\" = 3",
        "alpha = 0.5\f\nignore = ['a' 'c']\nbucket = b\nmax-weight = 3\n\x1A",
        "alpha = 0.5\nignore = a c\nbucket = [b]\nnumeric = []\nmax-weight = "
        "3"}) {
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

TEST_F(ConfigTest, QuotedTextStaysAsItIs) {
  for (const auto& [written, name] : {std::pair{R"("m#1" # A comment)", "m#1"},
                                      {"'a, b'", "a, b"},
                                      {R"("it's = [x]")", "it's = [x]"},
                                      {R"("say \"hi\"")", R"(say "hi")"},
                                      {R"('a\b\')", R"(a\b\)"},
                                      {"it's", "it's"}}) {
    WriteFile("conf", absl::StrCat("output = ", written));
    Ok("train t.csv --config conf");
    EXPECT_TRUE(std::filesystem::exists(name)) << written;
  }
  for (const char* separator : {"'#'", ",", "\",\"", ";", "'"}) {
    WriteFile("conf", absl::StrCat("multi = a\nmulti-separator = ", separator));
    Ok("train t.csv --config conf -o m");
    EXPECT_THAT(separator, HasSubstr(Ok("inspect m")
                                         .summary.inspection->model.schema()
                                         .dialect()
                                         .multi_separator()));
  }
}

TEST_F(ConfigTest, MistakesAreNamedWithTheirLine) {
  for (const auto& [text, cause] :
       {std::pair{"alpah = 1", "did you mean 'alpha'"},
        {"[trian]", "did you mean 'train'"},
        {"[train\nl1 = 0", "no ]"},
        {"alpha = 0,5", "takes one value"},
        {"alpha: 0.5", "name = value: 'alpha = 0.5'"},
        {"--alpha 0.5", "name = value: '--alpha = 0.5'"},
        {"= 1", "no name"},
        {"alpha = big", "--alpha"},
        {"resume = maybe", "--resume"},
        {"output = \"m#1", "never closed"},
        {"output = 'm'1", "follows a closing quote"},
        {"cross = [\n\"a:b\",\n", "never closed"},
        {"cross = [a:b] c", "follows the list"},
        {"l2 = 2", "Give it once"},
        {"config = conf", "does not take"}}) {
    WriteFile("conf", absl::StrCat("l2 = 1\r\n\r\n", text));
    EXPECT_THAT(UsageErrorOf("train t.csv --config conf"),
                testing::AllOf(HasSubstr("conf: line 3: "), HasSubstr(cause)));
  }
  EXPECT_THAT(UsageErrorOf("train --config absent"),
              HasSubstr("--config absent"));
}

}  // namespace
}  // namespace ftrl
