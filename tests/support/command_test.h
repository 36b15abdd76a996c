// A fixture that runs command lines in this process, in an empty folder.

#ifndef FTRL_TESTS_SUPPORT_COMMAND_TEST_H_
#define FTRL_TESTS_SUPPORT_COMMAND_TEST_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "trainer/run.h"

namespace ftrl {

struct Outcome : Observer {
  void Note(absl::string_view message) override;
  void Warn(absl::string_view message) override;

  absl::Status status;
  Summary summary;
  std::string notes;
  std::string warnings;
};

class CommandTest : public testing::Test {
 protected:
  CommandTest();
  ~CommandTest() override;

  // `line` is split at spaces. `--bits 16` is the default here, for speed.
  Outcome Try(const std::string& line, Team* team = nullptr);
  // These add a failure if the outcome is of the other kind.
  Outcome Ok(const std::string& line);
  std::string Error(const std::string& line);
  std::string UsageErrorOf(const std::string& line);

  // Of training on `text` in a file called `name`.
  uint64_t Fingerprint(const std::string& name, const std::string& text,
                       const std::string& flags = "");
  // The error of the same, which must leave no model.
  std::string Refusal(const std::string& name, const std::string& text,
                      const std::string& flags = "");
  uint64_t Trained(const std::string& arguments);

  // The checkout, for files that tests read.
  const std::string root_;
  FileSystem* disk_ = &Disk();
  StopFlag stop_ = false;
  uint32_t block_bytes_ = RunOptions().block_bytes();
};

void WriteFile(const std::string& path, absl::string_view bytes);
std::string ReadFile(const std::string& path);
std::vector<std::string> ReadLines(const std::string& path);
// Sorted, with the hidden ones.
std::vector<std::string> ListFiles();

std::string Zstd(absl::string_view text);
std::string Gzip(absl::string_view text);

// Calls `test` with each SIMD target of this CPU in force.
void ForEachSimdTarget(const std::function<void()>& test);

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_COMMAND_TEST_H_
