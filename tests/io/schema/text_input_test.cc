// Text as people really save it gives the clean result, or a clear error.

#include <array>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kClean = "click,os,geo\n1,ios,fr\n0,web,de\n1,ios,de\n";

class TextInputTest : public CommandTest {
 protected:
  std::vector<std::string> Predictions(const std::string& name,
                                       const std::string& text,
                                       const std::string& flags = "") {
    WriteFile(name, text);
    Ok("predict m -o p " + name + " " + flags);
    return ReadLines("p");
  }

  const uint64_t clean_ = Fingerprint("clean.csv", kClean, "-o m --l1 0");
};

TEST_F(TextInputTest, OtherWaysToSaveATableGiveTheSameModelAndPredictions) {
  const std::vector<std::string> predictions = Predictions("clean.csv", kClean);
  const auto with = [](absl::string_view from, absl::string_view to) {
    return absl::StrReplaceAll(kClean, {{from, to}});
  };
  for (const std::string& text : std::vector<std::string>{
           with("\n", "\r\n"),
           with("\n", "\r"),
           with("\n", "\n\n"),
           with("\n", "\n \n") + ",,\n,,\n",
           with("\n", ",\n"),
           with(",", ";"),
           with(",", "\t"),
           with(",", "|"),
           with(",", " , "),
           with("click", "Click"),
           with("click", " click "),
           with("click", "\"click\""),
           with("ios", "\"ios\""),
           with("\n1", "\n+1"),
           with("\n0", "\n-1"),
           with("\n1", "\n1.0"),
           with("\n1", "\nTrue"),
           with("\n0", "\nfalse"),
           with("\n1", "\nyes"),
           with("\n0", "\nNO"),
           absl::StrCat("\xEF\xBB\xBF", kClean),
           absl::StrCat("\n,,\n", kClean),
           "sep=;\n" + with(",", ";"),
           "click,os,geo\n1,ios,fr\n0,web,de\n1,ios,de",
           ",click,os,geo\n0,1,ios,fr\n1,0,web,de\n2,1,ios,de\n",
           "geo,click,os\nfr,1,ios\nde,0,web\nde,1,ios\n"}) {
    SCOPED_TRACE(text);
    EXPECT_EQ(Fingerprint("t.csv", text, "--l1 0"), clean_);
    EXPECT_EQ(Predictions("t.csv", text), predictions);
  }
  EXPECT_EQ(Fingerprint("t.csv", absl::StrCat(kClean, ",,\n,,\n"), "--l1 0"),
            clean_);
}

TEST_F(TextInputTest, BadRowsAreLocated) {
  for (const auto& [row, message] : std::map<std::string, std::string>{
           {"2,a,1,1", "line 3, column 1 ('y'): the label '2' is not"},
           {"0.5,a,1,1", "the label '0.5'"},
           {"\33[2J\u009B\u00A3,a,1,1", "'\\x1b[2J\\xc2\\x9b\u00A3'"},
           {",a,1,1", "the label is missing"},
           {"1,a,1", "line 3: the row has 3 cells, but the file has 4 columns"},
           {"1,a,1,1,1", "5 cells, but the file has 4"},
           {"1,a,inf,1", "column 3 ('n'): 'inf' is not a finite number"},
           {"1,a,7e21,1", "exceeds the limit"},
           {"1,a,\"1,500\",1", "--decimal and --thousands"},
           {"1,a,1,-2", "is negative"},
           {"1,a,1e9,1e9", "exceeds the limit"},
           {"1,\xE9,1,1", "not UTF-8"},
           {"1,\"a\"b,1,1", "text follows a closing quote"},
           {"y,c,n,w", "repeats the header"}}) {
    const std::string flags = "--numeric n --weight w";
    EXPECT_THAT(
        Refusal("t.csv", "y,c,n,w\n1,a,1,1\n" + row + "\n0,b,2,1\n", flags),
        AllOf(StartsWith("t.csv, line 3"), HasSubstr(message),
              HasSubstr("--max-bad-rows")));
    const Outcome skipping =
        Ok("train t.csv --max-bad-rows 1 --passes 2 " + flags);
    EXPECT_EQ(skipping.summary.skipped_rows, 1);
    EXPECT_THAT(skipping.warnings, HasSubstr(message));
    EXPECT_EQ(skipping.summary.fingerprint,
              Fingerprint("u.csv", "y,c,n,w\n1,a,1,1\n0,b,2,1\n",
                          flags + " --passes 2"));
  }
  EXPECT_THAT(Refusal("t.csv", "y,c\n2,a\n2,a\n", "--max-bad-rows 1"),
              HasSubstr("more than the 1 bad row"));
}

TEST_F(TextInputTest, LineNumbersCountEveryLineWhereverBlocksAreCut) {
  for (block_bytes_ = 1; block_bytes_ < 40; block_bytes_ += 3) {
    EXPECT_THAT(Refusal("t.csv", "title\n\ny,c\n1,\"a\nb\"\n\n0,c\r\n7,d\n",
                        "--skip-lines 1"),
                StartsWith("t.csv, line 8,"));
  }
}

TEST_F(TextInputTest, ASkippedRowKeepsItsLineInPredictions) {
  EXPECT_THAT(
      Predictions("t.csv", "os,geo\nios,fr\nios\nweb,de\n", "--max-bad-rows 1"),
      ElementsAre(StartsWith("0."), "nan", StartsWith("0.")));
  WriteFile("t.csv", "y,c\n1,a\n7,a\n");
  Ok("train t.csv --max-bad-rows 1 --predictions p");
  EXPECT_THAT(ReadLines("p"), ElementsAre("0.5", "nan"));
}

TEST_F(TextInputTest, ATitleWithNoHeaderUnderItNamesSkipLines) {
  const std::string titled = absl::StrCat("Daily report\n", kClean);
  EXPECT_THAT(Refusal("t.csv", "Report,,\nhit,a,w\n", "--weight w"),
              AllOf(HasSubstr("--skip-lines"), Not(HasSubstr("did you mean"))));
  EXPECT_THAT(Refusal("t.csv", titled, "--no-header"),
              HasSubstr("--skip-lines"));
  EXPECT_THAT(Refusal("t.vw", "Report\n1 |a x\n"), HasSubstr("--skip-lines"));
  EXPECT_EQ(Fingerprint("t.csv", titled, "--skip-lines 1 --l1 0"), clean_);
}

TEST_F(TextInputTest, QuotedCellsSurviveAnyCut) {
  const std::string text =
      "y,c\n1,\"tea, \"\"green\"\"\nloose\"\n0,12\" pipe\n1,\"\"\"\"\n";
  const uint64_t whole = Fingerprint("t.csv", text);
  EXPECT_EQ(Ok("train t.csv").summary.rows, 3);
  for (block_bytes_ = 1; block_bytes_ < text.size(); ++block_bytes_) {
    EXPECT_EQ(Trained("t.csv"), whole);
  }
  EXPECT_THAT(Refusal("t.csv", "y,c\n1,\"a\n0,b\n", "--max-bad-rows 9"),
              HasSubstr("line 2: a quote is never closed"));
  EXPECT_EQ(Ok("train t.csv --no-quotes").summary.rows, 2);
}

TEST_F(TextInputTest, StrayQuotesThatSwallowRowsAreLocated) {
  const std::string text =
      "y,q,k\n0,a,x\n1,\"best tv,x\n\n0,b,y\n1,tv 55\",z\n0,f,w\n";
  for (const std::string& saved :
       {text, absl::StrReplaceAll(text, {{",", "\t"}, {"\n", "\r\n"}})}) {
    WriteFile("t.csv", saved);
    EXPECT_EQ(Ok("train t.csv --no-quotes").summary.rows, 5);
    EXPECT_EQ(Ok("train t.csv --quotes").summary.rows, 3);
    Fingerprint("q.csv", "y,q,k\n1,a,b\n", "-o q");
    for (const char* line :
         {"train t.csv --max-bad-rows 9", "predict q t.csv -o p",
          "eval q t.csv", "pack t.csv -o pack"}) {
      EXPECT_THAT(Error(line), AllOf(HasSubstr("t.csv, line 3: a quoted cell"),
                                     HasSubstr("--no-quotes")));
    }
  }
  EXPECT_THAT(Refusal("t.csv", "y,q,k\n1,\"a,b\",\"5\n0,c,d\n1,e,7\"\n"),
              HasSubstr("look like rows"));
  WriteFile("t.csv", "y,q\n1,\"Dear all\nthanks, bye\"\n0,b\n");
  EXPECT_EQ(Ok("train t.csv").warnings, "");
}

TEST_F(TextInputTest, RowsOfEmptyCellsKeepTheirPlacesAmongPredictions) {
  Fingerprint("t.csv", "y,os\n1,ios\n", "-o m");
  EXPECT_EQ(Predictions("t.csv", "os\nios\n\"\"\r\n\nweb\n\n").size(), 4);

  Fingerprint("t.csv", kClean, "--l1 0 -o m");
  std::mt19937 random(1);
  for (const uint32_t block_bytes : {1, 7, 64, 4096}) {
    block_bytes_ = block_bytes;
    std::string text = "os,geo\n";
    std::string objects;
    for (int row = 0; row < 200; ++row) {
      const bool empty = row < 3 || (row < 199 && random() % 3 > 0);
      text += empty ? std::array{",\n", " ,\r\n", ",,,\n",
                                 "\"\",\n\n"}[random() % 4]
                    : "ios,fr\n";
      objects += empty ? "{}\n"
                       : R"({"os":"ios","geo":"fr"})"
                         "\n";
    }
    const std::vector<std::string> expected = Predictions("t.jsonl", objects);
    EXPECT_EQ(Predictions("t.csv", text), expected);
    EXPECT_EQ(Predictions("t.csv", text + ",\n\n,\r\n,"), expected);
    EXPECT_THAT(
        Ok("predict m t.csv -o p").warnings,
        HasSubstr("end with rows of empty cells, which get no prediction"));
  }
}

TEST_F(TextInputTest, MissingIsNoFeatureAndDiffersFromZero) {
  const uint64_t none = Fingerprint("t.csv", "y,n\n1,\n", "--bucket n");
  for (const std::string word : {"NA", "NaN", "null"}) {
    EXPECT_EQ(Fingerprint("t.csv", "y,n\n1," + word, "--bucket n"), none);
    EXPECT_EQ(Fingerprint("t.csv", "y,n\n1," + word, "--numeric n"), none);
  }
  EXPECT_NE(Fingerprint("t.csv", "y,n\n1,0\n", "--bucket n"), none);
}

TEST_F(TextInputTest, CategoriesAreDecidedOnTheirText) {
  const auto of = [&](const std::string& cell) {
    return Fingerprint("t.csv", "y,c\n1," + cell);
  };
  EXPECT_EQ(of("731"), of("731.0"));
  EXPECT_EQ(of("TRUE"), of(" true"));
  EXPECT_NE(of("007"), of("7"));
  EXPECT_NE(of("18446744073709551615"), of("18446744073709551614"));
  EXPECT_NE(of("é"), of("è"));
  EXPECT_NE(of("News"), of("news"));
}

TEST_F(TextInputTest, EachFileOfARunHasItsOwnOrderOfColumns) {
  WriteFile("a.csv", "y,site,ad\n1,s,t\n");
  WriteFile("b.csv", "y,ad,site\n0,u,v\n");
  EXPECT_EQ(Trained("a.csv b.csv a.csv --allow-overlap"),
            Fingerprint("c.csv", "y,site,ad\n1,s,t\n0,v,u\n1,s,t\n"));
}

TEST_F(TextInputTest, ANumberPastTheLimitIsNamedWithItsColumn) {
  WriteFile("a.csv", "y,price\n1,2\n0,1e13\n");
  EXPECT_THAT(Error("train a.csv --numeric price"),
              HasSubstr("'price'): '1e13' exceeds the limit"));
}

TEST_F(TextInputTest, ValuesMeanTheSameHoweverTheyAreSpelt) {
  const uint64_t plain = Fingerprint(
      "a.vw", "1 | 1:+.5 2:+2.5 3:+1 4 5:-.125 6:+0 7:+12 8:+.75\n-1 | 1 2\n");
  const std::string pairs =
      " 1:0.5 2:2.50e+00 3:1 4:1.0 5:-1.25e-01 6:0.0 7:12 8:0.7500000000000001";
  EXPECT_EQ(Fingerprint("b.vw", "1 |" + pairs + " \n-1 | 1:1 2\n"), plain);
  EXPECT_EQ(Fingerprint("c.libsvm", "1" + pairs + " qid:3 \n-1 1:1 2:1#9\n"),
            plain);
}

TEST_F(TextInputTest, PredictBindsColumnsByName) {
  EXPECT_EQ(Predictions("t.csv", "geo,note,os\nfr,x,ios\n")[0],
            Predictions("clean.csv", kClean)[0]);
  WriteFile("t.csv", "geo,note\nfr,x\n");
  EXPECT_THAT(Error("predict m t.csv -o p"),
              HasSubstr("the column os is missing"));
  WriteFile("t.csv", "geo,os\nfr,ios\n");
  EXPECT_THAT(Error("eval m t.csv"),
              HasSubstr("the label column 'click' is missing"));
}

TEST_F(TextInputTest, AHeaderlessFileOneColumnShortHasNoLabel) {
  Fingerprint("t.tsv", "1\t0\t1\n0\t1\t0\n", "--no-header --l1 0 -o m");
  EXPECT_EQ(Predictions("u.tsv", "0\t1\n")[0],
            Predictions("v.tsv", "1\t0\t1\n")[0]);
  WriteFile("u.tsv", "\t\n0\t1\n\t\n");
  EXPECT_THAT(Ok("predict m u.tsv -o p").warnings,
              HasSubstr("1 row with nothing but delimiters"));
  for (const char* text : {"0\n", "1\t0\t1\t1\n"}) {
    WriteFile("u.tsv", text);
    EXPECT_THAT(Error("predict m u.tsv -o p"),
                HasSubstr("3 columns are expected"));
  }
  EXPECT_EQ(Fingerprint("t.csv", "1,ios,fr\n0,web,de\n1,ios,de\n",
                        "--columns click,os,geo --l1 0"),
            clean_);
}

TEST_F(TextInputTest, IdsAreEchoedExactlyAndStayOneCell) {
  const std::string text = "id,os,geo\n007,ios,fr\n\"a,\"\"b\"\"\",ios,fr\n";
  EXPECT_THAT(Predictions("t.csv", text, "--id id"),
              ElementsAre(StartsWith("007\t0."), StartsWith("a,\"b\"\t0.")));
  EXPECT_THAT(Predictions("t.csv", text, "--id id --header id,click"),
              ElementsAre("id,click", StartsWith("007,0."),
                          StartsWith("\"a,\"\"b\"\"\",0.")));
  EXPECT_THAT(UsageErrorOf("predict m t.csv -o p --header id,click"),
              HasSubstr("--id"));
  EXPECT_THAT(UsageErrorOf("predict m t.csv -o p --id os"),
              HasSubstr("--ignore"));
}

TEST_F(TextInputTest, ListsAndRepeatsAreSummed) {
  const uint64_t summed = Fingerprint("t.vw", "1 |k red:2 blue\n");
  EXPECT_EQ(Fingerprint("t.vw", "1 |k red blue red\n"), summed);
  EXPECT_EQ(Fingerprint("t.csv", "y,k\n1,\"red, blue,,red\"\n", "--multi k"),
            summed);
  EXPECT_EQ(Fingerprint("t.csv", "y,k\n1,red|blue|red\n",
                        "--multi k --multi-separator | --delimiter ,"),
            summed);
}

TEST_F(TextInputTest, LibsvmIndicesAreNames) {
  EXPECT_EQ(
      Fingerprint("t.libsvm",
                  "# made by hand\n+1 qid:7 2:4E-3\t1:.5 0:1 # note\n-1\n0 "
                  "18446744073709551615:1#x\n"),
      Fingerprint("t.vw",
                  "1 | 0 1:0.5 2:0.004\n0 |\n0 | 18446744073709551615\n"));
  for (const std::string pair :
       {"7:nan", "7:inf", "7:", "7:7e21", "7", "7:1:1", "|a"}) {
    EXPECT_THAT(Refusal("t.libsvm", "1 1:1\n1 " + pair),
                StartsWith("t.libsvm, line 2, column"));
  }
}

TEST_F(TextInputTest, AVwRowWithNoLabelIsForPredictOnly) {
  EXPECT_THAT(Refusal("t.vw", "1|a x\n"), HasSubstr("makes it a tag"));
  for (const std::string row :
       {"1 |a x:nan", "1 |a x:", "1 -2 |a x", "1 |a:1e9 x:1e9", "1 1:1"}) {
    EXPECT_THAT(Refusal("t.vw", row), StartsWith("t.vw, line 1"));
  }
  Fingerprint("t.vw", "1 |a x\n", "-o m");
  EXPECT_THAT(
      Predictions("t.vw", "1|a x\n|a x\n1 'b c|a x\n", "--max-bad-rows 1"),
      ElementsAre(StartsWith("1\t0."), StartsWith("0."), EndsWith("nan")));
}

TEST_F(TextInputTest, TheFirstLineTellsAnUnnamedFormat) {
  for (const auto& [text, format] : std::map<std::string, std::string>{
           {kClean, "csv"},
           {"y\ta\n1\tb\n", "tsv"},
           {"1 |a x\n", "vw"},
           {"# c\n1\n-1 3:1\n", "libsvm"},
           {"1 0:3:1\n", "libffm"},
           {"1" + std::string(39, '\t') + "x\n", "criteo"}}) {
    WriteFile("part-0", text);
    EXPECT_THAT(Ok("train part-0").notes, HasSubstr("looks like " + format));
  }
  EXPECT_THAT(Refusal("part-0", "hello world\n"), HasSubstr("--format"));
}

TEST_F(TextInputTest, MistakesInFlagsAreRefusedWithTheNearMatch) {
  for (const auto& [flags, message] : std::map<std::string, std::string>{
           {"--alpha 0", "--alpha must be"},
           {"--alpha nan", "--alpha must be"},
           {"--l1 -1", "--l1 must be"},
           {"--bits 99", "--bits must be from 1 to 40"},
           {"--passes -1", "not a whole number"},
           {"--threads 0", "--threads must be"},
           {"--ignore goe,os", "matches no column"},
           {"--numeric gea", "did you mean 'geo'"},
           {"--cross os:gea", "did you mean 'geo'"},
           {"--cross os", "with colons"},
           {"--cross os:os", "with itself"},
           {"--numeric os --bucket os", "named in both"},
           {"--format cvs", "is not one of"},
           {"--alhpa 1", "did you mean '--alpha'"},
           {"--eta 1", "did you mean '--alpha'"},
           {"--learning_rate 1", "did you mean '--alpha'"},
           {"-b 20", "is --bits here"},
           {"-q ab", "--cross"},
           {"--resume", "need --checkpoint"},
           {"-o clean.csv", "is also used as an input"},
           {"-o x --predictions ./x", "is also used as -o"}}) {
    EXPECT_THAT(UsageErrorOf("train clean.csv " + flags), HasSubstr(message));
  }
  EXPECT_THAT(Error("train clean.csv -o nowhere/m"),
              HasSubstr("folder does not exist"));
  EXPECT_EQ(ReadFile("clean.csv"), kClean);
}

TEST_F(TextInputTest, NoRowsIsAnErrorButOneClassTrains) {
  EXPECT_THAT(Refusal("t.csv", ""), HasSubstr("no rows"));
  EXPECT_THAT(Refusal("t.csv", "y,a\n"), HasSubstr("no rows"));
  WriteFile("t.csv", "y,a\n1,b\n");
  const Quality quality = *Ok("train t.csv").summary.quality;
  EXPECT_TRUE(quality.log_loss);
  EXPECT_FALSE(quality.auc);
}

}  // namespace
}  // namespace ftrl
