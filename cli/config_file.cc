#include "cli/config_file.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "cli/config_syntax.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/byte_window.h"
#include "io/files/read_ahead.h"

namespace ftrl {
namespace {

constexpr size_t kMaxConfigBytes = size_t{16} << 20;

absl::StatusOr<std::vector<ConfigEntry>> ReadEntries(const std::string& path) {
  FTRL_ASSIGN_OR_RETURN(const auto source, OpenPlainBytes(path));
  ByteWindow window(*source);
  FTRL_RETURN_IF_ERROR(window.Await(kMaxConfigBytes));
  if (!window.ended())
    return UsageError("it exceeds the limit of ", ByteSize(kMaxConfigBytes));
  if (!IsUtf8Text(window.bytes())) return UsageError("it is not UTF-8 text");
  return ParseConfig(window.bytes());
}

absl::Status CheckHeading(const std::string& heading, const CLI::App& program) {
  std::vector<std::string> commands;
  for (const CLI::App* command : program.get_subcommands({}))
    commands.push_back(command->get_name());
  if (std::ranges::count(commands, AsFlagWord(heading)) > 0)
    return absl::OkStatus();
  return UsageError(Quoted(heading), " is not a command",
                    DidYouMean(heading, commands));
}

// Returns the flag that `entry` sets, or null if it is a heading or belongs to
// another command.
absl::StatusOr<CLI::Option*> OptionOf(const ConfigEntry& entry,
                                      CLI::App& command) {
  if (!entry.heading.empty()) {
    FTRL_RETURN_IF_ERROR(CheckHeading(entry.heading, *command.get_parent()));
    if (AsFlagWord(entry.heading) != command.get_name()) return nullptr;
  }
  if (entry.name.empty()) return nullptr;
  if (const size_t end = entry.name.find_first_of(": \t");
      end != std::string::npos) {
    const absl::string_view value = Trim(absl::StripPrefix(
        Trim(absl::string_view(entry.name).substr(end)), ":"));
    return UsageError(
        "write it as name = value: ",
        Quoted(absl::StrCat(entry.name.substr(0, end), " = ", value)));
  }

  const std::string name = AsFlagWord(absl::StripPrefix(entry.name, "--"));
  std::vector<std::string> choices;
  for (CLI::Option* option : command.get_options()) {
    const std::string own =
        option->get_name() == "FILE"
            ? "files"
            : AsFlagWord(absl::StripPrefix(option->get_name(), "--"));
    if (own == "config" || own.starts_with("help")) continue;
    if (own == name) return option;
    choices.push_back(own);
  }
  return UsageError(
      "ftrl ", command.get_name(), " does not take ", Quoted(entry.name),
      DidYouMean(name, choices),
      entry.heading.empty()
          ? ". Put the options of each command under a heading such as [train]"
          : "");
}

absl::StatusOr<bool> ParseSwitch(const std::string& text) {
  const std::string word = AsFlagWord(text);
  bool on = word == "on" || word == "enable" || word == "+";
  if (on || word == "off" || word == "disable" || word == "-" ||
      absl::SimpleAtob(word, &on))
    return on;
  if (int number = 0; absl::SimpleAtoi(word, &number)) return number > 0;
  return UsageError(Quoted(text), " is not true or false");
}

// The values that the file gives to one flag, and the line of the first.
struct Setting {
  CLI::Option* option;
  size_t line;
  std::vector<std::string> values = {};
};

absl::Status AddEntry(const ConfigEntry& entry, CLI::Option& option,
                      std::vector<Setting>& settings) {
  auto own = std::ranges::find(settings, &option, &Setting::option);
  if (own == settings.end()) own = settings.insert(own, {&option, entry.line});
  own->values.insert(own->values.end(), entry.values.begin(),
                     entry.values.end());
  const bool is_list =
      option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll ||
      option.get_expected_max() > 1;
  if (own->values.size() <= 1 || is_list) return absl::OkStatus();
  return UsageError(
      Quoted(entry.name),
      " takes one value. Give it once, in quotes if it has a space or a comma");
}

absl::Status Apply(Setting setting, absl::Status& value_error) {
  CLI::Option& option = *setting.option;
  if (setting.values.empty()) return absl::OkStatus();
  if (option.get_expected_max() == 0) {
    const absl::StatusOr<bool> on = ParseSwitch(setting.values[0]);
    FTRL_RETURN_IF_ERROR(WithContext(option.get_name(), on.status()));
    setting.values = {*on ? "true" : "false"};
  }
  option.add_result(setting.values);
  option.run_callback();
  return std::exchange(value_error, absl::OkStatus());
}

absl::Status ApplyEntries(const std::string& path, bool takes_operands,
                          CLI::App& command, absl::Status& value_error) {
  FTRL_ASSIGN_OR_RETURN(const std::vector<ConfigEntry> entries,
                        ReadEntries(path));
  const auto at = [](size_t line, const absl::Status& status) {
    return WithContext(absl::StrCat("line ", line), status);
  };
  // A command's own section wins over the lines above all headings.
  for (const bool in_section : {true, false}) {
    std::vector<Setting> settings;
    for (const ConfigEntry& entry : entries) {
      if (entry.heading.empty() == in_section) continue;
      const std::string name = AsFlagWord(entry.name);
      if (!takes_operands && (name == "files" || name == "model")) continue;
      const absl::StatusOr<CLI::Option*> option = OptionOf(entry, command);
      FTRL_RETURN_IF_ERROR(at(entry.line, option.status()));
      if (*option == nullptr || !(*option)->empty()) continue;
      FTRL_RETURN_IF_ERROR(at(entry.line, AddEntry(entry, **option, settings)));
    }
    for (const Setting& setting : settings)
      FTRL_RETURN_IF_ERROR(at(setting.line, Apply(setting, value_error)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyConfigFile(const std::string& path, bool takes_operands,
                             CLI::App& command, absl::Status& value_error) {
  const absl::Status status =
      ApplyEntries(path, takes_operands, command, value_error);
  return status.ok()
             ? status
             : UsageError("--config ", Printable(path), ": ", status.message());
}

}  // namespace ftrl
