// Seconds since it was made.

#ifndef FTRL_IO_BASE_STOPWATCH_H_
#define FTRL_IO_BASE_STOPWATCH_H_

#include <chrono>

namespace ftrl {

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

#endif  // FTRL_IO_BASE_STOPWATCH_H_
