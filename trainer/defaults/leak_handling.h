// Says which columns may give away the label, and what a run does about those
// that do.

#ifndef FTRL_TRAINER_DEFAULTS_LEAK_HANDLING_H_
#define FTRL_TRAINER_DEFAULTS_LEAK_HANDLING_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/input.pb.h"
#include "io/observer.h"

namespace ftrl {

// The columns that may still turn out to give away the label. It lists those
// that cannot, since later rows may bring columns that the head did not have.
struct LeakSuspects {
  bool empty() const { return exempt == std::vector<std::string>{"*"}; }
  // Returns those of `columns` that are suspects.
  std::vector<std::string> Among(std::vector<std::string> columns) const;

  std::vector<std::string> exempt = {"*"};  // Names and globs.
  // Set if the head had too few rows of a class, as when it is sorted by label.
  // The test then needs the cells' text.
  bool are_untested = false;
};

// Returns the stop for columns that give away the label, or OK if there are
// none.
absl::Status StopForLeaks(const std::vector<std::string>& leaks);
// Adds those columns to --ignore instead, and warns of them.
void LeaveOutLeaks(const std::vector<std::string>& leaks, InputOptions& input,
                   Observer& observer);

// Removes `name` from the flags that make it a feature.
void ClearRole(const std::string& name, InputOptions& input);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DEFAULTS_LEAK_HANDLING_H_
