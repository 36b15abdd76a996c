#include "trainer/train/train_checks.h"

#include <algorithm>
#include <filesystem>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/copies.h"
#include "io/schema/roles.h"
#include "model/rules/settings.h"

namespace ftrl {
namespace {

// A resumed run would find such a file among its inputs.
absl::Status CheckOutsideInputFolders(const TrainRequest& request) {
  namespace fs = std::filesystem;
  if (!request.checkpoint().has_path()) return absl::OkStatus();
  for (const std::string& output :
       {request.checkpoint().path(), request.predictions(), request.output(),
        request.report()}) {
    for (const std::string& input : request.files()) {
      std::error_code error;
      if (output.empty() || !fs::is_directory(input, error)) continue;
      const fs::path within = fs::relative(fs::absolute(output), input, error);
      const auto is_listed = [](const fs::path& part) {
        return !IsHiddenName(part.string());
      };
      if (error || !std::all_of(within.begin(), within.end(), is_listed))
        continue;
      return UsageError(
          Printable(output), " lies in the input folder ", Printable(input),
          ", where a resumed run would read it; put it elsewhere");
    }
  }
  return absl::OkStatus();
}

}  // namespace

void WarnOfIdleFlags(const TrainRequest& request,
                     const LearningSettings& settings, Observer& observer) {
  if (request.run().learner_threads() > 1 && settings.delay() == 0 &&
      !IsDefaultRule(settings))
    observer.Warn(
        "--learner-threads does nothing here: without --delay, only the "
        "default "
        "rule and rate can be shared among threads");
  WarnIfFactorFlagsAreIdle(request.settings(), settings, observer);
  if (request.settings().beta() != LearningSettings().beta())
    WarnIfBetaIsIdle(settings, observer);
}

absl::StatusOr<std::vector<InputPath>> CheckedInputs(
    const TrainRequest& request, const Environment& environment, Peers& peers) {
  FTRL_RETURN_IF_ERROR(CheckSettings(request.settings()));
  FTRL_RETURN_IF_ERROR(CheckInputOptions(request.input()));
  if (request.checkpoint().has_path() && !request.has_output())
    return UsageError("--checkpoint needs -o MODEL");
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs,
                        FindInputs(request.files(), environment));
  if (!request.allow_overlap()) FTRL_RETURN_IF_ERROR(CheckNoCopies(inputs));
  FTRL_RETURN_IF_ERROR(
      CheckOutputs(request, inputs, {{"--init", request.init()}}));
  FTRL_RETURN_IF_ERROR(CheckOutsideInputFolders(request));
  FTRL_RETURN_IF_ERROR(peers.CheckOutputs(request));
  FTRL_RETURN_IF_ERROR(peers.CheckInputs(inputs));
  return inputs;
}

}  // namespace ftrl
