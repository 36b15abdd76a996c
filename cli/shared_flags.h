// Declares the groups of flags that several commands take. A function that
// declares a whole topic of the help starts that topic's heading.

#ifndef FTRL_CLI_SHARED_FLAGS_H_
#define FTRL_CLI_SHARED_FLAGS_H_

#include "cli/command_flags.h"
#include "trainer/run.pb.h"

namespace ftrl {

// Declares the flags that say how files are read and what each column is for.
void DeclareInputFlags(CommandFlags& flags, InputOptions* input,
                       RunOptions* run);

// Declares the flags that derive features from columns: crosses and history.
void DeclareFeatureFlags(CommandFlags& flags, InputOptions* input);

// Declares the flags that control what is inferred from the first rows.
void DeclareInferenceFlags(CommandFlags& flags, InputOptions* input);

// Declares the learning settings that `tune` takes no list of, under the
// current heading, and then those of the factors.
void DeclareLearningFlags(CommandFlags& flags, LearningSettings* settings);

}  // namespace ftrl

#endif  // FTRL_CLI_SHARED_FLAGS_H_
