// VW text is read as Vowpal Wabbit's --audit shows, but by a model that has
// learned it otherwise.

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

struct DisputedRow {
  std::string row, under_rule_2, under_rule_1;
};

const std::vector<DisputedRow>& DisputedRows() {
  static const auto* const rows = new std::vector<DisputedRow>{
      {"|n :3 :4", "|n :3 1:4", "|n :7"},
      {"|n :0 :4", "|n 1:4", "|n :4"},
      {"|n:2 :3 a :4 :1 |n :5", "|n :11 a:2 1:8 2:2", "|n :21 a:2"},
      {"|n:2 c:text", "|n c:text", "|n c:text c:text"},
      {"|n:0 c:text :3", "|n c:text", "|n"}};
  return *rows;
}

class ReadingRuleTest : public CommandTest {
 protected:
  static int Version(const std::string& path) { return ReadFile(path)[8]; }

  static std::string Among(const std::string& row) {
    return absl::StrCat("0 |n :1 c:text\n1 ", row, "\n0 |m b\n");
  }
};

TEST_F(ReadingRuleTest, AFreshModelReadsAsVowpalWabbitAndIsMarkedOnlyThen) {
  for (const auto& [row, same, unused] : DisputedRows()) {
    SCOPED_TRACE(row);
    const uint64_t expected =
        Fingerprint("plain.vw", Among(same), "--l1 0 -o plain");
    EXPECT_EQ(Version("plain"), 1);
    EXPECT_EQ(Fingerprint("t.vw", Among(row), "--l1 0 -o m"), expected);
    Ok("tune t.vw --alpha 0.1,0.2 --bits 8 -o tuned");
    Ok("export m -o e");
    Ok("export m --text -o text");
    Ok("pack t.vw -o t.pack");
    Ok("pack t.pack -o again.pack");
    EXPECT_EQ(Trained("again.pack --l1 0 -o packed"), expected);
    for (const char* path :
         {"m", "tuned", "e", "t.pack", "again.pack", "packed"})
      EXPECT_EQ(Version(path), 2) << path;
    EXPECT_EQ(ReadLines("text")[0], "# ftrl export 2");

    Ok("pack plain.vw -o unmarked.pack");
    EXPECT_THAT(Ok("eval m unmarked.pack").warnings,
                HasSubstr("pack them again"));
    EXPECT_EQ(Ok("eval m t.pack").warnings, "");

    Ok("predict plain plain.vw -o expected");
    for (const std::string model : {"m", "e", "text"}) {
      EXPECT_EQ(Ok("predict " + model + " t.vw -o p").warnings, "");
      EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
    }
  }
}

TEST_F(ReadingRuleTest, RowsThatTheRulesAgreeOnMarkNothing) {
  WriteFile("t.vw",
            "1 |n :3 |n :4 |m :1 :0 |k:1 c:text |x:2 c:text :1 :2\n7 |n :3 "
            ":4\n1 |n :3 :4 a:nan\n");
  Ok("train t.vw --ignore x --max-bad-rows 2 -o m");
  Ok("pack t.vw --ignore x --max-bad-rows 2 -o t.pack");
  EXPECT_EQ(Version("m"), 1);
  EXPECT_EQ(Version("t.pack"), 1);
}

TEST_F(ReadingRuleTest, AnUnmarkedModelReadsTheOldWayAndWarns) {
  Fingerprint("first.vw", Among("|n :2 a"), "--l1 0 -o old");
  for (const auto& [row, unused, same] : DisputedRows()) {
    SCOPED_TRACE(row);
    const uint64_t expected =
        Fingerprint("plain.vw", Among(same), "--init old");
    EXPECT_EQ(Fingerprint("t.vw", Among(row), "--init old -o m"), expected);
    EXPECT_EQ(Version("m"), 1);
    EXPECT_EQ(Ok("predict old plain.vw -o expected").warnings, "");
    EXPECT_THAT(Ok("predict old t.vw -o p").warnings,
                HasSubstr("t.vw, line 2: "));
    EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
    Ok("pack t.vw -o t.pack");
    EXPECT_THAT(Ok("eval old t.pack").warnings,
                HasSubstr("how they were packed"));
  }
}

TEST_F(ReadingRuleTest, ACheckpointFromBeforeTheFirstSuchRowResumesExactly) {
  block_bytes_ = 16;
  WriteFile("t.vw", "1 |n a\n0 |n b\n1 |n c\nbad\n1 |n :3 :4\n");
  Ok("train t.vw --max-bad-rows 1 -o whole");
  Error("train t.vw -o m --checkpoint c --checkpoint-rows 1");
  EXPECT_EQ(Version("c"), 1);
  Ok("train t.vw -o m --checkpoint c --resume --max-bad-rows 1");
  EXPECT_EQ(ReadFile("m"), ReadFile("whole"));
}

TEST_F(ReadingRuleTest, GoldenFilesOfEitherRulePredictAsTheyDid) {
  const std::string golden = root_ + "/tests/golden/";
  for (const auto& [model, predictions] :
       {std::pair("v1-vw-model.ftrl", "v1-vw-model"),
        {"v2-model.ftrl", "v2-model"},
        {"v2-checkpoint.ftrl", "v2-model"},
        {"v2-export.ftrl", "v2-model"},
        {"v2-export.txt", "v2-model"}}) {
    Ok(absl::StrCat("predict ", golden, model, " ", golden, "rows.vw -o p"));
    EXPECT_EQ(ReadFile("p"), ReadFile(golden + predictions + ".predictions"))
        << model;
  }
  Ok("train " + golden + "v2.pack --bits 10 --l1 0.1 -o m");
  EXPECT_EQ(ReadFile("m"), ReadFile(golden + "v2-model.ftrl"));

  // A run that began under rule 1 ends under it.
  WriteFile("c", ReadFile(golden + "v1-vw-checkpoint.ftrl"));
  Ok("train " + golden + "rows.vw --bits 10 -o m --checkpoint c --resume");
  EXPECT_EQ(ReadFile("m"), ReadFile(golden + "v1-vw-model.ftrl"));
}

}  // namespace
}  // namespace ftrl
