// Implements --config. The file holds flags as lines of `name = value`, either
// for every command or under a heading such as `[train]`.

#ifndef FTRL_CLI_CONFIG_FILE_H_
#define FTRL_CLI_CONFIG_FILE_H_

#include <string>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"

namespace ftrl {

// Sets the flags of `command` that the command line left out. Errors are
// kInvalidArgument, and name the path and the line. Without `takes_operands`,
// lines that name the model or the files are skipped. `value_error` is the
// status in which the flags' callbacks report a bad value.
absl::Status ApplyConfigFile(const std::string& path, bool takes_operands,
                             CLI::App& command, absl::Status& value_error);

}  // namespace ftrl

#endif  // FTRL_CLI_CONFIG_FILE_H_
