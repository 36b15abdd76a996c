// Gives roles to a table's columns from the text of their cells. No decision
// depends on a column's name, or on the order of the columns.

#ifndef FTRL_TRAINER_DEFAULTS_INFERRED_ROLES_H_
#define FTRL_TRAINER_DEFAULTS_INFERRED_ROLES_H_

#include <string>
#include <vector>

#include "io/input.pb.h"
#include "trainer/profile/profile.h"

namespace ftrl {

// Returns the flags for those of `columns` that are not categories: the time,
// lists, and numbers. `given` holds the user's flags, which name none of them.
// Set `reads_decimal_commas` if the reader finds a file's decimal mark itself.
InputOptions InferRoles(const Profile& head,
                        const std::vector<std::string>& columns,
                        const InputOptions& given, bool reads_decimal_commas);

// Lets the columns of numbers and times in `chosen` hold other text, as in
// --lenient. Those of `given` stay strict.
void MakeLenient(const InputOptions& given, InputOptions& chosen);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DEFAULTS_INFERRED_ROLES_H_
