// Formats the result of a command as tables, for the terminal and the report.

#ifndef FTRL_TRAINER_REPORT_SUMMARY_TABLES_H_
#define FTRL_TRAINER_REPORT_SUMMARY_TABLES_H_

#include <string>
#include <vector>

#include "trainer/summary.h"

namespace ftrl {

// A table of text. The cells are safe to print on a terminal, but are not
// escaped for HTML.
struct Table {
  std::string title;
  // One letter for each column: `l` to align it left, or `r` to align it right.
  std::string alignment;
  std::vector<std::string> header = {};  // May be empty.
  std::vector<std::vector<std::string>> rows = {};
  std::string note = {};
};

// Returns the settings as command-line flags.
std::string SettingsText(const LearningSettings& s);

// Returns what the summary's objections come from: "release gate" or "check".
absl::string_view GateName(const Summary& summary);

// Returns the overall results, as a table of names and values.
Table Totals(const Summary& summary);
// Returns a table for each kind of detail that the summary has, such as
// candidates, validation passes, slices and weights.
std::vector<Table> Details(const Summary& summary);

// Returns the details and then the totals, as aligned plain text.
std::string SummaryText(const Summary& summary);

// Returns one line for the log, without its line feed.
std::string PublicationText(const Publication& publication);

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_SUMMARY_TABLES_H_
