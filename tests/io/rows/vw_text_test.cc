// VW text is read as Vowpal Wabbit's --audit shows, but by a model that has
// learned it otherwise.

#include <array>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using VwTextTest = CommandTest;

TEST_F(VwTextTest, UnnamedValuesAndScalesAreReadAsTheModelLearnedThem) {
  const auto among = [](const std::string& row) {
    return absl::StrCat("0 |n :1 c:text\n1 ", row, "\n0 |m b\n");
  };
  const std::string old =
      "--init " + root_ + "/tests/golden/60a0b0d/v1-unmarked.ftrl";
  for (const auto& [row, as_vw, as_of_old] :
       std::vector<std::array<std::string, 3>>{
           {"|n :3 :4", "|n :3 1:4", "|n :7"},
           {"|n :0 :4", "|n 1:4", "|n :4"},
           {"|n:2 :3 a :4 :1 |n :5", "|n :11 a:2 1:8 2:2", "|n :21 a:2"},
           {"|n:2 c:text", "|n c:text", "|n c:text c:text"},
           {"|n:0 c:text :3", "|n c:text", "|n"}}) {
    SCOPED_TRACE(row);
    const uint64_t expected =
        Fingerprint("plain.vw", among(as_vw), "--l1 0 -o plain");
    EXPECT_EQ(Fingerprint("t.vw", among(row), "--l1 0"), expected);
    Ok("pack t.vw -o t.pack");
    EXPECT_EQ(Trained("t.pack --l1 0"), expected);
    // That a model has never met such a row makes no difference.
    EXPECT_EQ(Trained("t.vw --init plain"), Trained("plain.vw --init plain"));

    EXPECT_EQ(Trained("t.vw -o m " + old),
              Fingerprint("plain.vw", among(as_of_old), old));
    EXPECT_EQ(Trained("t.vw --init m"), Trained("plain.vw --init m"));
  }
}

TEST_F(VwTextTest, TheTextBeforeATabInTheLabelIsDropped) {
  const uint64_t expected = Fingerprint("t.vw", "1 |a x\n0 2 |a y\tz\n");
  for (const char* text :
       {"0\t1 |a x\n1 5\t0 2 |a y z\n", "key:1\t1 'tag|a x\n\t0 2\t|a y z\n",
        "1\ttag|a x\nk\t0\t2 |a y z\n"})
    EXPECT_EQ(Fingerprint("t.vw", text), expected) << text;
}

TEST_F(VwTextTest, GoldenFilesPredictAsTheyDid) {
  has_fixed_defaults_ = true;
  const std::string golden = root_ + "/tests/golden/";
  const auto expect = [&](const std::string& model,
                          const std::string& predictions) {
    Ok(absl::StrCat("predict ", model, " ", golden, "rows.vw -o p"));
    EXPECT_EQ(ReadFile("p"), ReadFile(golden + predictions + ".predictions"))
        << model;
  };
  expect(golden + "v1-vw-model.ftrl", "v1-vw-model");
  expect(golden + "60a0b0d/v1-unmarked.ftrl", "60a0b0d/v1-unmarked.ftrl");
  for (const char* name : {"v2-model.ftrl", "v2-checkpoint.ftrl",
                           "v2-export.ftrl", "v2-export.txt"})
    expect(golden + name, "v2-model");
  for (const char* name : {"v2.pack", "60a0b0d/v2.pack"}) {
    Ok("train " + golden + name + " --bits 10 --l1 0.1 -o m");
    expect("m", "v2-model");
  }
  WriteFile("c", ReadFile(golden + "v1-vw-checkpoint.ftrl"));
  Ok("train " + golden + "rows.vw --bits 10 -o m --checkpoint c --resume");
  expect("m", "v1-vw-model");
}

}  // namespace
}  // namespace ftrl
