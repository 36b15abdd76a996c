// Finds how many cores and how much memory this process may use, respecting the
// limits of cgroups v1 and v2, and measures elapsed time.

#ifndef FTRL_IO_BASE_MACHINE_H_
#define FTRL_IO_BASE_MACHINE_H_

#include <chrono>
#include <cstdint>
#include <string>

namespace ftrl {

// Returns the number of cores that the CPU affinity and quota allow, from 1 to
// kMaxThreads. `root` is the folder that holds /proc and /sys.
int UsableCores(const std::string& root = "");

// Returns how many bytes could be allocated now without swapping or being
// killed. `root` is as for UsableCores.
uint64_t UsableMemory(const std::string& root = "");

// Measures the wall time since its construction.
class Stopwatch {
 public:
  double Seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace ftrl

#endif  // FTRL_IO_BASE_MACHINE_H_
