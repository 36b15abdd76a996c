// Hints for people who type Vowpal Wabbit's flags from habit.

#ifndef FTRL_CLI_VW_FLAGS_H_
#define FTRL_CLI_VW_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace ftrl {

// Such as " (Vowpal Wabbit's -b is --bits here)"; empty for any other word.
std::string VwFlagHint(absl::string_view flag);

// Refuses `-q ab`, which would be read as --quiet and a file.
absl::Status CheckNoQuadratic(const std::vector<std::string>& arguments);

}  // namespace ftrl

#endif  // FTRL_CLI_VW_FLAGS_H_
