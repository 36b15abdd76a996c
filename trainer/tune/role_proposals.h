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
    kNone,    // It is kept whatever its loss.
    kNoLoss,  // A near-tie is enough.
    kGain,
  };

  std::string reason;
  Requirement requirement;
  // Alternative sets of flags to add. The best is taken, or the earlier one in
  // a near-tie.
  std::vector<InputOptions> alternatives;
  // The flags to add if no alternative is kept.
  InputOptions fallback = {};
};

// A proposer skips the columns to which `input` already gives a role.
using RoleProposer = std::vector<RoleProposal> (*)(const Sample& sample,
                                                   const InputOptions& input);

// Returns the proposers in the order in which to try them.
std::vector<RoleProposer> RoleProposers();

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_ROLE_PROPOSALS_H_
