// The result of a command, for people: tables that a terminal or a page shows.

#ifndef FTRL_TRAINER_REPORT_SUMMARY_TABLES_H_
#define FTRL_TRAINER_REPORT_SUMMARY_TABLES_H_

#include <string>
#include <vector>

#include "trainer/summary.h"

namespace ftrl {

// Cells are Printable, and not yet escaped for any markup.
struct Table {
  std::string title;
  // `l` or `r` for each column.
  std::string alignment;
  std::vector<std::string> header = {};  // May be empty.
  std::vector<std::vector<std::string>> rows = {};
  std::string note = {};
};

// As flags.
std::string SettingsText(const LearningSettings& s);

// What gave the objections: "release gate" or "check".
absl::string_view GateName(const Summary& summary);

// Names and values.
Table Totals(const Summary& summary);
// Candidates, passes, slices, weights, fields and columns, where there are any.
std::vector<Table> Details(const Summary& summary);

// All of them, in columns of plain text.
std::string SummaryText(const Summary& summary);

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_SUMMARY_TABLES_H_
