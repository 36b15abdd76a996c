#include "io/base/machine.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/limits.h"

namespace ftrl {
namespace {

struct ControlGroup {
  std::string folder;
  bool version_1;
};

// Returns this process's cgroup for `controller` and all its ancestors, since
// any of them may set a limit. A container may see its own group as the root.
std::vector<ControlGroup> ControlGroups(const std::string& root,
                                        absl::string_view controller) {
  const std::string top = root + "/sys/fs/cgroup";
  std::vector<ControlGroup> groups = {{top, false}};
  std::ifstream lines(root + "/proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    ControlGroup group = groups.front();
    if (absl::StrContains("," + parts[1] + ",",
                          absl::StrCat(",", controller, ","))) {
      group = groups.emplace_back(
          ControlGroup{absl::StrCat(top, "/", controller), true});
    } else if (!parts[1].empty()) {
      continue;
    }
    for (const absl::string_view name :
         absl::StrSplit(parts[2], '/', absl::SkipEmpty())) {
      absl::StrAppend(&group.folder, "/", name);
      groups.push_back(group);
    }
  }
  return groups;
}

// Returns the number that follows the word `key` in a file. With no key,
// returns the number at the start of the file.
std::optional<int64_t> ReadNumber(const std::string& path,
                                  absl::string_view key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> CoreQuota(const ControlGroup& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (group.version_1) {
    quota = ReadNumber(group.folder + "/cpu.cfs_quota_us").value_or(0);
    if (quota > 0)
      period = ReadNumber(group.folder + "/cpu.cfs_period_us").value_or(0);
  } else {
    std::ifstream(group.folder + "/cpu.max") >> quota >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

std::optional<int64_t> MemoryLeft(const ControlGroup& group) {
  const std::string files = group.folder + "/memory.";
  const std::optional<int64_t> limit =
      ReadNumber(files + (group.version_1 ? "limit_in_bytes" : "max"));
  if (!limit) return std::nullopt;
  int64_t used =
      ReadNumber(files + (group.version_1 ? "usage_in_bytes" : "current"))
          .value_or(0);
  // The kernel frees the page cache on demand, so it does not count as used.
  for (const char* cache : {"active_file", "inactive_file"}) {
    used -= ReadNumber(files + "stat",
                       absl::StrCat(group.version_1 ? "total_" : "", cache))
                .value_or(0);
  }
  return *limit - std::clamp<int64_t>(used, 0, *limit);
}

}  // namespace

int UsableCores(const std::string& root) {
  cpu_set_t allowed;
  int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                      ? CPU_COUNT(&allowed)
                      : std::thread::hardware_concurrency();
  for (const ControlGroup& group : ControlGroups(root, "cpu"))
    cores = std::min(cores, CoreQuota(group).value_or(cores));
  return static_cast<int>(std::clamp<int64_t>(cores, 1, kMaxThreads));
}

uint64_t UsableMemory(const std::string& root) {
  const std::optional<int64_t> kibibytes =
      ReadNumber(root + "/proc/meminfo", "MemAvailable:");
  int64_t usable =
      kibibytes ? *kibibytes << 10 : std::numeric_limits<int64_t>::max();
  for (const ControlGroup& group : ControlGroups(root, "memory"))
    usable = std::min(usable, MemoryLeft(group).value_or(usable));
  return usable;
}

}  // namespace ftrl
