// `--config FILE`: flags as lines of `name = value`, for every command or under
// a heading such as `[train]`.

#ifndef FTRL_CLI_CONFIG_FILE_H_
#define FTRL_CLI_CONFIG_FILE_H_

#include <string>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"

namespace ftrl {

// Gives values to those flags of `command` that the command line left out.
// Errors name the path and the line, and are kInvalidArgument.
// `set` is where the flags put the fault of a bad value.
absl::Status ApplyConfigFile(const std::string& path, CLI::App& command,
                             absl::Status& set);

}  // namespace ftrl

#endif  // FTRL_CLI_CONFIG_FILE_H_
