#include "io/machine.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "io/limits.h"

namespace ftrl {
namespace {

// The folders of this process's control group and of those above it, any of
// which may set a limit.
std::vector<std::filesystem::path> ControlGroups() {
  std::vector<std::filesystem::path> folders = {"/sys/fs/cgroup"};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (const auto& part : std::filesystem::path(line.substr(4))) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

}  // namespace

int UsableCores() {
  cpu_set_t allowed;
  int64_t cores = std::thread::hardware_concurrency();
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    cores = CPU_COUNT(&allowed);
  }
  for (const auto& folder : ControlGroups()) {
    int64_t quota = 0;
    int64_t period = 0;
    if (std::ifstream(folder / "cpu.max") >> quota >> period && period > 0) {
      cores = std::min(cores, (quota + period - 1) / period);
    }
  }
  return static_cast<int>(std::clamp<int64_t>(cores, 1, kMaxThreads));
}

uint64_t UsableMemory() {
  uint64_t usable = std::numeric_limits<uint64_t>::max();
  std::ifstream info("/proc/meminfo");
  for (std::string word; info >> word;) {
    uint64_t kibibytes = 0;
    if (word == "MemAvailable:" && info >> kibibytes) usable = kibibytes << 10;
  }
  for (const auto& folder : ControlGroups()) {
    for (const char* name : {"memory.max", "memory/memory.limit_in_bytes"}) {
      uint64_t limit = 0;
      if (std::ifstream(folder / name) >> limit) {
        usable = std::min(usable, limit);
      }
    }
  }
  return usable;
}

}  // namespace ftrl
