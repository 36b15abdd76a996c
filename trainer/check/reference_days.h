// From the paths of `--reference` to the files of each good day.

#ifndef FTRL_TRAINER_CHECK_REFERENCE_DAYS_H_
#define FTRL_TRAINER_CHECK_REFERENCE_DAYS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "io/files/input_path.h"
#include "trainer/run.h"
#include "trainer/run.pb.h"

namespace ftrl {

inline constexpr size_t kMaxReferenceDays = 64;

// A named file is a day, and so is each entry of a named folder, but for a
// job's `part-` files, which are one together. A folder's files that are among
// `today` are left out, aloud.
absl::StatusOr<std::vector<std::vector<InputPath>>> FindReferenceDays(
    const CheckRequest& request, const std::vector<InputPath>& today,
    const Environment& environment);

}  // namespace ftrl

#endif  // FTRL_TRAINER_CHECK_REFERENCE_DAYS_H_
