// Chooses what the user's flags leave open for a new model, from the head of
// its input, and stops before a run that could only give a wrong model. Each
// choice is a flag, so the run goes on as if the user had typed it.
// docs/defaults.md states the rules.

#ifndef FTRL_TRAINER_DEFAULTS_DEFAULTS_H_
#define FTRL_TRAINER_DEFAULTS_DEFAULTS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/model.pb.h"
#include "trainer/defaults/shuffling.h"
#include "trainer/defaults/train_config.h"
#include "trainer/run.h"

namespace ftrl {

struct DefaultsRequest {
  enum class Purpose : uint8_t {
    kTrain,
    kSearch,  // Columns that give away the label are left out.
    kPack,    // Only roles are chosen, and labels are optional.
  };

  Purpose purpose;
  TrainConfig given;
  RunOptions run;
  std::vector<std::string> files;  // The paths as the user named them.
  // Set if the writer of a pipe may be waiting for predictions.
  bool is_live = false;
};

struct Defaults {
  // Returns `given` with the flags of both `chosen` and `implied`.
  TrainConfig AppliedTo(TrainConfig given) const;

  // The flags to show to the user.
  TrainConfig chosen;
  // Flags for how cells are spelt, such as the separators of lists. They follow
  // again from `chosen` and the same rows, so they are not shown.
  InputOptions implied;
  // The value of --factor-fields, if a model with factors needs one.
  std::vector<std::string> factor_fields;
  LeakSuspects suspects;
  // The suspects that the head could not test, because they are empty or nearly
  // constant there.
  LeakSuspects late_suspects;
  // The names and globs of the features whose roles the user has stated, in
  // this run or when the rows were packed.
  std::vector<std::string> stated_columns;
  std::vector<uint64_t> reference_features;  // See ReferenceFeaturesOf.
  // The columns of dates, other than the time, that do not fall in the head.
  // They may be ignored ones. A packed file has at most one, with no name.
  std::vector<std::string> dated_columns;
  // It is unset if nothing had to be chosen, and so a pipe was not waited for.
  std::optional<InputCounts> counts;
  // Whether the rows are so few and heavy that they are learned in rounds.
  bool needs_rounds = false;
};

// The inputs must be recording; see StartRecording. Errors in reading them are
// left for the run to report.
absl::StatusOr<Defaults> ChooseDefaults(const DefaultsRequest& request,
                                        const std::vector<InputPath>& inputs,
                                        const Environment& environment);

// Tells the user what was chosen, as flags that can be copied.
void NoteChoices(const TrainConfig& chosen, Observer& observer);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DEFAULTS_DEFAULTS_H_
