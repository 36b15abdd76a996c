// The whole command line program, for any `main`.

#ifndef FTRL_CLI_PROGRAM_H_
#define FTRL_CLI_PROGRAM_H_

#include <string>
#include <vector>

#include "cli/flags.h"
#include "trainer/run.h"

namespace ftrl {

// Makes the library call that a parsed command line stands for.
absl::StatusOr<Summary> RunCommand(const Invocation& invocation,
                                   const Environment& environment);

// Handles the process's signals, prints, and returns the exit status.
// `arguments` leaves out the program's name.
int RunProgram(const std::vector<std::string>& arguments);

}  // namespace ftrl

#endif  // FTRL_CLI_PROGRAM_H_
