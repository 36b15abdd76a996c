// Text as warehouses spell it: with its flags it gives the clean result, and
// without them an error that names them.

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "io/schema/dialects.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using std::string_literals::operator""s;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class DialectTest : public CommandTest {
 protected:
  struct Spelling {
    std::string text;
    std::string flags;
    std::string clean;
    std::string roles = {};
  };

  // The flags but --encoding are stored in the model, its export and a packed
  // file.
  void ExpectAsClean(const std::string& name, const Spelling& spelling) {
    const uint64_t clean = Fingerprint("clean.csv", spelling.clean,
                                       "-o clean --l1 0 " + spelling.roles);
    const std::string flags = spelling.flags + " " + spelling.roles;
    EXPECT_EQ(Fingerprint(name, spelling.text, "-o m --l1 0 " + flags), clean);
    Ok(absl::StrCat("pack -o t.pack ", name, " ", flags));
    EXPECT_EQ(Trained("t.pack --l1 0"), clean);
    Ok("predict clean clean.csv -o expected");
    Ok("export m --text -o e");
    for (const char* model : {"m ", "e "}) {
      Ok(absl::StrCat(
          "predict -o p ", model, name, " ",
          spelling.flags.starts_with("--encoding") ? spelling.flags : ""));
      EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
    }
  }

  void ExpectNeedsFlag(const std::string& flag, const Spelling& spelling) {
    ExpectAsClean("t.csv", spelling);
    EXPECT_THAT(Refusal("t.csv", spelling.text, spelling.roles),
                HasSubstr(flag));
  }
};

TEST_F(DialectTest, HiveText) {
  const std::string text = "0\1shop\1\\N\1a\2b\n1\1news\0017\1\\N\n";
  for (const std::string delimiter : {"\\x01", "\\001"})
    ExpectAsClean("000000_0",
                  {text,
                   "--columns y,s,n,m --multi-separator \\x02 --missing \\N "
                   "--delimiter " +
                       delimiter,
                   "y,s,n,m\n0,shop,,\"a,b\"\n1,news,7,\n", "--multi m"});
  EXPECT_THAT(Refusal("000000_0", text),
              AllOf(HasSubstr("--delimiter"), HasSubstr("--multi-separator"),
                    HasSubstr("--missing")));
  EXPECT_EQ(Trained("000000_0 --delimiter \\x01 --no-header --multi 4"),
            Fingerprint("clean.csv", "0,shop,,\"a,b\"\n1,news,7,\n",
                        "--no-header --multi 4"));
}

TEST_F(DialectTest, SparksEscapes) {
  for (block_bytes_ = 1; block_bytes_ < 60; block_bytes_ += 7) {
    ExpectNeedsFlag(
        "--escape",
        {"y,t,s\n0,\"tv 55\\\", black\",shop\n1,\"a\\\\\",\"b\\\"\nc\"\n",
         "--escape \\",
         "y,t,s\n0,\"tv 55\"\", black\",shop\n1,a\\,\"b\"\"\nc\"\n"});
  }
}

TEST_F(DialectTest, PostgresLabels) {
  ExpectAsClean("t.csv", {"y,a\nt,x\nf,z\nT,x\n", "", "y,a\n1,x\n0,z\n1,x\n"});
}

TEST_F(DialectTest, MarksInNumbers) {
  const std::string roles = "--bucket b --numeric n --weight w";
  const std::string clean =
      "y,b,n,w,c\n1,1828.09,-0.5,1.5,\"1,5\"\n0,896.66,1204,1,1.000\n";
  const uint64_t expected = Fingerprint("clean.csv", clean, roles);
  for (const auto& [text, flags] :
       {std::pair(
            "y;b;n;w;c\n1;1.828,09;-0,5;1,5;1,5\n0;896,66;1.204;1;1.000\n",
            " --decimal , --thousands ."),
        {"y,b,n,w,c\n1,\"1,828.09\",-0.5,1.5,\"1,5\"\n0,896.66,\"1,204\",1,1."
         "000\n",
         " --thousands ,"}}) {
    EXPECT_EQ(Fingerprint("t.csv", text, roles + flags), expected) << text;
  }
  ExpectNeedsFlag("--thousands", {"y;n\n1;1,204\n0;7\n", "--thousands ,",
                                  "y,n\n1,1204\n0,7\n", "--numeric n"});
  for (const std::string cell : {"1.5", "12.3.567", ".123", "1,2,3"})
    EXPECT_THAT(Refusal("t.csv", "y;n\n1;" + cell,
                        "--numeric n --thousands . --decimal ,"),
                HasSubstr("line 2"))
        << cell;
}

TEST_F(DialectTest, LabelsFollowTheMarksToo) {
  for (const std::string label : {".0", "0.", "1.", "1.0", "1.000"})
    EXPECT_THAT(Refusal("t.csv", "y;a\n" + label + ";x\n", "--thousands ."),
                HasSubstr("line 2"))
        << label;
  const uint64_t clean = Fingerprint("t.csv", "y,a\n1,x\n0,z\n");
  EXPECT_EQ(Fingerprint("t.csv", "y;a\n1,0;x\n-1;z\n", "--thousands ."), clean);
}

TEST_F(DialectTest, ThousandsInCountsAreNeverDropped) {
  ExpectNeedsFlag(
      "--thousands",
      {"campaign;c;i\nBrand;8;12.000\n", "--thousands .",
       "campaign,c,i\nBrand,8,12000\n", "--clicks c --impressions i"});
  EXPECT_EQ(Trained("t.csv --clicks c --impressions i --decimal ."),
            Fingerprint("12.csv", "campaign,c,i\nBrand,8,12\n",
                        "--clicks c --impressions i"));
}

TEST_F(DialectTest, MissingValuesInEveryRole) {
  ExpectNeedsFlag(
      "'--'",
      {"y,c,n,b,m,t\n1,--,--,(none),--,--\n0,a,1,2,\"x,(none)\",2024-03-14\n",
       "--missing=-- --missing (none)",
       "y,c,n,b,m,t\n1,,,,,\n0,a,1,2,x,2024-03-14\n",
       "--numeric n --bucket b --multi m --ignore t"});
}

TEST_F(DialectTest, NullWordsInEveryRole) {
  ExpectAsClean(
      "t.csv",
      {"y,c,n,b,m\n1,\\N,NULL,\\N,NULL\n0,null,1,2,\"x,\\N\"\n",
       "--missing \\N --missing NULL", "y,c,n,b,m\n1,,,,\n0,null,1,2,x\n",
       "--no-infer --numeric n --bucket b --multi m"});
}

TEST_F(DialectTest, AColumnHasItsOwnSeparators) {
  ExpectAsClean("t.csv", {"y,m,k\n1,\"['a', 'b']\",a|b\n0,a|c\2d,\"c,d\"\n",
                          "--separators M=,|[]'\\x02",
                          "y,m,k\n1,\"a,b\",a|b\n0,\"a,c,d\",\"c,d\"\n",
                          "--no-infer --multi m,k"});
  for (const std::string entry : {"m", "m=", "m=\\x3d", "m=\u00E9"})
    EXPECT_THAT(UsageErrorOf("train t.csv --multi m --separators " + entry),
                HasSubstr("COLUMN=BYTES"));
}

TEST(MergeDialectTest, KeepsTheNullWordsAndOneEntryForEachColumn) {
  Dialect stored;
  for (const char* word : {"NULL", "\\N", "old"}) stored.add_missing(word);
  for (const char* entry : {"b=;", "c=|"}) stored.add_separators(entry);
  Dialect asked;
  asked.add_missing("-");
  for (const char* entry : {" B =\\x5ct", "a=x=\\t,"})
    asked.add_separators(entry);
  for (int round = 0; round < 2; ++round) {
    MergeDialect(asked, stored);
    EXPECT_THAT(stored.missing(), ElementsAre("-", "NULL", "\\N"));
    EXPECT_THAT(stored.separators(), ElementsAre("a=x=\t,", "b=t\\", "c=|"));
  }
  EXPECT_THAT(SpellingFlags(stored),
              ElementsAre(testing::Pair("--missing", "-")));
  asked.Clear();
  asked.set_multi_separator(";");
  MergeDialect(asked, stored);
  EXPECT_TRUE(stored.separators().empty());
}

TEST_F(DialectTest, ALenientTimeIsMissingUntilTimeIsStatedAlone) {
  const std::string flags = "--no-infer --time t --lenient t,absent";
  EXPECT_EQ(
      Fingerprint("t.csv", "y,t\n1,2024-03-14\n0,soon\n", flags + " -o m"),
      Fingerprint("clean.csv", "y,t\n1,2024-03-14\n0,\n", flags));
  Ok("predict m t.csv -o p");
  EXPECT_THAT(Error("predict m t.csv -o p --time t"), HasSubstr("'soon'"));
}

TEST_F(DialectTest, AKeyThatComesLateIsLenientToo) {
  Fingerprint("t.csv", "y,a,x\n1,k,0.5\n0,k,unknown\n",
              "--no-infer --bucket x --lenient x --l1 0 -o m");
  std::string rows;
  for (int r = 0; r < 20000; ++r) rows += "{\"a\": \"k\"}\n";
  WriteFile("late.jsonl", rows + "{\"a\": \"k\", \"x\": \"unknown\"}\n");
  Ok("predict m t.csv -o expected");
  Ok("predict m late.jsonl -o p");
  EXPECT_EQ(ReadLines("p").back(), ReadLines("expected").back());
}

TEST_F(DialectTest, ALateDecimalCommaIsNeitherSkippedNorACategory) {
  std::string points = "y;x\n";
  for (int r = 0; r < 2000; ++r) points += "1;1.204\n";
  for (const std::string flags :
       {"--numeric x --lenient x", "--bucket x --lenient x",
        "--numeric x --max-bad-rows 9", "--weight x --max-bad-rows 9"}) {
    for (const char* row : {"0;12,5\n", "0;1.417,26 \u20AC\n"})
      EXPECT_THAT(Refusal("t.csv", points + row, "--no-infer " + flags),
                  HasSubstr("--decimal"))
          << flags;
  }
  EXPECT_THAT(Refusal("t.csv", "y;x\n0;12,5\n0;n.a.\n1;1.204\n",
                      "--no-infer --bucket x --lenient x"),
              AllOf(HasSubstr("line 4"), HasSubstr("--thousands")));
}

TEST_F(DialectTest, Encodings) {
  const std::string clean = "y,city\n1,K\u00F6ln\n0,a\n";
  const std::string latin = "y,city\n1,K\xF6ln\n0,a\n";
  std::string wide = "\xFF\xFE";
  for (const char c : latin) wide += {c, '\0'};
  ExpectNeedsFlag("--encoding", {latin, "--encoding latin1", clean});
  ExpectNeedsFlag("--encoding", {wide, "--encoding utf-16", clean});
  // A later file in UTF-8 is not read in the encoding of the first.
  Ok("predict m clean.csv -o p");
  EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
  EXPECT_EQ(Trained("clean.csv --init m"), Trained("clean.csv --init clean"));
  EXPECT_EQ(Fingerprint("t.csv.gz", Gzip(wide), "--encoding UTF-16"),
            Trained("clean.csv"));
  EXPECT_THAT(
      Refusal("t.csv", wide.substr(0, wide.size() - 1), "--encoding utf-16"),
      HasSubstr("t.csv"));
  EXPECT_THAT(Refusal("t.csv", clean + "1,a\0b\n"s), HasSubstr("NUL"));
  EXPECT_THAT(Refusal("t.csv", clean, "--encoding klingon"),
              HasSubstr("--encoding"));
}

TEST_F(DialectTest, ABaseMarginIsAsVowpalWabbits) {
  EXPECT_EQ(Fingerprint("t.csv", "y,b,c\n1,-2.5,x\n0,0.5,z\n",
                        "--base-margin b -o m"),
            Fingerprint("t.vw", "1 1 -2.5 |c x\n-1 1 0.5 |c z\n"));
  WriteFile("new.csv", "c\nx\n");
  EXPECT_THAT(Error("predict m new.csv"), HasSubstr("the column b is missing"));
}

TEST_F(DialectTest, CategoryBeatsAGlob) {
  WriteFile("t.csv", "y,n1,n2\n1,5,x\n");
  EXPECT_EQ(Trained("t.csv --bucket n* --category n2"),
            Trained("t.csv --bucket n1"));
}

TEST_F(DialectTest, FoldersGiveColumns) {
  std::filesystem::create_directories("logs/dt=2024-03-14/geo=a%2Fb");
  std::filesystem::create_directories(
      "logs/dt=2024-03-15/geo=__HIVE_DEFAULT_PARTITION__");
  WriteFile("logs/dt=2024-03-14/geo=a%2Fb/0.csv", "y,s\n1,x\n");
  WriteFile("logs/dt=2024-03-15/geo=__HIVE_DEFAULT_PARTITION__/0.csv",
            "y,s\n0,z\n");
  const std::string flat = "y,s,dt,geo\n1,x,2024-03-14,a/b\n0,z,2024-03-15,\n";
  EXPECT_EQ(Trained("logs --partition-columns"), Fingerprint("t.csv", flat));
  EXPECT_EQ(Trained("logs --time dt -o m"), Trained("t.csv --time dt"));
  EXPECT_EQ(Ok("eval m logs --since 2024-03-15 --by geo").summary.rows, 1);
  const Outcome without = Ok("train logs --no-infer");
  EXPECT_EQ(without.summary.fingerprint, Trained("t.csv --ignore dt,geo"));
  EXPECT_THAT(without.notes, HasSubstr("--partition-columns"));
}

TEST_F(DialectTest, FlagsForTablesAreRefusedElsewhere) {
  for (const std::string flag :
       {"--missing", "--decimal", "--thousands", "--escape", "--time",
        "--category", "--base-margin"})
    EXPECT_THAT(Refusal("t.vw", "1 |a b\n", flag + " ,"),
                AllOf(HasSubstr(flag), Not(HasSubstr("line"))));
}

}  // namespace
}  // namespace ftrl
