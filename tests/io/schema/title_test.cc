// A model's --skip-lines skips titles, and never skips rows silently.

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::HasSubstr;
using TitleTest = CommandTest;

TEST_F(TitleTest, ALaterFileMayHaveTheTitleOrNot) {
  struct Kind {
    std::string name, flags, labelled, unlabelled;
  };
  for (const auto& [name, flags, labelled, unlabelled] : std::vector<Kind>{
           {"t.vw", "", "1 |a x\n0 |a y\n", "|a x\n|a y\n"},
           {"t.svm", "", "1 3:1\n-1 4:2\n", "3:1\n4:2\n"},
           {"t.ffm", "", "1 0:3:1\n0 1:4:2\n", "0:3:1\n1:4:2\n"},
           {"t.csv", "", "y,a,b\n1,p,2\n0,q,3\n", "b,a\n2,p\n3,q\n"},
           {"t.csv", "--no-header --bucket 3", "1,p,2\n0,q,3\n",
            "p,2\nq,3\n"}}) {
    SCOPED_TRACE(labelled);
    WriteFile(name, "Daily export,,\nRows: 2\n" + labelled);
    const uint64_t fingerprint =
        Trained(absl::StrCat(name, " --skip-lines 2 -o m ", flags));
    const uint64_t twice = Trained(name + " --init m");
    EXPECT_NE(twice, fingerprint);
    for (const std::string title :
         {"Daily export,,\nRows: 2\n", "Daily export\n", "\n", ""}) {
      for (const std::string& rows : {unlabelled, labelled}) {
        WriteFile(name, title + rows);
        const bool is_sure = title.ends_with("2\n") || labelled[0] == 'y';
        EXPECT_THAT(Ok("predict m -o p " + name).warnings,
                    is_sure ? testing::Matcher<std::string>("")
                            : HasSubstr("has fewer title lines"))
            << title << rows;
        EXPECT_EQ(ReadLines("p").size(), 2) << title << rows;
      }
      EXPECT_EQ(Trained(name + " --init m"), twice) << title;
    }
  }
}

TEST_F(TitleTest, ATitleThatResemblesRowsOrAHeaderIsStillSkipped) {
  for (const auto& [title, flags, rows] :
       {std::tuple("0,1,2", "--no-header", "1,p,u\n0,q,u\n"),
        {"click,site,os", "--no-header", "1,p,u\n0,q,u\n"},
        {"# columns: y, a, b", "", "y,a,b\n1,p,u\n0,q,u\n"},
        {"Y,a,b", "", "y,a,b\n1,p,u\n0,q,u\n"}}) {
    WriteFile("t.csv", absl::StrCat(title, "\n", rows));
    Ok(absl::StrCat("train t.csv --skip-lines 1 -o m ", flags));
    const Outcome outcome = Ok("predict m t.csv -o p");
    EXPECT_EQ(outcome.summary.rows, 2) << title;
    EXPECT_EQ(outcome.warnings, "") << title;
  }
}

TEST_F(TitleTest, AFirstRowIsKeptThoughItIsBadOrHasOnlyCategories) {
  for (const auto& [name, flags, trained, scored] :
       {std::tuple("t.csv", "--no-header", "1,p,u\n", "p,u\nq,u\n"),
        {"t.csv", "--no-header", "1,p,u\n", "?,p,u\n?,q,u\n"},
        {"t.csv", "--no-header --bucket 3", "1,p,5\n", "1,p,$5\n0,q,5\n"},
        {"t.svm", "", "1 1:1\n", "1 1:1 # c|d\n0 2:1\n"}}) {
    WriteFile(name, absl::StrCat("Title\n", trained));
    Ok(absl::StrCat("train --skip-lines 1 -o m ", name, " ", flags));
    WriteFile(name, scored);
    Ok(absl::StrCat("predict m -o p --max-bad-rows 1 ", name));
    EXPECT_EQ(ReadLines("p").size(), 2) << scored;
  }
}

TEST_F(TitleTest, ASkippedLineThatMayBeARowIsShown) {
  WriteFile("t.csv", "Title\n1,p,u\n0,q,v\n");
  WriteFile("bare.csv", "1,p,u\n0,q,v\n");
  WriteFile("new.csv", "p,u\nq,v\n");
  EXPECT_THAT(
      Ok("train t.csv bare.csv --no-header --skip-lines 1 -o m").warnings,
      HasSubstr("bare.csv: --skip-lines skips '1,p,u'"));
  EXPECT_THAT(Ok("predict m new.csv -o p").warnings,
              HasSubstr("'p,u', which may be a row"));
  EXPECT_EQ(Ok("predict m new.csv -o p --skip-lines 0").summary.rows, 2);
}

TEST_F(TitleTest, AnEmptyFileIsNamed) {
  WriteFile("t.csv", "y,a\n1,p\n0,q\n");
  WriteFile("empty.csv", "");
  WriteFile("header.csv", "y,a\n");
  EXPECT_THAT(Ok("train empty.csv t.csv -o m").notes,
              HasSubstr("skipped empty files: empty.csv"));
  for (const char* files :
       {"empty.csv", "t.csv empty.csv", "empty.csv t.csv"}) {
    EXPECT_THAT(Ok(absl::StrCat("predict m -o p ", files)).warnings,
                HasSubstr("skipped empty files: empty.csv"));
  }
  EXPECT_THAT(Ok("predict m header.csv -o p").warnings, HasSubstr("no rows"));
}

}  // namespace
}  // namespace ftrl
