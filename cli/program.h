// The whole command line program, for any `main`.

#ifndef FTRL_CLI_PROGRAM_H_
#define FTRL_CLI_PROGRAM_H_

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "cli/flags.h"
#include "trainer/run.h"

namespace ftrl {

// Refuses an output that would replace the config file, and passes on the
// parser's warnings. Call it before acting on `invocation`.
absl::Status CheckInvocation(const Invocation& invocation, Observer& observer);

// Checks `invocation`, and calls the library function that it stands for. It
// refuses those that give no summary, which are help and `serve`.
absl::StatusOr<Summary> RunCommand(const Invocation& invocation,
                                   const Environment& environment);

// What the process lends to the program.
struct Host {
  const StopFlag& stop;
  const Catalog& catalog;
  // Told whether a signal must wait for the run to save or remove something.
  std::function<void(bool stop_gently)> handle_signals = nullptr;
  // With a team, only `train` works, and only rank 0 prints.
  Team* team = nullptr;
  int default_threads = 0;
  // Gives the signal that stopped the run, for the exit status. Every rank
  // calls it.
  std::function<int()> stop_signal = nullptr;
  // For `serve`. Unless `catch_reloads` is null, it is called first.
  std::atomic<bool>* reload = nullptr;
  std::function<void()> catch_reloads = nullptr;
};

inline constexpr int kStoppedStatus = 128;

// Prints, and returns the exit status. `arguments` leaves out the program's
// name.
int RunProgram(const std::vector<std::string>& arguments, const Host& host);

}  // namespace ftrl

#endif  // FTRL_CLI_PROGRAM_H_
