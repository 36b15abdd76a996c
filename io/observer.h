// How a caller follows and stops a run. The libraries never print, so they
// report notes, warnings and progress to an Observer.

#ifndef FTRL_IO_OBSERVER_H_
#define FTRL_IO_OBSERVER_H_

#include <atomic>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace ftrl {

struct Progress {
  uint64_t rows = 0;  // Rows read by this process, over all passes.
  std::optional<double> log_loss;
  std::optional<double> fraction;  // Share of the job done; unset for a pipe.
};

// Receives the messages and progress of a run, always on the thread that
// started it. The base class ignores them.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void Note(absl::string_view /*message*/) {}
  virtual void Warn(absl::string_view /*message*/) {}
  virtual void Advance(const Progress& /*progress*/) {}
};

// Setting this flag makes the run end soon with kCancelled. It may be set from
// any thread or from a signal handler.
using StopFlag = std::atomic<bool>;

}  // namespace ftrl

#endif  // FTRL_IO_OBSERVER_H_
