// Proposes roles for columns from their profiles in a sample, such as bucketing
// numbers or ignoring ids. `tune --auto` then tests each proposal in trials.

#ifndef FTRL_TRAINER_TUNE_ROLE_PROPOSALS_H_
#define FTRL_TRAINER_TUNE_ROLE_PROPOSALS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "io/input.pb.h"
#include "trainer/tune/sample.h"

namespace ftrl {

struct RoleProposal {
  // What a proposal's loss must show for it to be kept.
  enum class Requirement : uint8_t {
    kNoLoss,  // A near-tie is enough.
    kGain,
  };

  std::string reason;
  Requirement requirement;
  // Alternative sets of flags to add. The best is taken, or the earlier one in
  // a near-tie.
  std::vector<InputOptions> alternatives;
};

// A proposer skips the columns to which `input` already gives a role.
struct RoleProposer {
  std::vector<RoleProposal> (*propose)(const Sample& sample,
                                       const InputOptions& input);
  // If set, `input` is the user's own flags, so that an inferred role can be
  // replaced. Otherwise it is all the flags so far.
  bool revisits_inferred = false;
};

// Returns the proposers in the order in which to try them.
std::vector<RoleProposer> RoleProposers();

// Returns up to eight columns of categories that are worth a trial as history
// keys: their values are many, and come back.
std::vector<std::string> PossibleKeys(const Sample& sample, InputOptions input);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_ROLE_PROPOSALS_H_
