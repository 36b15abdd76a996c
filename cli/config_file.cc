#include "cli/config_file.h"

#include <map>
#include <sstream>

#include "absl/strings/strip.h"
#include "io/byte_window.h"
#include "io/read_ahead.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {
namespace {

constexpr size_t kMostConfigBytes = size_t{16} << 20;

absl::StatusOr<std::vector<CLI::ConfigItem>> ReadItems(
    const std::string& path) {
  FTRL_ASSIGN_OR_RETURN(const auto source, OpenPlainBytes(path));
  ByteWindow window(*source);
  FTRL_RETURN_IF_ERROR(window.Await(kMostConfigBytes));
  if (!window.ended())
    return UsageError("it is past the limit of ", ByteSize(kMostConfigBytes));
  if (!IsUtf8Text(window.bytes())) return UsageError("it is not UTF-8 text");
  std::string text(absl::StripPrefix(window.bytes(), kByteOrderMark));
  std::replace(text.begin(), text.end(), '\r', '\n');
  std::istringstream lines(text);
  return CLI::ConfigTOML().from_config(lines);
}

// CLI11 takes the quotes off a value, and the brackets off a list, unless it
// finds no end to them.
absl::Status CheckClosed(const CLI::ConfigItem& item) {
  for (const std::string& value : item.inputs) {
    if (value == "[")
      return UsageError(Quoted(item.name), ": write a list on one line");
    if (value.size() > 1 && (value[0] == '"' || value[0] == '\'')) {
      return UsageError(
          Quoted(item.name),
          ": a quote is never closed; # starts a comment even within quotes");
    }
  }
  return absl::OkStatus();
}

// Null for an item of another command.
absl::StatusOr<CLI::Option*> OptionOf(const CLI::ConfigItem& item,
                                      CLI::App& command) {
  std::vector<std::string> choices;
  if (!item.parents.empty()) {
    for (const CLI::App* other : command.get_parent()->get_subcommands({}))
      choices.push_back(other->get_name());
    const std::string heading = AsFlagWord(item.parents[0]);
    if (item.parents.size() > 1 ||
        std::count(choices.begin(), choices.end(), heading) == 0) {
      return UsageError(Quoted(item.parents[0]), " is not a command",
                        DidYouMean(heading, choices),
                        "; write each line as name = value");
    }
    if (heading != command.get_name()) return nullptr;
    choices.clear();
  }
  // These two mark the edges of a section.
  if (item.name == "++" || item.name == "--") return nullptr;
  const std::string name = AsFlagWord(absl::StripPrefix(item.name, "--"));
  for (CLI::Option* option : command.get_options()) {
    const std::string own =
        option->get_name() == "FILE"
            ? "files"
            : AsFlagWord(absl::StripPrefix(option->get_name(), "--"));
    if (own == "config" || own == "help") continue;
    if (own == name) return option;
    choices.push_back(own);
  }
  return UsageError("ftrl ", command.get_name(), " does not take ",
                    Quoted(item.name), DidYouMean(name, choices),
                    "; write each line as name = value, and put those of one "
                    "command under a heading such as [train]");
}

absl::Status ApplyItems(const std::string& path, CLI::App& command) {
  FTRL_ASSIGN_OR_RETURN(const std::vector<CLI::ConfigItem> items,
                        ReadItems(path));
  // A command's own section wins over the lines above all headings.
  for (const bool in_section : {true, false}) {
    std::map<CLI::Option*, std::vector<std::string>> values;
    for (const CLI::ConfigItem& item : items) {
      if (item.parents.empty() == in_section) continue;
      FTRL_RETURN_IF_ERROR(CheckClosed(item));
      FTRL_ASSIGN_OR_RETURN(CLI::Option* const option, OptionOf(item, command));
      if (option == nullptr || !option->empty()) continue;
      std::vector<std::string>& own = values[option];
      own.insert(own.end(), item.inputs.begin(), item.inputs.end());
      const bool is_list = option->get_multi_option_policy() ==
                               CLI::MultiOptionPolicy::TakeAll ||
                           option->get_expected_max() > 1;
      if (own.size() > 1 && !is_list)
        return UsageError(Quoted(item.name),
                          " takes one value; give it once, in quotes if it has "
                          "a space or a comma");
    }
    for (const auto& [option, texts] : values) option->add_result(texts);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyConfigFile(const std::string& path, CLI::App& command) {
  const absl::Status status = ApplyItems(path, command);
  return status.ok()
             ? status
             : UsageError("--config ", Printable(path), ": ", status.message());
}

}  // namespace ftrl
