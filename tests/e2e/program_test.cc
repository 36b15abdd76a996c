// Tests the real program: signals, pipes, exit statuses and printed output.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <random>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/files/model_file.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// A shell command whose standard input is a pipe from the test. Its output goes
// to the files `out` and `err`.
class Child {
 public:
  explicit Child(const std::string& command) {
    std::array<int, 2> ends = {};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    std::array<std::string, 3> words = {"sh", "-c",
                                        "exec >out 2>err; " + command};
    std::array<char*, 4> argv = {words[0].data(), words[1].data(),
                                 words[2].data(), nullptr};
    EXPECT_EQ(posix_spawnp(&id_, "sh", &actions, nullptr, argv.data(), environ),
              0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    input_ = ends[1];
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { close(input_); }

  void Send(absl::string_view text) const {
    EXPECT_EQ(write(input_, text.data(), text.size()), text.size());
  }

  void CloseInput() { close(std::exchange(input_, -1)); }

  // Sends `signal` unless it is 0, and gives the exit status as a shell does.
  int End(int signal = 0) const {
    if (signal != 0) kill(id_, signal);
    int status = 0;
    waitpid(id_, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

 private:
  pid_t id_ = 0;
  int input_;
};

template <typename Holds>
bool Eventually(const Holds& holds) {
  const Stopwatch watch;
  while (!holds() && watch.Seconds() < 60)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return holds();
}

uint64_t RowsIn(const std::string& checkpoint) {
  const auto file = ReadModelFile(checkpoint, 1);
  return file.ok() ? file->model.rows_learned : 0;
}

class ProgramTest : public CommandTest {
 protected:
  ProgramTest() { fs::create_symlink(root_ + "/cli/ftrl", "ftrl"); }

  static int Shell(const std::string& command) { return Child(command).End(); }
};

TEST_F(ProgramTest, HelpVersionAndExitStatuses) {
  for (const std::string command : {"train", "tune", "predict", "eval",
                                    "inspect", "export", "pack", "generate"}) {
    EXPECT_EQ(Shell("./ftrl " + command + " --help"), 0);
    EXPECT_THAT(ReadFile("out"), HasSubstr("Examples:\n  ftrl " + command));
  }
  EXPECT_EQ(Shell("./ftrl --version"), 0);
  EXPECT_THAT(ReadFile("out"), testing::StartsWith("ftrl 0."));
  EXPECT_EQ(Shell("./ftrl"), 2);
  EXPECT_EQ(Shell("./ftrl train"), 2);
  EXPECT_EQ(Shell("./ftrl tran x"), 2);
  EXPECT_THAT(ReadFile("err"), HasSubstr("did you mean 'train'"));
  EXPECT_EQ(Shell("./ftrl train absent.csv"), 1);
  EXPECT_EQ(Shell("echo y,a | ./ftrl train - --passes 2 --bits 8"), 2);
  EXPECT_EQ(Shell("./ftrl generate --rows 9 -o - >/dev/full"), 1);
}

TEST_F(ProgramTest, AClosedPipeIsAQuietEnd) {
  Ok("generate --rows 30000 -o t.txt");
  Ok("train t.txt -o m");
  Shell("{ ./ftrl predict m t.txt -q; echo $? >status; } | head -1");
  EXPECT_EQ(ReadLines("status")[0], absl::StrCat(128 + SIGPIPE));
  EXPECT_EQ(ReadLines("out").size(), 1);
  EXPECT_EQ(ReadFile("err"), "");
}

TEST_F(ProgramTest, AFullDiskKeepsTheOldModel) {
  Ok("generate --rows 3000 -o t.txt");
  WriteFile("m", "old");
  EXPECT_EQ(Shell("ulimit -f 8; ./ftrl train t.txt --bits 16 -o m --force"), 1);
  EXPECT_EQ(ReadFile("m"), "old");
  EXPECT_FALSE(fs::exists(".m.tmp"));
}

TEST_F(ProgramTest, ASlowPipeIsLearnedOnTimeAndASignalSavesIt) {
  WriteFile("t.csv", "y,a\n1,b\n0,c\n1,d\n0,e\n");
  for (const auto& [signal, threads] :
       {std::pair(SIGINT, "1"), {SIGTERM, "3"}}) {
    const std::string train = absl::StrCat(
        "./ftrl train - --format csv --bits 16 -o m --checkpoint c --resume "
        "--threads ",
        threads, kFixedDefaults);
    const Child child("exec " + train + " --checkpoint-seconds 0.05");
    child.Send("y,a\n1,b\n0,c\n");
    EXPECT_TRUE(Eventually([] { return RowsIn("c") == 2; }));
    child.Send("1,d\n0,");
    EXPECT_TRUE(Eventually([] { return RowsIn("c") == 3; }));
    EXPECT_THAT(Error("train t.csv -o other --checkpoint c --resume"),
                HasSubstr("another run"));
    fs::remove("c");
    EXPECT_EQ(child.End(signal), 128 + signal);
    EXPECT_EQ(RowsIn("c"), 3);

    EXPECT_EQ(Shell("sed s/d/x/ t.csv | " + train), 1);
    EXPECT_THAT(ReadFile("err"), HasSubstr("cannot resume"));
    EXPECT_EQ(Shell("cat t.csv | " + train), 0);
    Ok(absl::StrCat("train t.csv --format csv -o whole", kFixedDefaults));
    EXPECT_EQ(ReadFile("m"), ReadFile("whole"));
  }
}

TEST_F(ProgramTest, ASignalEndsTheWaitForAPipesFirstRows) {
  const Child child(
      "exec ./ftrl train - --format csv --bits 16 -o m --checkpoint c");
  child.Send("y,a\n1,b\n0,c\n");
  ASSERT_TRUE(Eventually([] { return fs::exists(".m.tmp"); }));
  EXPECT_EQ(child.End(SIGINT), 128 + SIGINT);
  EXPECT_FALSE(fs::exists("m") || fs::exists("c"));
}

TEST_F(ProgramTest, AStopBecauseOfTheDataExitsWith3) {
  std::string text = "y,paid\n";
  for (int row = 0; row < 100; ++row)
    text += row % 3 == 0 ? "1,yes\n" : "0,no\n";
  WriteFile("t.csv", text);
  EXPECT_EQ(Shell("./ftrl train t.csv --bits 8"), 3);
  EXPECT_THAT(ReadFile("err"), HasSubstr("'paid'"));
}

TEST_F(ProgramTest, AClosedStandardDescriptorIsNeverTakenByAFile) {
  WriteFile("t.csv", "y,a\n1,b\n0,c\n");
  Ok("train t.csv -o whole --predictions whole.p");
  for (const auto& [closed, status] : {std::pair("2>&-", 0),
                                       {"<&- 2>&-", 0},
                                       {">&-", 1},
                                       {"<&- >&- 2>&-", 1}}) {
    EXPECT_EQ(
        Shell(absl::StrCat(
            "rm -f m p; ./ftrl train t.csv --bits 16 -o m --predictions p ",
            closed)),
        status);
    EXPECT_EQ(ReadFile("m"), ReadFile("whole")) << closed;
    EXPECT_EQ(ReadFile("p"), ReadFile("whole.p")) << closed;
  }
  EXPECT_EQ(Shell("./ftrl train t.csv - --bits 16 <&-"), 1);
  EXPECT_THAT(ReadFile("err"), HasSubstr("cannot read standard input"));
}

TEST_F(ProgramTest, DataOnStandardOutputHasItToItselfUnderAnyName) {
  WriteFile("t.csv", "y,a\n1,b\n0,c\n");
  Ok("train t.csv -o m");
  for (const std::string name :
       {"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"}) {
    EXPECT_EQ(Shell("./ftrl train t.csv --bits 16 -o " + name), 0);
    EXPECT_EQ(ReadFile("out"), ReadFile("m")) << name;
  }
}

TEST_F(ProgramTest, HalfARowIsNotLearnedWhenASignalFollowsTheWritersEnd) {
  for (const std::string threads : {"1", "3"}) {
    fs::remove("c");
    Child child(
        "exec ./ftrl train - --format vw --bits 16 -o m --checkpoint c "
        "--checkpoint-rows 1 --threads " +
        threads + kFixedDefaults);
    child.Send("1 |a whole\n0 |a ha");
    EXPECT_TRUE(Eventually([] { return RowsIn("c") == 1; }));
    child.CloseInput();
    EXPECT_EQ(child.End(SIGINT), 128 + SIGINT);
    EXPECT_EQ(RowsIn("c"), 1);
  }
  EXPECT_EQ(Shell("printf '1 |a b' | ./ftrl train - --bits 16 -o m"), 0);
  EXPECT_THAT(ReadFile("err"),
              HasSubstr("line 1: the pipe ended without a newline"));
  EXPECT_EQ(RowsIn("m"), 1);
}

TEST_F(ProgramTest, APipeThatReplaysOtherEarlyRowsCannotResume) {
  Ok("generate --rows 3000 -o t.vw");
  const std::string train =
      " | ./ftrl train - --format vw --bits 16 -o m --checkpoint c "
      "--checkpoint-rows 2000 --resume";
  EXPECT_EQ(Shell("echo bad | cat t.vw -" + train), 1);
  EXPECT_EQ(Shell("sed '2s/|c1/|d1/' t.vw" + train), 1);
  EXPECT_THAT(ReadFile("err"), HasSubstr("cannot resume"));
  EXPECT_EQ(Shell("cat t.vw" + train), 0);
}

TEST_F(ProgramTest, EachRowOfAPipeIsAnsweredBeforeTheNextIsSent) {
  WriteFile("t.vw", "1 |a\n0 |b\n");
  Ok("train t.vw -o m");
  for (const std::string threads : {"1", "3"}) {
    Child child("exec ./ftrl predict m - -q --threads " + threads + " >p" +
                threads);
    for (size_t rows = 1; rows <= 3; ++rows) {
      child.Send("|a\n");
      ASSERT_TRUE(Eventually([&] {
        return fs::exists("p" + threads) &&
               ReadLines("p" + threads).size() == rows;
      }));
    }
    child.CloseInput();
    EXPECT_EQ(child.End(), 0);
  }
}

// The sanitizers need more address space than these limits leave.
#ifdef NDEBUG
TEST_F(ProgramTest, UnderAnyLimitOfMemoryItWorksOrGivesAnError) {
  Ok("generate --rows 3000 -o t.csv.zst");
  Ok("train t.csv.zst --delay 8 -o whole");
  std::set<int> statuses;
  for (int mebibytes = 24; mebibytes < 400; mebibytes += 3 + mebibytes / 16) {
    const int status =
        Shell(absl::StrCat("rm -f m; ulimit -v ", mebibytes << 10,
                           "; ./ftrl train t.csv.zst --bits 16 --delay 8 "
                           "--threads 4 --learner-threads 2 -o m"));
    statuses.insert(status);
    EXPECT_TRUE(status == 0 ? ReadFile("m") == ReadFile("whole")
                            : !fs::exists("m"))
        << mebibytes;
  }
  EXPECT_THAT(statuses, testing::ElementsAre(0, 1));
}
#endif

TEST_F(ProgramTest, KillingAtRandomMomentsChangesNothing) {
  Ok("generate --rows 20000 -o a.txt.zst");
  Ok("generate --rows 20000 --seed 2 -o b.txt");
  const std::string rows =
      "train a.txt.zst b.txt --passes 2 --bits 18 --delay 8";
  Ok(rows + " -o whole --predictions whole.p");
  std::mt19937 random(11);
  int kills = 0;
  for (int status = -1; status != 0 && kills < 200;) {
    const uint64_t before = RowsIn("c");
    const Child child(absl::StrCat("exec ./ftrl ", rows,
                                   " -o m --predictions p --checkpoint c "
                                   "--checkpoint-rows 1000 --resume --threads ",
                                   1 + random() % 4));
    // Two runs in three get past a checkpoint, so that the test ends. A run
    // spends most of its time saving.
    if (random() % 3 > 0) {
      ASSERT_TRUE(
          Eventually([&] { return RowsIn("c") > before || fs::exists("m"); }));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 30000));
    status = child.End(fs::exists("m") ? 0 : SIGKILL);
    ASSERT_THAT(status, testing::AnyOf(0, 128 + SIGKILL)) << ReadFile("err");
    kills += status != 0;
  }
  EXPECT_GT(kills, 1);
  EXPECT_TRUE(ReadFile("m") == ReadFile("whole"));
  EXPECT_TRUE(ReadFile("p") == ReadFile("whole.p"));
  EXPECT_THAT(ListFiles(),
              testing::Each(testing::Not(testing::StartsWith("."))));
}

TEST_F(ProgramTest, APauseInAPipeOfJsonChangesNoModel) {
  WriteFile("first", R"({"y":1,"a":"b"})"
                     "\n");
  WriteFile("rest", R"({"y":0,"a":"c","tags":["d"],"e":"f"})"
                    "\n");
  for (const char* flags : {"", "--checkpoint c", "--predictions p"}) {
    const std::string train =
        absl::StrCat(" | ./ftrl train - --bits 8 --factors 8 --factor-bits 4 ",
                     flags, " -o ");
    EXPECT_EQ(Shell("cat first rest > all; cat all" + train + "at_once"), 0);
    EXPECT_EQ(Shell("(cat first; sleep 0.3; cat rest)" + train + "paused"), 0);
    EXPECT_TRUE(ReadFile("at_once") == ReadFile("paused")) << flags;
  }
}

}  // namespace
}  // namespace ftrl
