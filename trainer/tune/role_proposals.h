// Roles that the columns of a sample may want, for trials to judge.

#ifndef FTRL_TRAINER_TUNE_ROLE_PROPOSALS_H_
#define FTRL_TRAINER_TUNE_ROLE_PROPOSALS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "io/input.pb.h"
#include "trainer/tune/sample.h"

namespace ftrl {

struct RoleProposal {
  enum class Requirement : uint8_t {
    kNone,    // It is kept whatever its loss.
    kNoLoss,  // A near-tie is enough.
    kGain,
  };

  std::string reason;
  Requirement requirement;
  // Flags to add. The best is taken, and in a near-tie the earlier.
  std::vector<InputOptions> alternatives;
  // To add if none is taken.
  InputOptions fallback = {};
};

// Each proposes nothing for a column that `input` already gives a role.
using RoleProposer = std::vector<RoleProposal> (*)(const Sample& sample,
                                                   const InputOptions& input);

// In the order in which to try them.
std::vector<RoleProposer> RoleProposers();

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_ROLE_PROPOSALS_H_
