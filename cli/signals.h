// The signals of a process that is nothing but the program.

#ifndef FTRL_CLI_SIGNALS_H_
#define FTRL_CLI_SIGNALS_H_

#include "cli/program.h"

namespace ftrl {

// RunProgram, which SIGINT and SIGTERM stop. SIGHUP reloads a server.
int RunAsProcess(const std::vector<std::string>& arguments,
                 Team* team = nullptr, int default_threads = 0);

}  // namespace ftrl

#endif  // FTRL_CLI_SIGNALS_H_
