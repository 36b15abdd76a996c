// Tests the reading of cgroup limits, using fake /proc and /sys folders.

#include "io/base/machine.h"

#include "gtest/gtest.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

class MachineTest : public CommandTest {
 protected:
  MachineTest() {
    WriteFile("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:  1000 kB\n");
  }

  static void Set(const std::string& file, const char* text) {
    WriteFile("sys/fs/cgroup/" + file, text);
  }
};

TEST_F(MachineTest, Version2LeavesTheLeastOfAnyGroupAbove) {
  WriteFile("proc/self/cgroup", "0::/jobs/own\n");
  Set("jobs/own/memory.max", "max\n");
  EXPECT_EQ(UsableMemory("."), 1024000);
  Set("jobs/memory.max", "9000\n");
  Set("jobs/memory.current", "7000\n");
  EXPECT_EQ(UsableMemory("."), 2000);
  Set("jobs/memory.stat", "anon 4000\ninactive_file 2500\nactive_file 500\n");
  EXPECT_EQ(UsableMemory("."), 5000);
  Set("jobs/memory.current", "20000\n");
  EXPECT_EQ(UsableMemory("."), 0);

  Set("jobs/own/cpu.max", "max 100000\n");
  EXPECT_EQ(UsableCores("."), UsableCores("absent"));
  Set("jobs/cpu.max", "50000 100000\n");
  EXPECT_EQ(UsableCores("."), 1);
}

TEST_F(MachineTest, Version1HasAFolderForEachController) {
  WriteFile("proc/self/cgroup",
            "5:cpuset:/other\n4:cpu,cpuacct:/a\n3:memory:/slurm/job\n0::/\n");
  Set("memory/memory.limit_in_bytes", "9223372036854771712\n");
  Set("memory/other/memory.limit_in_bytes", "1\n");
  Set("memory/slurm/job/memory.limit_in_bytes", "8000\n");
  Set("memory/slurm/job/memory.usage_in_bytes", "6000\n");
  Set("memory/slurm/job/memory.stat",
      "inactive_file 1\ntotal_inactive_file 1000\n");
  EXPECT_EQ(UsableMemory("."), 3000);

  Set("cpu/a/cpu.cfs_period_us", "100000\n");
  Set("cpu/a/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(UsableCores("."), UsableCores("absent"));
  Set("cpu/a/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(UsableCores("."), 1);
}

}  // namespace
}  // namespace ftrl
