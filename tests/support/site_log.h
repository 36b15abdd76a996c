// Generates a small click log whose sites have fixed click rates, for the tests
// of the defaults.

#ifndef FTRL_TESTS_SUPPORT_SITE_LOG_H_
#define FTRL_TESTS_SUPPORT_SITE_LOG_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ftrl {

struct Visit {
  // Returns a number below `limit`. Each `salt` gives an independent one.
  uint64_t Draw(uint64_t limit, uint64_t salt = 0) const;

  uint64_t id;
  int row;
  bool click;
  int site;    // Below 30. Higher ones are clicked more.
  int device;  // Below 6.
  // The cells other than the label, by column. They start as `site` and
  // `device`.
  std::map<std::string, std::string> cells;
};

using Visits = std::vector<Visit>;
using VisitEdit = std::function<void(Visit&)>;

// Returns `rows` visits, of which about a fifth are clicks, after `edit`.
Visits SiteLog(int rows, uint64_t seed = 0, const VisitEdit& edit = nullptr);

// Returns the visits as text with a header. The label is the column `click`.
std::string CsvOf(const Visits& visits, char delimiter = ',');

// Returns the visits in a stable order of their sites, or of their labels.
Visits BySite(Visits visits);
Visits ByLabel(Visits visits);

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_SITE_LOG_H_
