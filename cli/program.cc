#include "cli/program.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "io/base/status_macros.h"
#include "io/base/team.h"
#include "io/base/text.h"
#include "io/files/file_system.h"
#include "io/files/output_file.h"
#include "server/serve.h"
#include "trainer/commands.h"
#include "trainer/report/summary_json.h"
#include "trainer/report/summary_tables.h"

namespace ftrl {
namespace {

// The library's function for each kind of request.
constexpr std::tuple kCalls = {&Train,   &Tune,   &Predict, &Evaluate, &Check,
                               &Inspect, &Export, &Pack,    &Generate};

template <typename Kind>
absl::StatusOr<Summary> CallLibrary(const Kind& request,
                                    const Environment& environment) {
  using Call = absl::StatusOr<Summary> (*)(const Kind&, const Environment&);
  if constexpr (std::is_same_v<Kind, TextToPrint> ||
                std::is_same_v<Kind, ServeRequest>) {
    return UsageError("this command gives no summary");
  } else {
    return std::get<Call>(kCalls)(request, environment);
  }
}

// Adds advice to `error` if it is about a missing input that was probably meant
// as the model to save, as in `ftrl train a.csv m.ftrl`.
absl::Status WithOutputHint(const absl::Status& error,
                            const TrainRequest& request) {
  if (!absl::IsNotFound(error) || request.has_output() ||
      request.files_size() < 2)
    return error;
  for (const std::string& file : request.files()) {
    const std::string name = Printable(file);
    if (file.ends_with(".ftrl") &&
        absl::StartsWith(error.message(), "cannot read " + name + ": ")) {
      return absl::NotFoundError(
          absl::StrCat(error.message(), ". To save the model there, give -o ",
                       ShellWords({name})));
    }
  }
  return error;
}

std::vector<NamedPath> AllOutputs(const Invocation& invocation) {
  return std::visit([](const auto& request) { return OutputsOf(request); },
                    invocation.request);
}

bool IsStandardOutput(const std::string& path) {
  return !path.empty() && OutputDescriptor(path) == STDOUT_FILENO;
}

bool WritesBinaryToStandardOutput(const Invocation& invocation) {
  const auto* const exporting = invocation.As<ExportRequest>();
  if (invocation.As<PredictRequest>() != nullptr ||
      invocation.As<GenerateRequest>() != nullptr ||
      (exporting != nullptr && exporting->text()))
    return false;
  return std::ranges::any_of(
      AllOutputs(invocation), [](const NamedPath& output) {
        return output.flag == "-o" && IsStandardOutput(output.path);
      });
}

absl::Status Print(absl::string_view text) {
  const auto output = WriteToDescriptor(STDOUT_FILENO);
  return WriteError("-",
                    output.ok() ? (*output)->Append(text) : output.status());
}

// Runs `serve`. Its only output is its address, which is printed as soon as it
// listens.
absl::StatusOr<int> RunServer(const Invocation& invocation, const Host& host,
                              Console& console) {
  if (host.catch_reloads) host.catch_reloads();
  const auto announce = [&](const std::string& address) {
    return Print(invocation.json ? R"({"address":")" + address + "\"}\n"
                                 : "listening on " + address + "\n");
  };
  FTRL_RETURN_IF_ERROR(CheckInvocation(invocation, console));
  FTRL_RETURN_IF_ERROR(Serve(*invocation.As<ServeRequest>(),
                             {announce, host.reload}, {console, host.stop}));
  return 0;
}

// Returns the exit status, or an error for the caller to print.
absl::StatusOr<int> Run(const std::vector<std::string>& arguments,
                        const Host& host) {
  FTRL_ASSIGN_OR_RETURN(Invocation invocation, ParseCommandLine(arguments));
  const bool is_leader = IsLeader(host.team);
  if (const auto* const help = invocation.As<TextToPrint>()) {
    if (is_leader) FTRL_RETURN_IF_ERROR(Print(help->text));
    return 0;
  }
  const bool trains = invocation.As<TrainRequest>() != nullptr;
  if (host.team != nullptr) {
    if (!trains)
      return UsageError(
          "ftrl-mpi only trains. Use ftrl for the other commands");
    RunOptions& run = *invocation.run_options();
    if (!run.has_threads()) run.set_threads(host.default_threads);
  }
  const bool data_on_stdout = std::ranges::any_of(
      AllOutputs(invocation), IsStandardOutput, &NamedPath::path);
  if (data_on_stdout && invocation.json) {
    return UsageError(
        "--json prints the summary on standard output, so the data cannot go "
        "there too. Write the data to a file with -o FILE");
  }
  if (WritesBinaryToStandardOutput(invocation) && isatty(STDOUT_FILENO) != 0)
    return UsageError(
        "the output is binary, so it is not written to a terminal. Give -o "
        "FILE");
  // With nothing to save or remove, a signal may end the process at once, even
  // while it waits for the reader of a pipe.
  if (host.handle_signals) host.handle_signals(!data_on_stdout || trains);
  Console console(invocation.quiet,
                  !data_on_stdout || isatty(STDOUT_FILENO) == 0);
  if (invocation.As<ServeRequest>() != nullptr)
    return RunServer(invocation, host, console);
  Observer silent;
  Environment environment = {is_leader ? console : silent, host.stop, Disk(),
                             host.catalog, host.team};
  if (invocation.json)
    environment.on_publication = [](const Publication& publication) {
      return Print(PublicationJson(publication));
    };
  const absl::StatusOr<Summary> summary = RunCommand(invocation, environment);
  console.EraseBar();
  FTRL_RETURN_IF_ERROR(summary.status());
  if (!is_leader) return 0;
  if (!data_on_stdout) {
    FTRL_RETURN_IF_ERROR(
        Print(invocation.json ? SummaryJson(*summary) : SummaryText(*summary)));
  } else if (!invocation.quiet && invocation.As<PredictRequest>() == nullptr) {
    std::cerr << SummaryText(*summary);
  }
  if (!summary->objections || summary->objections->empty()) return 0;
  std::cerr << absl::StrCat("the ", GateName(*summary), " failed: ",
                            absl::StrJoin(*summary->objections, "; "), "\n");
  return 3;
}

absl::StatusOr<int> RunCatchingExceptions(
    const std::vector<std::string>& arguments, const Host& host) {
  try {
    return Run(arguments, host);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(
        "out of memory; try fewer --threads or a lower --bits");
  } catch (const std::exception& error) {
    return absl::UnavailableError(error.what());
  }
}

}  // namespace

absl::Status CheckInvocation(const Invocation& invocation, Observer& observer) {
  for (const std::string& warning : invocation.warnings) observer.Warn(warning);
  if (invocation.config.empty()) return absl::OkStatus();
  return CheckOutputsApart(AllOutputs(invocation), {},
                           {{"--config", invocation.config}});
}

absl::StatusOr<Summary> RunCommand(const Invocation& invocation,
                                   const Environment& environment) {
  FTRL_RETURN_IF_ERROR(CheckInvocation(invocation, environment.observer));
  Environment of_command = environment;
  of_command.stops_on_drift = true;
  absl::StatusOr<Summary> summary = std::visit(
      [&](const auto& request) { return CallLibrary(request, of_command); },
      invocation.request);
  const auto* const training = invocation.As<TrainRequest>();
  if (summary.ok() || training == nullptr) return summary;
  return WithOutputHint(summary.status(), *training);
}

int RunProgram(const std::vector<std::string>& arguments, const Host& host) {
  const absl::StatusOr<int> ended = RunCatchingExceptions(arguments, host);
  if (ended.ok()) return *ended;
  const absl::Status& status = ended.status();
  const bool stopped = absl::IsCancelled(status);
  const int stopped_status =
      kStoppedStatus + (stopped && host.stop_signal ? host.stop_signal() : 0);
  std::string who;
  if (!IsLeader(host.team)) {
    // The first rank to report an error ends the job, which signals the others
    // within about a second. Waiting by rank means that a shared error is
    // printed only once.
    std::this_thread::sleep_for(std::chrono::milliseconds(
        1000 + 1500 * std::min(host.team->rank(), 8)));
    if (host.stop) return stopped ? stopped_status : 1;
    who = absl::StrCat("rank ", host.team->rank(), ": ");
  }
  std::cerr << absl::StrCat(stopped ? "" : "error: ", who, status.message(),
                            "\n");
  if (stopped) return stopped_status;
  if (absl::IsFailedPrecondition(status)) return 3;
  return absl::IsInvalidArgument(status) ? 2 : 1;
}

}  // namespace ftrl
