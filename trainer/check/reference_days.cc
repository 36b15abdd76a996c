#include "trainer/check/reference_days.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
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
  std::set<std::optional<std::pair<uint64_t, uint64_t>>> checked;
  for (const InputPath& file : today) checked.insert(file.FileId());
  checked.erase(std::nullopt);
  std::vector<std::string> left_out;
  std::vector<std::vector<InputPath>> days;
  for (const std::string& path : request.reference()) {
    FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> files,
                          FindFiles({path}, environment));
    FTRL_RETURN_IF_ERROR(CheckOutputsApart(OutputsOf(request), files));
    std::optional<std::string> last_key;
    for (InputPath& file : files) {
      if (checked.contains(file.FileId())) {
        left_out.push_back(file.Name());
        continue;
      }
      const std::string key = DayKey(file, path);
      if (std::exchange(last_key, key) != key) days.emplace_back();
      days.back().push_back(std::move(file));
    }
  }
  if (days.empty())
    return UsageError(
        "--reference has only the files that are being checked; name other "
        "days");
  if (!left_out.empty())
    environment.observer.Note("left out of the reference, as being checked: " +
                              ShortList(left_out));
  if (days.size() <= kMaxReferenceDays) return days;
  return UsageError(
      "--reference is past the limit of ", Counted(kMaxReferenceDays, "day"),
      ": each file or folder within it is one. Name the last week or two");
}

}  // namespace ftrl
