// Lists the program's commands, each with its help and its flags.

#ifndef FTRL_CLI_COMMAND_TABLE_H_
#define FTRL_CLI_COMMAND_TABLE_H_

#include <span>

#include "cli/command_flags.h"
#include "cli/flags.h"

namespace ftrl {

struct CommandEntry {
  const char* name;
  const char* task;     // One sentence, for the list of commands.
  const char* details;  // The sentences that follow it in the command's help.
  const char* examples;
  // The flags that --help shows, in its order and separated by spaces.
  const char* common_flags;
  // Makes the request one of this command's kind, and binds the flags to it.
  void (*declare)(CommandFlags, Request&);
};

// Returns the commands in the order in which the help lists them.
std::span<const CommandEntry> Commands();

}  // namespace ftrl

#endif  // FTRL_CLI_COMMAND_TABLE_H_
