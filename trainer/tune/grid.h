// Builds the grid of settings that `tune` tries, ranks the results, and gives
// advice on them.

#ifndef FTRL_TRAINER_TUNE_GRID_H_
#define FTRL_TRAINER_TUNE_GRID_H_

#include <array>
#include <cstdint>
#include <vector>

#include "model/model.pb.h"
#include "trainer/run.h"
#include "trainer/run.pb.h"

namespace ftrl {

// Returns every distinct combination of the request's lists. Fails if one is
// invalid, or if there are too many.
absl::StatusOr<std::vector<LearningSettings>> ExpandGrid(
    const TuneRequest& request);

// Sorts by loss, and marks those that no other beats in both loss and size.
void Rank(std::vector<Candidate>& candidates);

// Notes a much smaller candidate that is nearly as good as the chosen one, and
// suggests --auto if beta was not varied. One candidate must be marked chosen.
void NoteWhatElseToTry(const TuneRequest& request, const Tuning& tuning,
                       Observer& observer);

// Warns of each setting for which the winner is at an end of the grid, since a
// better value may lie beyond it.
void WarnIfOnEdge(const LearningSettings& winner,
                  const std::vector<LearningSettings>& grid,
                  Observer& observer);

// A setting for which `tune` takes a list of values.
struct Axis {
  const char* flag;
  const google::protobuf::RepeatedField<double>& (TuneRequest::*list)() const;
  double (*get)(const LearningSettings&);
  void (*set)(LearningSettings&, double);
};

inline constexpr Axis kAlphaAxis = {
    "--alpha", &TuneRequest::alpha,
    [](const LearningSettings& s) { return s.alpha(); },
    [](LearningSettings& s, double x) { s.set_alpha(x); }};
inline constexpr Axis kBetaAxis = {
    "--beta", &TuneRequest::beta,
    [](const LearningSettings& s) { return s.beta(); },
    [](LearningSettings& s, double x) { s.set_beta(x); }};
inline constexpr Axis kL1Axis = {
    "--l1", &TuneRequest::l1, [](const LearningSettings& s) { return s.l1(); },
    [](LearningSettings& s, double x) { s.set_l1(x); }};
inline constexpr Axis kL2Axis = {
    "--l2", &TuneRequest::l2, [](const LearningSettings& s) { return s.l2(); },
    [](LearningSettings& s, double x) { s.set_l2(x); }};
inline constexpr Axis kHalfLifeAxis = {
    "--half-life", &TuneRequest::half_life,
    [](const LearningSettings& s) {
      return static_cast<double>(s.half_life());
    },
    [](LearningSettings& s, double x) {
      s.set_half_life(static_cast<uint64_t>(x));
    }};

inline constexpr std::array kAxes = {kAlphaAxis, kBetaAxis, kL1Axis, kL2Axis,
                                     kHalfLifeAxis};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_GRID_H_
