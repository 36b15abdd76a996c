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

  // Runs the command `line`, which is split at spaces. For speed, `--bits`
  // defaults to 16.
  Outcome Try(const std::string& line, Team* team = nullptr);
  // Like Try, but these fail the test unless the outcome is the one named.
  Outcome Ok(const std::string& line);
  std::string Error(const std::string& line);
  std::string UsageErrorOf(const std::string& line);
  std::string StopOf(const std::string& line);

  // Writes `text` to the file `name`, trains on it, and returns the model's
  // fingerprint.
  uint64_t Fingerprint(const std::string& name, const std::string& text,
                       const std::string& flags = "");
  // Like Fingerprint, but expects training to fail and leave no model. Returns
  // the error message.
  std::string Refusal(const std::string& name, const std::string& text,
                      const std::string& flags = "");
  uint64_t Trained(const std::string& arguments);

  // Like Try, but with `text` written to the named pipe `pipe` meanwhile.
  Outcome TryWithPipe(const std::string& line, const std::string& text);

  // Returns the metrics of `model` on `file`, and the predictions for it.
  Quality QualityOn(const std::string& model, const std::string& file);
  std::vector<double> PredictionsFor(const std::string& model,
                                     const std::string& file);

  // The root of the checkout, for tests that read its files.
  const std::string root_;
  FileSystem* disk_ = &Disk();
  StopFlag stop_ = false;
  uint32_t block_bytes_ = RunOptions().block_bytes();
  // If set, `train`, `tune` and `pack` take from kFixedDefaults whatever their
  // flags leave open, and keep a model however bad it is. It is for tests of
  // learning itself, which compare short runs exactly.
  bool has_fixed_defaults_ = false;
};

// The flags that turn off every default that depends on the rows.
inline constexpr const char* kFixedDefaults =
    " --alpha 0.1 --beta 1 --l1 1 --l2 1 --no-infer --order given "
    "--no-recenter";

void WriteFile(const std::string& path, absl::string_view bytes);
std::string ReadFile(const std::string& path);
std::vector<std::string> ReadLines(const std::string& path);
// Returns the sorted file names in the current folder, including hidden ones.
std::vector<std::string> ListFiles();

std::string Zstd(absl::string_view text);
std::string Gzip(absl::string_view text);

// Calls `test` once for each SIMD target that this CPU supports, with that
// target selected.
void ForEachSimdTarget(const std::function<void()>& test);

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_COMMAND_TEST_H_
