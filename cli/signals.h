// Runs the program with signal handlers, for executables that own their
// process.

#ifndef FTRL_CLI_SIGNALS_H_
#define FTRL_CLI_SIGNALS_H_

#include "cli/program.h"

namespace ftrl {

// Calls RunProgram with handlers under which SIGINT and SIGTERM stop the run,
// and SIGHUP makes a server reload its models.
int RunAsProcess(const std::vector<std::string>& arguments,
                 Team* team = nullptr, int default_threads = 0);

}  // namespace ftrl

#endif  // FTRL_CLI_SIGNALS_H_
