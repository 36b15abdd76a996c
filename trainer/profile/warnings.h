// The likely mistakes that a profile of the first rows shows. Each function
// gives whole messages for the user, and changes nothing.

#ifndef FTRL_TRAINER_PROFILE_WARNINGS_H_
#define FTRL_TRAINER_PROFILE_WARNINGS_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/input.pb.h"
#include "io/rows/row_batch.h"
#include "trainer/profile/profile.h"

namespace ftrl {

using Warnings = std::vector<std::string>;

// How the rows are about to be learned.
struct LearningPlan {
  const Schema& schema;
  const Schema*
      stored;  // Of the model that is continued, whose roles are fixed.
  const InputOptions& options;
  uint32_t passes;
};

// Columns that seem to have the wrong role, or to leak the label.
Warnings WarningsForLearning(const Profile& profile, const LearningPlan& plan);

// The globs of `--ignore` and `--cross` that match none of `fields`, for a
// format that has no columns.
Warnings WarningsOfUnmatchedFields(const FieldTable& fields,
                                   const Schema& schema);

// Whether a model has learned from any of the features with these hashes.
using FeatureTest = std::function<bool(std::span<const uint64_t> hashes)>;

// The columns that a model of `stored` has learned, and that rows of `schema`
// should therefore fill.
std::vector<Column> LearnedColumns(const Schema& schema, const Schema& stored);

// Those of the `learned` columns that have a few values, none of them known.
Warnings WarningsOfUnknownValues(const Profile& profile,
                                 std::span<const Column> learned,
                                 const FeatureTest& is_known);

// Those of the `learned` columns that no row has filled.
Warnings WarningsOfEmptyColumns(const Profile& profile,
                                std::span<const Column> learned);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_WARNINGS_H_
