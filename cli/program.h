// The command-line program as a library, which `ftrl`, `ftrl-mpi` and ftrl_main
// all run.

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

// What the hosting process provides to the program. The functions may be null.
struct Host {
  const StopFlag& stop;
  const Catalog& catalog;
  // Called before the command runs. `stop_gently` says whether a signal should
  // set the stop flag, so that the run can save or remove files, instead of
  // ending the process at once.
  std::function<void(bool stop_gently)> handle_signals = nullptr;
  // With a team, only `train` works, and only rank 0 prints.
  Team* team = nullptr;
  // The default of --threads in a team.
  int default_threads = 0;
  // Returns the signal that stopped the run, for the exit status. Every rank
  // calls it.
  std::function<int()> stop_signal = nullptr;
  // `serve` reloads its models whenever `reload` is set. It calls
  // `catch_reloads` before it starts.
  std::atomic<bool>* reload = nullptr;
  std::function<void()> catch_reloads = nullptr;
};

// The exit status of a stopped run, to which the signal's number is added.
inline constexpr int kStoppedStatus = 128;

// Runs a command line, prints its results and errors, and returns the exit
// status. `arguments` does not include the program's name.
int RunProgram(const std::vector<std::string>& arguments, const Host& host);

}  // namespace ftrl

#endif  // FTRL_CLI_PROGRAM_H_
