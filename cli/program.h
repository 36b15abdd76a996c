// The whole command line program, for any `main`.

#ifndef FTRL_CLI_PROGRAM_H_
#define FTRL_CLI_PROGRAM_H_

#include <string>
#include <vector>

namespace ftrl {

// Handles the process's signals, prints, and returns the exit status.
// `arguments` leaves out the program's name.
int RunProgram(const std::vector<std::string>& arguments);

}  // namespace ftrl

#endif  // FTRL_CLI_PROGRAM_H_
