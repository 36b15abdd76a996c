#include "cli/help.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

namespace ftrl {
namespace {

constexpr size_t kHelpWidth = 80;
constexpr size_t kCommandIndent = 12;
constexpr size_t kFlagIndent = 26;

// Returns `term`, and then `text` wrapped into lines that are indented by
// `indent`. A term that leaves no room for a gap gets a line of its own.
std::string Wrapped(absl::string_view term, size_t indent,
                    absl::string_view text) {
  std::string lines;
  std::string line(term);
  if (!term.empty() && term.size() + 2 > indent) {
    lines = line + "\n";
    line.clear();
  }
  line.resize(indent, ' ');
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    if (line.size() > indent && line.size() + 1 + word.size() > kHelpWidth) {
      absl::StrAppend(&lines, line, "\n");
      line.assign(indent, ' ');
    }
    absl::StrAppend(&line, line.size() > indent ? " " : "", word);
  }
  return absl::StrCat(lines, line, "\n");
}

std::string Paragraph(absl::string_view text) { return Wrapped("", 0, text); }

// Returns a flag as it is typed, such as "-o, --output FILE", or the name of an
// argument, such as "FILE...".
std::string Synopsis(const CLI::Option& option) {
  if (!option.nonpositional())
    return option.get_name() + (option.get_expected_max() > 1 ? "..." : "");
  std::string names =
      absl::StrReplaceAll(option.get_name(false, true), {{",", ", "}});
  if (option.get_expected_max() == 0) return names;
  return absl::StrCat(names, " ", option.get_type_name(),
                      option.get_expected_max() > 1 ? "..." : "");
}

std::string Described(const CLI::Option& option) {
  return Wrapped("  " + Synopsis(option), kFlagIndent,
                 option.get_description());
}

std::string AllFlags(const CLI::App& command) {
  std::string text;
  for (const std::string& group : command.get_groups()) {
    std::string flags;
    for (const CLI::Option* option : command.get_options()) {
      if (option->nonpositional() && option->get_group() == group)
        flags += Described(*option);
    }
    if (!flags.empty()) absl::StrAppend(&text, "\n", group, ":\n", flags);
  }
  return text;
}

std::string CommonFlags(const CommandEntry& entry, const CLI::App& command) {
  std::string text = "\nCommon flags:\n";
  for (const absl::string_view name : absl::StrSplit(entry.common_flags, ' '))
    text += Described(*command.get_option(std::string(name)));
  return absl::StrCat(text, "\nRun 'ftrl ", entry.name,
                      " --help-all' to see every flag.\n");
}

}  // namespace

std::string ProgramHelp() {
  std::string text = absl::StrCat(
      "Usage: ftrl COMMAND [FLAGS] [ARGUMENTS]\n\n",
      Paragraph("ftrl trains logistic regression models, such as click models, "
                "on large files of sparse features, and evaluates and serves "
                "them."),
      "\nCommands:\n");
  for (const CommandEntry& entry : Commands())
    text += Wrapped(absl::StrCat("  ", entry.name), kCommandIndent, entry.task);
  return absl::StrCat(
      text,
      "\nExamples:\n"
      "  ftrl train clicks.csv -o model.ftrl\n"
      "  ftrl eval model.ftrl test.csv\n"
      "  ftrl serve model.ftrl\n\n",
      Paragraph("Run 'ftrl COMMAND --help' to see the common flags of a "
                "command, 'ftrl COMMAND --help-all' to see all of them, and "
                "'ftrl --version' to see the version."));
}

std::string CommandHelp(const CommandEntry& entry, const CLI::App& command,
                        bool lists_all) {
  std::string usage = absl::StrCat("Usage: ftrl ", entry.name, " [FLAGS]");
  std::string arguments;
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional()) continue;
    absl::StrAppend(&usage, " ", Synopsis(*option));
    arguments += Described(*option);
  }
  return absl::StrCat(
      usage, "\n\n", Paragraph(absl::StrCat(entry.task, " ", entry.details)),
      "\nExamples:\n", entry.examples, "\n",
      arguments.empty() ? "" : "\nArguments:\n", arguments,
      lists_all ? AllFlags(command) : CommonFlags(entry, command));
}

}  // namespace ftrl
