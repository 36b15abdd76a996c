// Tests which files a run reads and which it rejects.

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/limits.h"
#include "io/formats/table_folders.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

constexpr absl::string_view kTwoRows = "y,a\n1,x\n0,z\n";

using ListingTest = CommandTest;

TEST_F(ListingTest, FoldersHideWhatSparkDoes) {
  for (const char* name : {"d/_dt=1/a.csv", "d/b.csv", "d/_SUCCESS", "d/.c.csv",
                           "d/_temporary/e.csv", "d/f.csv._COPYING_"})
    WriteFile(name, kTwoRows);
  EXPECT_EQ(Ok("train d").summary.rows, 4);
}

TEST_F(ListingTest, NoRowsAreReadTwice) {
  WriteFile("d/x.csv", kTwoRows);
  Ok("train d -o m");
  std::filesystem::create_symlink("d/x.csv", "link.csv");
  for (const char* command : {"train", "tune", "eval m", "pack -o p"}) {
    for (const char* files : {"d/x.csv d/x.csv", "d ./d/x.csv", "link.csv d"})
      EXPECT_THAT(Error(absl::StrCat(command, " ", files)),
                  HasSubstr("read twice"))
          << command << files;
  }
  EXPECT_EQ(Ok("train d d --allow-overlap").summary.rows, 4);

  Ok("pack d -o p");
  for (const auto& [copy, bytes] :
       std::vector<std::pair<std::string, std::string>>{
           {"d/x.csv.gz", Gzip(kTwoRows)},
           {"d/x.zst", Zstd(kTwoRows)},
           {"d/x.pack", ReadFile("p")},
           {"d/x.csv.pack", ReadFile("p")}}) {
    WriteFile(copy, bytes);
    EXPECT_THAT(Error("train d"), HasSubstr("looks like a copy of")) << copy;
    EXPECT_THAT(Error("train d/x.csv " + copy),
                HasSubstr("looks like a copy of"))
        << copy;
    std::filesystem::remove(copy);
  }
  // These are not duplicates: one only shares a name, and the other has the
  // same rows in another partition.
  WriteFile("d/x.csv.gz", Gzip("y,a\n1,other\n"));
  WriteFile("d/geo=de/x.csv", kTwoRows);
  EXPECT_EQ(Ok("train d").summary.rows, 5);
}

TEST_F(ListingTest, ATableIsRefusedHoweverItsFilesAreNamed) {
  for (const auto& [kind, log] :
       std::vector<std::pair<std::string, std::string>>{
           {"Delta", "_delta_log/0.json"},
           {"Iceberg", "metadata/v1.metadata.json"},
           {"Hudi", ".hoodie/hoodie.properties"},
           {"Spark", "_spark_metadata/0"}}) {
    WriteFile(kind + "/data/a.csv", kTwoRows);
    WriteFile(absl::StrCat(kind, "/", log), "{}");
    std::filesystem::create_directory_symlink(kind + "/data", kind + "-link");
    for (const char* path : {"", "/data", "/data/a.csv", "-link"})
      EXPECT_THAT(Error("train " + kind + path),
                  HasSubstr("is a table in the " + kind))
          << path;
  }
  WriteFile("project/metadata/clicks.metadata.json", "{}");
  WriteFile("project/a.csv", kTwoRows);
  Ok("train project/a.csv");
}

TEST_F(ListingTest, OnlyLiveFilesAreKeptInTheOrderOfTheirCommits) {
  for (const char* name : {"first", "t/_delta_log/0.json", "t/a", "t/dead",
                           "t/g=1/b", "t/z", "last"})
    WriteFile(name, kTwoRows);
  const TableLister list = [](const std::string& /*kind*/,
                              const std::string& folder) {
    return std::vector{folder + "/z", folder + "/g=1/b", folder + "/a"};
  };
  const auto kept = [&](const std::vector<std::string>& paths) {
    std::vector<InputPath> inputs = ListInputs(paths).value();
    const absl::Status status = KeepLiveFiles(list, inputs);
    std::string names;
    for (const InputPath& input : inputs) names += input.path + " ";
    return status.ok() ? names : std::string(status.message());
  };
  EXPECT_EQ(kept({"first", "t", "last"}), "first t/z t/g=1/b t/a last ");
  EXPECT_EQ(kept({"t/a", "t/z"}), "t/z t/a ");
  EXPECT_EQ(kept({"t/g=1"}), "t/g=1/b ");
  EXPECT_THAT(kept({"t/a", "t/dead"}),
              HasSubstr("t/dead is not part of the current version"));
}

TEST_F(ListingTest, TheLimitOnKeysIsOnAllThreadsTogether) {
  std::string objects;
  std::string lines;
  for (size_t row = 0; row <= kMaxFields / 64; ++row) {
    objects += R"({"y":1)";
    lines += "1 ";
    for (size_t key = 64 * row; key < 64 * (row + 1); ++key) {
      absl::StrAppend(&objects, ",\"k", key, "\":1");
      absl::StrAppend(&lines, "|k", key, " ");
    }
    objects += "}\n";
    lines += "\n";
  }
  EXPECT_THAT(Refusal("t.jsonl", objects, "--threads 4"),
              HasSubstr("limit of 1,048,576"));
  EXPECT_THAT(Refusal("t.vw", lines, "--threads 4"),
              HasSubstr("limit of 1,048,576"));
}

}  // namespace

}  // namespace ftrl
