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
// Without `takes_operands`, lines that name the model or the files are skipped.
// `set` is where the flags put the fault of a bad value.
absl::Status ApplyConfigFile(const std::string& path, bool takes_operands,
                             CLI::App& command, absl::Status& value_error);

}  // namespace ftrl

#endif  // FTRL_CLI_CONFIG_FILE_H_
