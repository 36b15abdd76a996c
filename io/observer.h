// How the libraries, which never print, tell their caller what is going on.

#ifndef FTRL_IO_OBSERVER_H_
#define FTRL_IO_OBSERVER_H_

#include <atomic>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace ftrl {

struct Progress {
  uint64_t rows = 0;  // Read by this process, over all passes.
  std::optional<double> log_loss;
  std::optional<double> fraction;  // Of the whole job; unknown for a pipe.
};

// The base class ignores everything. Calls come from the thread that started
// the run.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void Note(absl::string_view /*message*/) {}
  virtual void Warn(absl::string_view /*message*/) {}
  virtual void Advance(const Progress& /*progress*/) {}
};

// Set it from any thread, or a signal handler, and the run ends soon with
// kCancelled.
using StopFlag = std::atomic<bool>;

}  // namespace ftrl

#endif  // FTRL_IO_OBSERVER_H_
