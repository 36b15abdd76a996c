#include "cli/vw_flags.h"

#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/status_macros.h"

namespace ftrl {

std::string VwFlagHint(absl::string_view flag) {
  static constexpr std::pair<absl::string_view, absl::string_view> kOurs[] = {
      {"-b", "--bits"},
      {"--bit_precision", "--bits"},
      {"-c", "ftrl pack"},
      {"--cache_file", "ftrl pack"},
      {"-d", "a bare FILE"},
      {"--data", "a bare FILE"},
      {"-f", "-o"},
      {"--final_regressor", "-o"},
      {"-i", "--init, or a bare MODEL"},
      {"--initial_regressor", "--init, or a bare MODEL"},
      {"-p", "--predictions, or ftrl predict -o"},
      {"-t", "ftrl predict"},
      {"--quadratic", "--cross A:B"},
      {"--cubic", "--cross A:B:C"},
      {"--interactions", "--cross A:B"},
      {"--ftrl", "the default"},
      {"--loss_function", "always logistic"},
      {"--ftrl_alpha", "--alpha"},
      {"--ftrl_beta", "--beta"},
      {"--save_resume", "--checkpoint"},
      {"--readable_model", "ftrl export --text"}};
  for (const auto& [theirs, ours] : kOurs) {
    if (flag == theirs)
      return absl::StrCat(" (Vowpal Wabbit's ", theirs, " is ", ours, " here)");
  }
  return "";
}

absl::Status CheckNoQuadratic(const std::vector<std::string>& arguments) {
  if (arguments.empty() || (arguments[0] != "train" && arguments[0] != "tune"))
    return absl::OkStatus();
  for (size_t i = 2; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    std::error_code error;
    if (arguments[i - 1] == "-q" && word.size() == 2 && word[0] != '-' &&
        !std::filesystem::exists(word, error)) {
      return UsageError(
          "-q means --quiet here; for Vowpal Wabbit's -q, give --cross A:B "
          "with whole names");
    }
  }
  return absl::OkStatus();
}

}  // namespace ftrl
