// Recognizes columns of lists that are written as text, and their separators.

#ifndef FTRL_TRAINER_PROFILE_LISTS_H_
#define FTRL_TRAINER_PROFILE_LISTS_H_

#include <optional>
#include <string>

#include "trainer/profile/profile.h"

namespace ftrl {

// Returns the separator of the items, if the cells are lists such as `a|b` or
// `['a', 'b']`. Titles and addresses are not lists, because their parts keep
// their places.
std::optional<char> ListSeparatorOf(const ColumnProfile& column);

// Returns the bytes at which to split the text of a column that is known to
// hold lists: its own, and the other usual separators, brackets and quotes that
// no item holds. So a later file may write its lists in another way. The
// profile may be of whole cells, or of the items between their commas.
std::string SeparatorsOf(const ColumnProfile& column);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_LISTS_H_
