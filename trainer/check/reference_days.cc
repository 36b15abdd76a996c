#include "trainer/check/reference_days.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/output_file.h"

namespace ftrl {
namespace {

// The same for the files of one day.
std::string DayKey(const InputPath& file, const std::string& folder) {
  if (!file.from_folder) return "";
  const std::filesystem::path within =
      std::filesystem::path(file.path).lexically_relative(folder);
  const std::string entry = within.empty() ? "" : within.begin()->string();
  return entry.starts_with("part-") ? "" : entry;
}

}  // namespace

absl::StatusOr<std::vector<std::vector<InputPath>>> FindReferenceDays(
    const CheckRequest& request, const std::vector<InputPath>& today,
    const Environment& environment) {
  std::vector<std::vector<InputPath>> days;
  for (const std::string& path : request.reference()) {
    FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> files,
                          FindFiles({path}, environment));
    FTRL_RETURN_IF_ERROR(CheckOutputsApart(OutputsOf(request), files));
    std::optional<std::string> last_key;
    for (InputPath& file : files) {
      const auto is_same = [&](const InputPath& own) {
        return own.stamp && own.size == file.size &&
               SameFile(own.path, file.path);
      };
      const bool is_checked = std::ranges::any_of(today, is_same);
      if (is_checked && !file.from_folder)
        environment.observer.Warn(file.Name() +
                                  " is its own reference, so it cannot fail");
      if (is_checked && file.from_folder) {
        environment.observer.Note(
            "leaving " + file.Name() +
            " out of the reference, since it is being checked");
        continue;
      }
      const std::string key = DayKey(file, path);
      if (std::exchange(last_key, key) != key) days.emplace_back();
      days.back().push_back(std::move(file));
    }
  }
  if (days.size() <= kMostReferenceDays) return days;
  return UsageError(
      "--reference is past the limit of ", Counted(kMostReferenceDays, "day"),
      ": each file or folder within it is one. Name the last week or two");
}

}  // namespace ftrl
