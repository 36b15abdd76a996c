// Formats the text of --help and --help-all. The man page and the completion
// script are made from this text, so they depend on its layout.

#ifndef FTRL_CLI_HELP_H_
#define FTRL_CLI_HELP_H_

#include <string>

#include "CLI/CLI.hpp"
#include "cli/command_table.h"

namespace ftrl {

// Returns the help of the program, which lists its commands.
std::string ProgramHelp();

// Returns the help of the command `entry`, whose flags are declared in
// `command`. It lists all the flags by topic if `lists_all` is set, and
// otherwise only the common ones.
std::string CommandHelp(const CommandEntry& entry, const CLI::App& command,
                        bool lists_all);

}  // namespace ftrl

#endif  // FTRL_CLI_HELP_H_
