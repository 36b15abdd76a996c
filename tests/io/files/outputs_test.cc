// Tests that an output goes where a shell's > would send it, and that no other
// file is damaged.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <thread>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/files/output_file.h"
#include "tests/support/command_test.h"
#include "tests/support/faulty_disk.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class OutputsTest : public CommandTest {
 protected:
  OutputsTest() { WriteFile("t.csv", "y,a\n1,p\n0,q\n"); }

  static absl::Status Write(const std::string& path, absl::string_view bytes,
                            FileSystem& disk = Disk()) {
    const auto file = OutputFile::Create(disk, path);
    if (!file.ok()) return file.status();
    const absl::Status appended = (*file)->Append(bytes);
    return appended.ok() ? (*file)->Commit() : appended;
  }
};

TEST_F(OutputsTest, EveryNameOfADescriptorReachesEvenAFullSocket) {
  std::array<int, 2> ends = {};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  fs::create_symlink(absl::StrCat("/dev/fd/", ends[0]), "link");
  const std::string bytes(1 << 20, 'x');
  size_t received = 0;
  std::thread reader([&] {
    std::array<char, 4096> some;
    for (ssize_t count = 0;
         (count = read(ends[1], some.data(), some.size())) > 0;)
      received += count;
  });
  for (const char* folder :
       {"/dev/fd/", "/proc/self/fd/", "/proc/self/../self/fd/"})
    EXPECT_TRUE(Write(absl::StrCat(folder, ends[0]), bytes).ok()) << folder;
  EXPECT_TRUE(Write("link", bytes).ok());
  close(ends[0]);
  reader.join();
  close(ends[1]);
  EXPECT_EQ(received, 4 * bytes.size());
  EXPECT_THAT(Error("train t.csv --predictions p -o link"),
              HasSubstr("Bad file descriptor"));
}

TEST_F(OutputsTest, LinksAreFollowedEvenToNothing) {
  fs::create_directory("folder");
  fs::create_symlink("../far", "folder/near");
  fs::create_symlink("folder/near", "link");
  for (const char* text : {"new", "replaced"}) {
    EXPECT_TRUE(Write("link", text).ok());
    EXPECT_EQ(ReadFile("far"), text);
    EXPECT_TRUE(fs::is_symlink("link"));
  }
  fs::remove("far");
  EXPECT_THAT(UsageErrorOf("train t.csv -o link --predictions far"),
              HasSubstr("is also used as -o"));

  fs::create_symlink("loop", "loop");
  EXPECT_FALSE(Write("loop", "x").ok());
  EXPECT_THAT(Error("train t.csv -o m --checkpoint loop --resume"),
              HasSubstr("loop"));
  EXPECT_FALSE(fs::exists("m"));
}

TEST_F(OutputsTest, TheLongestNamesWorkAndStayApart) {
  const std::string stem(254, 'n');
  Ok(absl::StrCat(
      "train t.csv --validation t.csv --allow-overlap --checkpoint-rows 1 -o ",
      stem, "m --checkpoint ", stem, "c --report ", stem, "r"));
  EXPECT_THAT(ListFiles(), ElementsAre(stem + "m", stem + "r", "t.csv"));
  EXPECT_THAT(Error("train t.csv -o " + stem + "mm"), HasSubstr("too long"));
}

TEST_F(OutputsTest, AReplacedFileKeepsItsModeAndIsNeverMoreOpen) {
  for (const int mode : {0600, 0664, 0400}) {
    fs::remove("m");
    WriteFile("m", "old");
    chmod("m", mode);
    const auto file = OutputFile::Create(Disk(), "m").value();
    EXPECT_EQ(fs::status(".m.tmp").permissions(),
              static_cast<fs::perms>(mode | 0200));
    EXPECT_TRUE(file->Commit().ok());
    EXPECT_EQ(fs::status("m").permissions(), static_cast<fs::perms>(mode));
  }
}

TEST_F(OutputsTest, AFolderNeedNotBeListable) {
  fs::create_directory("drop");
  chmod("drop", 0333);
  const int folder = open("drop", O_PATH);
  // Root may list any folder, and no other user may traverse the test's folder.
  const bool as_other = geteuid() == 0 && seteuid(65534) == 0;
  EXPECT_TRUE(Write(absl::StrCat("/proc/self/fd/", folder, "/m"), "new").ok());
  ASSERT_TRUE(!as_other || seteuid(0) == 0);
  close(folder);
  chmod("drop", 0700);
  EXPECT_EQ(ReadFile("drop/m"), "new");
}

TEST_F(OutputsTest, WithoutLocksTwoRunsStillWriteWholeFiles) {
  FaultyDisk disk;
  disk.has_locks = false;
  const auto first = OutputFile::Create(disk, "m").value();
  EXPECT_TRUE(first->Append("first").ok());
  EXPECT_TRUE(Write("m", "the second", disk).ok());
  EXPECT_TRUE(first->Commit().ok());
  EXPECT_EQ(ReadFile("m"), "first");
  EXPECT_THAT(ListFiles(), ElementsAre("m", "t.csv"));

  disk_ = &disk;
  EXPECT_THAT(Ok("train t.csv -o n --checkpoint c").warnings,
              HasSubstr("does not support locks"));
}

TEST_F(OutputsTest, AFinishedModelOutlivesAnyFailedRename) {
  Ok("train t.csv -o whole");
  int renames = 0;
  for (int call = 1; call < 20; ++call) {
    fs::remove("m");
    FaultyDisk disk(call);
    disk_ = &disk;
    const absl::Status status = Try("train t.csv -o m --predictions p").status;
    if (disk.failed() != "rename") continue;
    const bool of_model = ++renames == 2;
    EXPECT_THAT(std::string(status.message()),
                HasSubstr(of_model ? "/.m.kept" : "/.p.kept"));
    EXPECT_EQ(ReadFile(of_model ? ".m.kept" : "m"), ReadFile("whole"));
  }
  EXPECT_EQ(renames, 2);

  FaultyDisk disk(5);
  EXPECT_THAT(std::string(Write("m", "later", disk).message()),
              HasSubstr("/.m.kept2"));
  EXPECT_EQ(ReadFile(".m.kept"), ReadFile("whole"));
}

TEST_F(OutputsTest, NoFileThatARunReadsMayBeWritten) {
  Ok("train t.csv -o m");
  WriteFile("conf", "threads = 1\n");
  WriteFile("v.csv", ReadFile("t.csv"));
  fs::create_hard_link("conf", "alias");
  for (const char* line :
       {"train t.csv -o conf", "train t.csv -o alias",
        "train t.csv --predictions conf", "train t.csv --report conf",
        "train t.csv -o x --checkpoint conf", "tune t.csv -o conf",
        "predict m t.csv -o conf", "eval m t.csv --report conf",
        "export m -o conf", "pack t.csv -o conf", "generate --rows 1 -o conf",
        "train t.csv --validation v.csv -o v.csv"}) {
    EXPECT_THAT(UsageErrorOf(absl::StrCat(line, " --config conf --force")),
                HasSubstr("is also"))
        << line;
  }
  const int appending = open("t.csv", O_WRONLY | O_APPEND);
  EXPECT_THAT(
      UsageErrorOf(absl::StrCat("predict m t.csv -o /dev/fd/", appending)),
      HasSubstr("is also used as an input"));
  close(appending);
  const int reading = open("v.csv", O_RDONLY);
  EXPECT_THAT(
      Error(absl::StrCat("train v.csv --label absent -o /dev/fd/", reading)),
      HasSubstr("not open for writing"));
  close(reading);
  EXPECT_EQ(ReadFile("conf"), "threads = 1\n");
}

TEST_F(OutputsTest, OnlyAFileOfItsOwnKindIsReplacedWithoutForce) {
  Ok("train t.csv -o m");
  const std::map<std::string, std::string> kinds = {
      {"train t.csv -o ", "model"},
      {"tune t.csv --bits 8 -o ", "model"},
      {"export m -o ", "export"},
      {"export m --text -o ", "text export"},
      {"pack t.csv -o ", "pack"},
      {"predict m t.csv -o ", "text"},
      {"generate --rows 1 -o ", "text"},
      {"train t.csv --predictions ", "text"},
      {"tune t.csv --bits 8 --write-config ", "text"},
      {"eval m t.csv --report ", "report"},
      {"train t.csv --report ", "report"}};
  std::multimap<std::string, std::string> files = {{"empty", ""},
                                                   {"text", Gzip("y,a\n1,b\n")},
                                                   {"other", "PAR1\x15"},
                                                   {"other", "\xFF\xFEy"},
                                                   {"other", "PK\3\4\xFF"}};
  std::map<std::string, std::string> samples;
  for (const auto& [line, kind] : kinds) {
    fs::remove("out");
    Ok(line + "out");
    samples[kind] = ReadFile("out");
  }
  files.insert(samples.begin(), samples.end());
  files.emplace("export", Zstd(samples["export"]));
  for (const auto& [line, kind] : kinds) {
    for (const auto& [old, bytes] : files) {
      SCOPED_TRACE(absl::StrCat(line, "over ", old));
      WriteFile("out", bytes);
      const bool alike =
          kind == old ||
          (kind.ends_with("export") && old.ends_with("export")) ||
          (kind == "text export" && old == "text");
      if (alike || old == "empty") {
        Ok(line + "out");
        continue;
      }
      EXPECT_THAT(UsageErrorOf(line + "out"), HasSubstr("--force"));
      EXPECT_TRUE(ReadFile("out") == bytes);
      if (old == "other") Ok(line + "out --force");
    }
  }
}

TEST_F(OutputsTest, AFileHoldsWhatItsNameSays) {
  Fingerprint("ids.csv", "y,id,a\n1,r1,b\n", "--id id -o m");
  for (const char* line :
       {"predict m ids.csv -o p.parquet", "predict m ids.csv -o p.JSONL.gz",
        "predict m ids.csv -o p.tsv.xz", "train t.csv --predictions p.xlsx",
        "generate --rows 1 -o p.parquet", "generate --rows 1 -o p.csv.bz2",
        "train t.csv -o m.gz", "pack t.csv -o p.zst", "export m -o e.onnx",
        "eval m ids.csv --report r.pdf"})
    EXPECT_THAT(UsageErrorOf(line), HasSubstr("its name ends in")) << line;
  for (const auto& [line, start] :
       std::vector<std::pair<std::string, std::string>>{
           {"predict m ids.csv -o p.csv", "r1,0."},
           {"train ids.csv --id id --predictions p.csv", "r1,0."},
           {"predict m ids.csv -o p.txt", "r1\t0."},
           {"predict m ids.csv --header id,p -o p.tsv", "id\tp\nr1\t0."}}) {
    Ok(line);
    EXPECT_THAT(ReadFile(line.substr(line.size() - 5)),
                testing::StartsWith(start));
  }
}

}  // namespace
}  // namespace ftrl
