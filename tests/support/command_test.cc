#include "tests/support/command_test.h"

#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/program.h"
// The scanners have code for this target, which is off by default.
#define HWY_WANT_AVX3_DL
#include "hwy/targets.h"
#include "io/base/team.h"
#include "io/files/compress.h"
#include "model/rules/settings.h"

namespace ftrl {

namespace fs = std::filesystem;

namespace {

void FixDefaults(auto& request, bool is_new_model) {
  request.mutable_input()->set_infer(false);
  if (!request.input().has_order())
    request.mutable_input()->set_order(InputOptions::GIVEN);
  if constexpr (requires { request.settings(); }) {
    request.set_recenter(false);
    request.set_allow_worse(true);
    if (is_new_model) {
      const LearningSettings fixed = MergeSettings({}, request.settings());
      LearningSettings& settings = *request.mutable_settings();
      settings.set_alpha(fixed.alpha());
      settings.set_beta(fixed.beta());
      settings.set_l1(fixed.l1());
      settings.set_l2(fixed.l2());
    }
  }
}

}  // namespace

void Outcome::Note(absl::string_view message) {
  absl::StrAppend(&notes, message, "\n");
}

void Outcome::Warn(absl::string_view message) {
  absl::StrAppend(&warnings, message, "\n");
}

CommandTest::CommandTest() : root_(fs::current_path()) {
  std::string folder = testing::TempDir() + "/ftrl-XXXXXX";
  fs::current_path(mkdtemp(folder.data()));
}

CommandTest::~CommandTest() {
  const fs::path folder = fs::current_path();
  fs::current_path(root_);
  fs::remove_all(folder);
}

Outcome CommandTest::Try(const std::string& line, Team* team) {
  Outcome outcome;
  absl::StatusOr<Invocation> call =
      ParseCommandLine(absl::StrSplit(line, ' ', absl::SkipEmpty()));
  outcome.status = call.status();
  if (!call.ok()) return outcome;
  auto* const train = call->As<TrainRequest>();
  if (train != nullptr && !train->settings().has_bits() && !train->has_init()) {
    train->mutable_settings()->set_bits(16);
  }
  if (has_fixed_defaults_) {
    if (train != nullptr)
      FixDefaults(*train, !train->has_init() &&
                              !fs::exists(train->checkpoint().path()));
    if (auto* const tune = call->As<TuneRequest>())
      FixDefaults(*tune, !tune->has_init());
    if (auto* const pack = call->As<PackRequest>()) FixDefaults(*pack, false);
  }
  if (RunOptions* const run = call->run_options())
    run->set_block_bytes(block_bytes_);
  const absl::StatusOr<Summary> summary =
      RunCommand(*call, {outcome, stop_, IsLeader(team) ? *disk_ : Disk(),
                         Catalog::Files(), team});
  outcome.status = summary.status();
  outcome.summary = summary.value_or(Summary());
  return outcome;
}

Outcome CommandTest::Ok(const std::string& line) {
  Outcome outcome = Try(line);
  EXPECT_TRUE(outcome.status.ok()) << line << "\n" << outcome.status;
  return outcome;
}

std::string CommandTest::Error(const std::string& line) {
  const absl::Status status = Try(line).status;
  EXPECT_FALSE(status.ok()) << line;
  return std::string(status.message());
}

std::string CommandTest::UsageErrorOf(const std::string& line) {
  const absl::Status status = Try(line).status;
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << line << "\n" << status;
  return std::string(status.message());
}

std::string CommandTest::StopOf(const std::string& line) {
  const absl::Status status = Try(line).status;
  EXPECT_TRUE(absl::IsFailedPrecondition(status)) << line << "\n" << status;
  return std::string(status.message());
}

Outcome CommandTest::TryWithPipe(const std::string& line,
                                 const std::string& text) {
  EXPECT_EQ(mkfifo("pipe", 0600), 0);
  const std::jthread writer([&] {
    // A run that stops early leaves the rest unread.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::ofstream("pipe", std::ios::binary) << text;
  });
  Outcome outcome = Try(line);
  fs::remove("pipe");
  return outcome;
}

Quality CommandTest::QualityOn(const std::string& model,
                               const std::string& file) {
  return Ok("eval " + model + " " + file).summary.quality.value_or(Quality());
}

std::vector<double> CommandTest::PredictionsFor(const std::string& model,
                                                const std::string& file) {
  Ok("predict " + model + " " + file + " -o scores");
  std::vector<double> predictions;
  for (const std::string& line : ReadLines("scores"))
    predictions.push_back(std::stod(line));
  return predictions;
}

uint64_t CommandTest::Fingerprint(const std::string& name,
                                  const std::string& text,
                                  const std::string& flags) {
  WriteFile(name, text);
  return Trained(name + " " + flags);
}

std::string CommandTest::Refusal(const std::string& name,
                                 const std::string& text,
                                 const std::string& flags) {
  WriteFile(name, text);
  std::string message = Error("train -o never " + name + " " + flags);
  EXPECT_THAT(ListFiles(),
              testing::Not(testing::Contains(testing::HasSubstr("never"))));
  return message;
}

uint64_t CommandTest::Trained(const std::string& arguments) {
  const auto fingerprint = Ok("train " + arguments).summary.fingerprint;
  EXPECT_TRUE(fingerprint.has_value()) << "no fingerprint from " << arguments;
  return fingerprint.value_or(0);
}

void WriteFile(const std::string& path, absl::string_view bytes) {
  fs::create_directories(fs::absolute(path).parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file.is_open()) << path;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::vector<std::string> ReadLines(const std::string& path) {
  std::vector<std::string> lines = absl::StrSplit(ReadFile(path), '\n');
  lines.pop_back();
  return lines;
}

std::vector<std::string> ListFiles() {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator("."))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

std::string Zstd(absl::string_view text) {
  std::string out;
  EXPECT_TRUE(FrameCompressor(FrameCompressor::Tuning::kText)
                  .Compress({&text, 1}, out)
                  .ok());
  return out;
}

std::string Gzip(absl::string_view text) {
  std::string out;
  EXPECT_TRUE(AppendGzipMember(text, out).ok());
  return out;
}

void ForEachSimdTarget(const std::function<void()>& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace ftrl
