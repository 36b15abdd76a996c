// Computes what a model stores about its columns, from the profile of its head.
// fit_monitor.h compares later rows with that.

#ifndef FTRL_TRAINER_PROFILE_INPUT_COUNTS_H_
#define FTRL_TRAINER_PROFILE_INPUT_COUNTS_H_

#include "model/model.pb.h"
#include "trainer/profile/profile.h"

namespace ftrl {

// With fewer rows, nothing can be called usual.
inline constexpr uint64_t kMinRowsToCount = 200;

// Replaces `rows` and `columns` in `counts`. They do not depend on the order of
// the columns, or of the items in a list. Does nothing if `head` is too short.
void CountColumns(const Profile& head, int threads, InputCounts& counts);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_INPUT_COUNTS_H_
