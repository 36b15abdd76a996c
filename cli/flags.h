// Parses a command line into a request for the library.

#ifndef FTRL_CLI_FLAGS_H_
#define FTRL_CLI_FLAGS_H_

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "io/base/version.h"
#include "trainer/run.pb.h"

namespace ftrl {

// The result of --help or --version.
struct TextToPrint {
  std::string text;
};

// What a command line may ask for.
using Request =
    std::variant<TextToPrint, TrainRequest, TuneRequest, PredictRequest,
                 EvalRequest, CheckRequest, InspectRequest, ExportRequest,
                 PackRequest, GenerateRequest, ServeRequest>;

struct Invocation {
  // Returns the request if it has type `Kind`, and null otherwise.
  template <typename Kind>
  Kind* As() {
    return std::get_if<Kind>(&request);
  }
  template <typename Kind>
  const Kind* As() const {
    return std::get_if<Kind>(&request);
  }

  // Returns null for TextToPrint, which has no options.
  RunOptions* run_options();

  Request request;
  bool json = false;
  bool quiet = false;
  std::string config;  // The path that was given to --config, if any.
  std::vector<std::string> warnings;
};

// Parses a command line, without the program's name. Errors are
// kInvalidArgument.
absl::StatusOr<Invocation> ParseCommandLine(
    const std::vector<std::string>& arguments);

// Parses the flags of one command, for a caller that has the model, the rows
// and any required output by other means. The result holds that command's
// request.
absl::StatusOr<Invocation> ParseOptionsOf(const std::string& command,
                                          std::vector<std::string> options);

}  // namespace ftrl

#endif  // FTRL_CLI_FLAGS_H_
