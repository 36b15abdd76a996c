#include "cli/flags.h"

#include <CLI/CLI.hpp>
#include <map>
#include <utility>

#include "cli/command_flags.h"
#include "cli/command_table.h"
#include "cli/help.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/learning/kernels.h"

namespace ftrl {
namespace {

// Returns the only command whose flags must be declared, which saves most of
// the cost of a small call from C. Returns null if all are needed: for the main
// help, for suggesting a command, or for the headings of a config file.
const CommandEntry* OnlyCommandNeeded(
    const std::vector<std::string>& arguments) {
  for (const std::string& word : arguments) {
    if (word.starts_with("--config")) return nullptr;
  }
  for (const CommandEntry& entry : Commands()) {
    if (!arguments.empty() && arguments[0] == entry.name) return &entry;
  }
  return nullptr;
}

// Returns the help of the command that `program` has parsed, if there is one.
TextToPrint HelpFor(const CLI::App& program, bool lists_all) {
  for (const CLI::App* command : program.get_subcommands()) {
    for (const CommandEntry& entry : Commands()) {
      if (command->get_name() == entry.name)
        return {CommandHelp(entry, *command, lists_all)};
    }
  }
  return {ProgramHelp()};
}

absl::StatusOr<Invocation> Parse(const std::vector<std::string>& arguments,
                                 bool takes_operands) {
  Invocation invocation;
  absl::Status status;
  CLI::App program("", "ftrl");
  program.allow_extras()->require_subcommand(0, 1);
  // The commands inherit these two flags.
  program.set_help_flag("-h,--help", "Show the common flags.");
  program.set_help_all_flag("--help-all", "Show every flag.");
  program.set_version_flag("--version", [] {
    return absl::StrCat("ftrl ", kVersion, " (", SimdTargetName(), ")");
  });
  const CommandEntry* const only = OnlyCommandNeeded(arguments);
  // Each command's flags write into its own request.
  std::map<std::string, Request> requests;
  for (const CommandEntry& entry : Commands()) {
    if (only != nullptr && only != &entry) continue;
    entry.declare({program, entry.name, takes_operands, invocation, status},
                  requests[entry.name]);
  }

  FTRL_RETURN_IF_ERROR(CheckNoQuadratic(arguments));
  // CLI11 expects the arguments in reverse order.
  std::vector<std::string> words(arguments.rbegin(), arguments.rend());
  if (!words.empty() && words.back() == "help") {
    words.pop_back();
    words.insert(words.begin(), "--help");
  }
  try {
    program.parse(words);
  } catch (const CLI::CallForVersion& version) {
    invocation.request = TextToPrint{absl::StrCat(version.what(), "\n")};
    return invocation;
  } catch (const CLI::CallForAllHelp&) {
    invocation.request = HelpFor(program, true);
    return invocation;
  } catch (const CLI::Success&) {
    invocation.request = HelpFor(program, false);
    return invocation;
  } catch (const CLI::Error& error) {
    FTRL_RETURN_IF_ERROR(status);
    FTRL_RETURN_IF_ERROR(CheckNoUnknownArguments(program));
    return UsageError(Shortened(error.what()), "; see --help");
  }
  FTRL_RETURN_IF_ERROR(CheckNoUnknownArguments(program));
  FTRL_RETURN_IF_ERROR(status);
  if (program.get_subcommands().empty()) {
    return UsageError("name a command\n\n", Trim(ProgramHelp()));
  }
  const CLI::App& command = *program.get_subcommands()[0];
  invocation.request = std::move(requests[command.get_name()]);
  invocation.warnings = OverriddenFlags(command);
  return invocation;
}

}  // namespace

RunOptions* Invocation::run_options() {
  return std::visit(
      [](auto& own) -> RunOptions* {
        if constexpr (requires { own.mutable_run(); }) return own.mutable_run();
        return nullptr;
      },
      request);
}

absl::StatusOr<Invocation> ParseCommandLine(
    const std::vector<std::string>& arguments) {
  return Parse(arguments, true);
}

absl::StatusOr<Invocation> ParseOptionsOf(const std::string& command,
                                          std::vector<std::string> options) {
  options.insert(options.begin(), command);
  FTRL_ASSIGN_OR_RETURN(Invocation invocation, Parse(options, false));
  if (invocation.As<TextToPrint>() != nullptr)
    return UsageError("--help is available only on the command line");
  return invocation;
}

}  // namespace ftrl
