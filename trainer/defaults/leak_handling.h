// What a run does about columns that give away the label, and the test for
// those that its head could not show.

#ifndef FTRL_TRAINER_DEFAULTS_LEAK_HANDLING_H_
#define FTRL_TRAINER_DEFAULTS_LEAK_HANDLING_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/input.pb.h"
#include "io/observer.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// Returns the stop for columns that give away the label, or OK if there are
// none.
absl::Status StopForLeaks(const std::vector<std::string>& leaks);
// Adds those columns to --ignore instead, and warns of them.
void LeaveOutLeaks(const std::vector<std::string>& leaks, InputOptions& input,
                   Observer& observer);

// Removes `name` from the flags that make it a feature.
void ClearRole(const std::string& name, InputOptions& input);

// Reads all of `inputs` again, and returns those of `columns` that give away
// the label in its last rows. `first_pass` has the counts of those inputs'
// rows. It cannot be stopped, since a finished model is waiting to be saved.
std::vector<std::string> FindLateLeaks(const std::vector<std::string>& columns,
                                       const LossSums& first_pass,
                                       const std::vector<InputPath>& inputs,
                                       StreamOptions options);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DEFAULTS_LEAK_HANDLING_H_
