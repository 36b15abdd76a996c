// Parses the syntax of a config file, without matching its names to flags.
//
//   # A comment.
//   [heading]
//   name = value
//   name = ["two words", 'a # sign', bare]
//   switch

#ifndef FTRL_CLI_CONFIG_SYNTAX_H_
#define FTRL_CLI_CONFIG_SYNTAX_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ftrl {

struct ConfigEntry {
  size_t line = 0;                  // Counted from 1.
  std::string heading;              // Empty above all headings.
  std::string name;                 // Empty for the heading's own line.
  std::vector<std::string> values;  // A name alone has the value `true`.
};

// Lines may end in LF, CRLF or CR. Error messages start with the line number.
absl::StatusOr<std::vector<ConfigEntry>> ParseConfig(absl::string_view text);

}  // namespace ftrl

#endif  // FTRL_CLI_CONFIG_SYNTAX_H_
