// Formats the result of a command as JSON.

#ifndef FTRL_TRAINER_REPORT_SUMMARY_JSON_H_
#define FTRL_TRAINER_REPORT_SUMMARY_JSON_H_

#include <string>

#include "trainer/summary.h"

namespace ftrl {

// Returns one JSON object, on one line. docs/commands.md explains its keys.
std::string SummaryJson(const Summary& summary);

// Returns one JSON object, and a line feed.
std::string PublicationJson(const Publication& publication);

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_SUMMARY_JSON_H_
