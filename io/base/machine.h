// How much of the machine this process may use, under control groups of either
// version. `root` is where /proc and /sys lie.

#ifndef FTRL_IO_BASE_MACHINE_H_
#define FTRL_IO_BASE_MACHINE_H_

#include <chrono>
#include <cstdint>
#include <string>

namespace ftrl {

int UsableCores(const std::string& root = "");

// Bytes that could be taken now without swapping or being killed.
uint64_t UsableMemory(const std::string& root = "");

// Seconds since it was made.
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
