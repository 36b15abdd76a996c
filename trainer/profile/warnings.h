// Finds likely mistakes in a profile of the first rows. The functions return
// complete messages for the user, and have no side effects.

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

// Describes the training run that the rows are for.
struct LearningPlan {
  const Schema& schema;
  // The schema of the base model, whose roles cannot change, or null.
  const Schema* stored;
  const InputOptions& options;
  uint32_t passes;
};

// Warns of columns that seem to have the wrong role or to leak the label, and
// of other signs that the rows will train badly.
Warnings WarningsForLearning(const Profile& profile, const LearningPlan& plan);

// Warns of globs in `--ignore` and `--cross` that match none of `fields`. It is
// meant for formats that have no columns.
Warnings WarningsOfUnmatchedFields(const FieldTable& fields,
                                   const Schema& schema);

// Returns whether a model has learned from any feature with one of these
// hashes.
using FeatureTest = std::function<bool(std::span<const uint64_t> hashes)>;

// Returns the columns of `schema` that a model with the schema `stored` has
// learned from, and that the rows are therefore expected to fill.
std::vector<Column> LearnedColumns(const Schema& schema, const Schema& stored);

// Warns of `learned` columns that have only a few values, none of which the
// model knows.
Warnings WarningsOfUnknownValues(const Profile& profile,
                                 std::span<const Column> learned,
                                 const FeatureTest& is_known);

// Warns of `learned` columns that are empty in every row.
Warnings WarningsOfEmptyColumns(const Profile& profile,
                                std::span<const Column> learned);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_WARNINGS_H_
