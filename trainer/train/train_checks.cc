#include "trainer/train/train_checks.h"

#include <algorithm>
#include <filesystem>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/output_file.h"
#include "io/formats/copies.h"
#include "io/schema/roles.h"
#include "model/rules/settings.h"
#include "trainer/metrics/model_checks.h"
#include "trainer/stream/stream_place.h"

namespace ftrl {

absl::Status CheckOutsideInputFolders(const TrainRequest& request) {
  namespace fs = std::filesystem;
  if (!request.checkpoint().has_path() && !request.following().follow())
    return absl::OkStatus();
  for (const std::string& output :
       {request.checkpoint().path(), request.predictions(), request.output(),
        request.report(), request.following().publish()}) {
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
          Printable(output), " is inside the input folder ", Printable(input),
          ", where it would later be read as training data. Put it elsewhere");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckTrainRequest(const TrainRequest& request,
                               const std::vector<InputPath>& inputs,
                               Team* team) {
  FTRL_RETURN_IF_ERROR(CheckSettings(request.settings()));
  FTRL_RETURN_IF_ERROR(CheckInputOptions(request.input()));
  if (request.following().follow())
    return UsageError(
        "--follow is available only on the command line, in ftrl train");
  if (request.following().ByteSizeLong() > 0)
    return UsageError(
        "--publish, --publish-seconds, --calibration-range and "
        "--exit-when-idle need --follow");
  const bool has_checkpoint = request.checkpoint().has_path();
  if (has_checkpoint && inputs[0].is_in_memory())
    return UsageError(
        "--checkpoint needs the training rows to be in files, not in memory");
  if (has_checkpoint && !request.has_output())
    return UsageError("--checkpoint needs -o MODEL");
  if (!request.allow_overlap()) FTRL_RETURN_IF_ERROR(CheckNoCopies(inputs));
  FTRL_RETURN_IF_ERROR(
      CheckOutputs(request, inputs, {{"--init", request.init()}}));
  FTRL_RETURN_IF_ERROR(CheckOutsideInputFolders(request));
  if (team != nullptr && request.has_validation() && !has_checkpoint &&
      IsStream(request.output()))
    return UsageError(
        "with --validation, ftrl-mpi keeps the best model on disk. Give a "
        "regular file to -o, or give --checkpoint");
  return CheckSameOnAllRanks(inputs, team);
}

absl::Status CheckSameOnAllRanks(const std::vector<InputPath>& inputs,
                                 Team* team) {
  if (team == nullptr) return absl::OkStatus();
  FTRL_RETURN_IF_ERROR(CheckRereadable(inputs, "ftrl-mpi"));
  FTRL_ASSIGN_OR_RETURN(const uint64_t digest, DigestOf(inputs));
  if (FromLeader(team, digest) == digest) return absl::OkStatus();
  return DataError(
      "this rank sees different input files from rank 0. Put the files on a "
      "shared file system");
}

absl::Status CheckSuitsRanks(const LearningSettings& settings) {
  if (settings.has_factors())
    return UsageError(
        "ftrl-mpi does not support --factors. Train with ftrl instead");
  if (settings.delay() > 0) return absl::OkStatus();
  return UsageError(
      "ftrl-mpi needs delayed updates, so that its ranks have time to exchange "
      "margins. Give --delay 256");
}

void AdviseOnTraining(const TrainRequest& request,
                      const LearningSettings& settings,
                      const BlockReader& reader,
                      const Environment& environment) {
  Observer& observer = environment.observer;
  if (request.run().learner_threads() > 1 && settings.delay() == 0 &&
      !IsDefaultRule(settings))
    observer.Warn(
        "--learner-threads does nothing here: without --delay, only the "
        "default --algorithm and --rate can use several threads");
  if (request.settings().has_beta()) WarnIfBetaIsUnused(settings, observer);
  WarnIfForgettingIsSlow(settings, observer);
  if (settings.has_factors())
    observer.Note(absl::StrCat(
        "the model takes ", ByteSize(ModelBytes(settings)),
        " of memory, of which factors take ", ByteSize(FactorBytes(settings))));
  if (environment.team != nullptr && !reader.packed())
    observer.Note(
        "every rank reads and decompresses all of a text file. Convert it with "
        "ftrl pack, so that each rank reads only its share");
}

}  // namespace ftrl
