#include "cli/command_flags.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/config_file.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/input.pb.h"
#include "io/rows/numbers.h"
#include "io/rows/timestamp.h"

namespace ftrl {
namespace {

using google::protobuf::FieldDescriptor;

// Parses a whole number up to `max`. It accepts forms such as `1e6` too.
absl::StatusOr<uint64_t> ParseUnsigned(absl::string_view text, uint64_t max) {
  uint64_t count = 0;
  if (!absl::SimpleAtoi(text, &count)) {
    const double number = ParseNumber(text).value_or(-1);
    if (!(number >= 0 && number <= 0x1p53 && number == std::floor(number))) {
      return UsageError(Quoted(text), " is not a whole number of 0 or more");
    }
    count = static_cast<uint64_t>(number);
  }
  if (count > max) return UsageError(Quoted(text), " is too large");
  return count;
}

// Returns the name and the number of each value of an enum.
std::vector<std::pair<std::string, int>> NamedChoices(
    const google::protobuf::EnumDescriptor& choices) {
  std::vector<std::pair<std::string, int>> named;
  if (&choices == Format_descriptor()) {
    for (const Format format : KnownFormats())
      named.emplace_back(FormatName(format), format);
    return named;
  }
  named.reserve(choices.value_count());
  for (int i = 0; i < choices.value_count(); ++i)
    named.emplace_back(AsFlagWord(choices.value(i)->name()),
                       choices.value(i)->number());
  return named;
}

absl::StatusOr<int> ParseChoice(const google::protobuf::EnumDescriptor& choices,
                                absl::string_view text) {
  std::vector<std::string> names;
  for (const auto& [name, number] : NamedChoices(choices)) {
    if (name == AsFlagWord(text)) return number;
    names.push_back(name);
  }
  return UsageError(Quoted(text), " is not one of ", absl::StrJoin(names, ", "),
                    DidYouMean(text, names));
}

// Turns `tab`, `\t` or a code such as `\x01` into that character, since control
// characters are hard to type. Other text is returned unchanged.
std::string UnescapeCharacter(absl::string_view text) {
  if (text == "\\t" || text == "tab") return "\t";
  std::string character;
  const bool is_code = text.size() == 4 && text[0] == '\\' &&
                       absl::CUnescape(text, &character) &&
                       character.size() == 1;
  return is_code ? character : std::string(text);
}

absl::StatusOr<double> ParseDouble(absl::string_view text) {
  if (const std::optional<double> number = ParseNumber(text)) return *number;
  return UsageError(WhyNotValue(text));
}

// Sets a field from the text of a flag. A repeated field is appended to, after
// `text` is split at commas, except in a Dialect. Errors omit the flag's name.
absl::Status SetField(google::protobuf::Message& message,
                      const FieldDescriptor& field, absl::string_view text) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  const bool in_dialect = field.containing_type() == Dialect::descriptor();
  if (field.is_repeated() && in_dialect) {
    fields.AddString(&message, &field, std::string(text));
  } else if (field.is_repeated()) {
    for (const absl::string_view item : absl::StrSplit(text, ',')) {
      if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
        fields.AddString(&message, &field, std::string(Trim(item)));
        continue;
      }
      FTRL_ASSIGN_OR_RETURN(const double number, ParseDouble(Trim(item)));
      fields.AddDouble(&message, &field, number);
    }
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    fields.SetString(&message, &field,
                     in_dialect ? UnescapeCharacter(text) : std::string(text));
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
    FTRL_ASSIGN_OR_RETURN(const double number, ParseDouble(text));
    fields.SetDouble(&message, &field, number);
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_ENUM) {
    FTRL_ASSIGN_OR_RETURN(const int choice,
                          ParseChoice(*field.enum_type(), text));
    fields.SetEnumValue(&message, &field, choice);
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_UINT32) {
    FTRL_ASSIGN_OR_RETURN(const uint64_t count,
                          ParseUnsigned(text, UINT32_MAX));
    fields.SetUInt32(&message, &field, static_cast<uint32_t>(count));
  } else {
    FTRL_ASSIGN_OR_RETURN(const uint64_t count,
                          ParseUnsigned(text, UINT64_MAX));
    fields.SetUInt64(&message, &field, count);
  }
  return absl::OkStatus();
}

// Returns the default of a field, as a flag would give it.
std::string DefaultText(const FieldDescriptor& field) {
  if (field.is_repeated()) return "none";
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return field.has_default_value() ? field.default_value_string() : "none";
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return absl::StrCat(field.default_value_double());
    case FieldDescriptor::CPPTYPE_ENUM:
      return AsFlagWord(field.default_value_enum()->name());
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrCat(field.default_value_uint32());
    default:
      return absl::StrCat(field.default_value_uint64());
  }
}

// Returns a hint such as " (Vowpal Wabbit's -b is --bits here)", or an empty
// string if `flag` is not one that users know from another trainer.
std::string ForeignFlagHint(absl::string_view flag) {
  static constexpr std::pair<absl::string_view, absl::string_view> kSynonyms[] =
      {{"--eta", "--alpha"},    {"--learning-rate", "--alpha"},
       {"--lr", "--alpha"},     {"--epochs", "--passes"},
       {"--lambda", "--l2"},    {"--nthread", "--threads"},
       {"--target", "--label"}, {"--early-stopping-rounds", "--validation"}};
  for (const auto& [theirs, ours] : kSynonyms) {
    if (AsFlagWord(flag) == theirs)
      return absl::StrCat(" (did you mean '", ours, "'?)");
  }
  static constexpr std::pair<absl::string_view, absl::string_view> kOurs[] = {
      {"-b", "--bits"},
      {"--bit_precision", "--bits"},
      {"-c", "ftrl pack"},
      {"--cache_file", "ftrl pack"},
      {"-d", "a bare FILE"},
      {"--data", "a bare FILE"},
      {"-f", "-o"},
      {"--final_regressor", "-o"},
      {"-i", "--init, or a bare MODEL"},
      {"--initial_regressor", "--init, or a bare MODEL"},
      {"-p", "--predictions, or ftrl predict -o"},
      {"-t", "ftrl predict"},
      {"--quadratic", "--cross A:B"},
      {"--cubic", "--cross A:B:C"},
      {"--interactions", "--cross A:B"},
      {"--ftrl", "the default"},
      {"--loss_function", "always logistic"},
      {"--ftrl_alpha", "--alpha"},
      {"--ftrl_beta", "--beta"},
      {"--save_resume", "--checkpoint"},
      {"--readable_model", "ftrl export --text"}};
  for (const auto& [theirs, ours] : kOurs) {
    if (flag == theirs)
      return absl::StrCat(" (Vowpal Wabbit's ", theirs, " is ", ours, " here)");
  }
  return "";
}

}  // namespace

std::string ChoicesOf(const google::protobuf::EnumDescriptor& choices) {
  const auto named = NamedChoices(choices);
  std::string text = named[0].first;
  for (size_t i = 1; i < named.size(); ++i)
    absl::StrAppend(&text, i + 1 < named.size() ? ", " : " or ",
                    named[i].first);
  return text;
}

CommandFlags::CommandFlags(CLI::App& program, const char* name,
                           bool takes_operands, Invocation& invocation,
                           absl::Status& status)
    : app_(*program.add_subcommand(name)),
      takes_operands_(takes_operands),
      status_(status) {
  Group("General");
  for (CLI::Option* help : app_.get_options()) help->group("General");
  // Callbacks run in the order of declaration, so --config comes first in order
  // to fill in the other flags.
  app_.add_option_function<std::string>(
          "--config",
          [&app = app_, takes_operands, &invocation,
           &status](const std::string& path) {
            invocation.config = path;
            status = ApplyConfigFile(path, takes_operands, app, status);
          },
          "Read flags from FILE, which has lines of name = value. Flags on the "
          "command line override them. Default: none.")
      ->type_name("FILE");
  app_.add_flag("--json", invocation.json,
                "Print the result as one JSON object.");
  app_.add_flag("-q,--quiet", invocation.quiet,
                "Print no notes and no progress bar.");
}

CLI::Option* CommandFlags::AddOption(
    const char* flag, const char* placeholder, const FieldDescriptor& field,
    const std::string& help,
    const std::function<absl::Status(absl::string_view)>& set) {
  const auto set_all = [=, &status = status_](const CLI::results_t& texts) {
    for (const std::string& text : texts)
      status.Update(WithContext(flag, set(text)));
    return true;
  };
  const bool needs_default = flag[0] == '-' &&
                             !absl::StrContains(help, "Default") &&
                             !absl::StrContains(help, "Required");
  return app_
      .add_option(
          flag, set_all,
          needs_default
              ? absl::StrCat(help, " Default: ", DefaultText(field), ".")
              : help)
      ->type_name(placeholder)
      ->multi_option_policy(field.is_repeated()
                                ? CLI::MultiOptionPolicy::TakeAll
                                : CLI::MultiOptionPolicy::TakeLast);
}

CLI::Option* CommandFlags::Value(const char* flag, const char* placeholder,
                                 google::protobuf::Message* message,
                                 const char* field_name,
                                 const std::string& help) {
  const auto* field = message->GetDescriptor()->FindFieldByName(field_name);
  return AddOption(
      flag, placeholder, *field, help,
      [=](absl::string_view text) { return SetField(*message, *field, text); });
}

void CommandFlags::HalfLife(const char* placeholder,
                            google::protobuf::Message* message,
                            LearningSettings* settings, const char* help) {
  const auto* field = message->GetDescriptor()->FindFieldByName("half_life");
  const auto set = [=](absl::string_view text) {
    if (const std::optional<uint64_t> seconds = ParseDuration(text)) {
      settings->set_half_life_seconds(*seconds);
      return absl::OkStatus();
    }
    const absl::Status read = SetField(*message, *field, text);
    return read.ok()
               ? read
               : UsageError(read.message(), ", nor a time such as 12h or 7d");
  };
  AddOption("--half-life", placeholder, *field, help, set);
}

void CommandFlags::Switch(const char* flag, google::protobuf::Message* message,
                          const char* field_name, const char* help) {
  const auto* field = message->GetDescriptor()->FindFieldByName(field_name);
  const bool value = flag != "--no-" + AsFlagWord(field_name);
  app_.add_flag_callback(
      flag, [=] { message->GetReflection()->SetBool(message, field, value); },
      help);
}

CLI::Option* CommandFlags::Files(
    const char* flag, google::protobuf::RepeatedPtrField<std::string>* files,
    const char* help) {
  return app_
      .add_option_function<std::vector<std::string>>(
          flag,
          [files](const auto& paths) {
            files->Add(paths.begin(), paths.end());
          },
          help)
      ->type_name(flag[0] == '-' ? "FILE" : "");
}

void CommandFlags::Threads(RunOptions* run) {
  Value("--threads", "N", run, "threads",
        "The number of threads, which never changes the result. Default: one "
        "for each available core.");
}

std::vector<std::string> OverriddenFlags(const CLI::App& command) {
  std::vector<std::string> warnings;
  for (const CLI::Option* option : command.get_options()) {
    const CLI::results_t& given = option->results();
    if (option->get_multi_option_policy() != CLI::MultiOptionPolicy::TakeLast ||
        option->get_expected_max() == 0 || given.empty() ||
        std::count(given.begin(), given.end(), given.back()) ==
            std::ssize(given))
      continue;
    warnings.push_back(
        absl::StrCat(option->get_name(), " takes one value, and was given ",
                     ShortList(given), "; only the last is used"));
  }
  return warnings;
}

absl::Status CheckNoUnknownArguments(const CLI::App& program) {
  const std::vector<std::string> unknown = program.remaining(true);
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  std::vector<std::string> choices;
  for (const std::string& word : unknown) {
    if (word == "--") continue;
    if (chosen.empty()) {
      for (const CLI::App* command : program.get_subcommands({})) {
        choices.push_back(command->get_name());
      }
      // Users of scikit-learn know `train` as `fit`.
      return UsageError(Quoted(word), " is not a command",
                        DidYouMean(word == "fit" ? "train" : word, choices),
                        "; see ftrl --help");
    }
    for (const CLI::Option* option : chosen[0]->get_options()) {
      choices.push_back(option->get_name());
    }
    const std::string flag = word.substr(0, word.find('='));
    const std::string command = "ftrl " + chosen[0]->get_name();
    const std::string hint = ForeignFlagHint(flag);
    return UsageError(command, " does not take ", Quoted(flag),
                      hint.empty() ? DidYouMean(flag, choices) : hint, "; see ",
                      command, " --help");
  }
  return absl::OkStatus();
}

absl::Status CheckNoQuadratic(const std::vector<std::string>& arguments) {
  if (arguments.empty() || (arguments[0] != "train" && arguments[0] != "tune"))
    return absl::OkStatus();
  for (size_t i = 2; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    std::error_code error;
    if (arguments[i - 1] == "-q" && word.size() == 2 && word[0] != '-' &&
        !std::filesystem::exists(word, error)) {
      return UsageError(
          "-q means --quiet here; for Vowpal Wabbit's -q, give --cross A:B "
          "with whole names");
    }
  }
  return absl::OkStatus();
}

}  // namespace ftrl
