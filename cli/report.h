// The result of a command, for people and for programs.

#ifndef FTRL_CLI_REPORT_H_
#define FTRL_CLI_REPORT_H_

#include <string>

#include "trainer/run.h"

namespace ftrl {

// Both end with a line feed.
std::string SummaryText(const Summary& summary);
std::string SummaryJson(const Summary& summary);

}  // namespace ftrl

#endif  // FTRL_CLI_REPORT_H_
