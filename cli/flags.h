// From the words of a command line to a request for the library.

#ifndef FTRL_CLI_FLAGS_H_
#define FTRL_CLI_FLAGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/run.pb.h"

namespace ftrl {

inline constexpr const char* kVersion = "0.1.0";

struct Invocation {
  enum class Command : uint8_t {
    kPrint,
    kTrain,
    kTune,
    kPredict,
    kEval,
    kInspect,
    kExport,
    kPack,
    kGenerate
  };

  Command command = Command::kPrint;
  std::string text;  // For kPrint: the help or the version.
  TrainRequest train;
  TuneRequest tune;
  PredictRequest predict;
  EvalRequest eval;
  InspectRequest inspect;
  ExportRequest exporting;
  PackRequest pack;
  GenerateRequest generate;
  bool json = false;
  bool quiet = false;
  std::string config;  // The path of the file that was read, if any.
  std::vector<std::string> warnings;
};

// `arguments` leaves out the program's name. Errors are kInvalidArgument.
absl::StatusOr<Invocation> ParseCommandLine(
    const std::vector<std::string>& arguments);

}  // namespace ftrl

#endif  // FTRL_CLI_FLAGS_H_
