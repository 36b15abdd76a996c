// The settings that `tune` tries, and what to make of their results.

#ifndef FTRL_TRAINER_TUNE_GRID_H_
#define FTRL_TRAINER_TUNE_GRID_H_

#include <vector>

#include "trainer/run.h"

namespace ftrl {

// Every combination of the request's lists, each checked, none twice.
absl::StatusOr<std::vector<LearningSettings>> ExpandGrid(
    const TuneRequest& request);

// Sorts by log loss, and marks those that no other beats in both loss and size.
void Rank(std::vector<Candidate>& candidates);

// Of a far smaller model that is nearly as good as the chosen one, and of beta.
void NoteWhatElseToTry(const TuneRequest& request, const Tuning& tuning,
                       Observer& observer);

// A better setting may lie beyond the winner's.
void WarnIfOnEdge(const LearningSettings& winner,
                  const std::vector<LearningSettings>& grid,
                  Observer& observer);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_GRID_H_
