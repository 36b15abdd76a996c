// Declares a command's flags to CLI11, binding each to a field of a request,
// and gives advice on flags that were mistyped or repeated.

#ifndef FTRL_CLI_COMMAND_FLAGS_H_
#define FTRL_CLI_COMMAND_FLAGS_H_

#include <functional>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"
#include "cli/flags.h"
#include "google/protobuf/message.h"

namespace ftrl {

class CommandFlags {
 public:
  // Adds the command `name` to `program`, with the flags that all commands
  // share. The error for the first bad value is stored in `status`.
  // `invocation` and `status` must outlive `program`.
  CommandFlags(CLI::App& program, const char* name, bool takes_operands,
               Invocation& invocation, absl::Status& status);

  // Returns whether the arguments name the model and the files. In the C API
  // they do not.
  bool takes_operands() const { return takes_operands_; }

  // Sets the heading under which the help lists the flags that follow.
  void Group(const char* title) { app_.option_defaults()->group(title); }
  // Declares a flag that sets the field `field_name` of `message`. Unless
  // `help` says "Default" or "Required", the field's default is added to it.
  CLI::Option* Value(const char* flag, const char* placeholder,
                     google::protobuf::Message* message, const char* field_name,
                     const std::string& help);
  // Declares --half-life. Numbers go to the field `half_life` of `message`, and
  // a duration goes to `settings`.
  void HalfLife(const char* placeholder, google::protobuf::Message* message,
                LearningSettings* settings, const char* help);
  // Declares a flag that sets a boolean field to true, or to false if the flag
  // is the field's name after `--no-`.
  void Switch(const char* flag, google::protobuf::Message* message,
              const char* field_name, const char* help);

  // Declares a flag or a positional argument that takes a list of paths.
  CLI::Option* Files(const char* flag,
                     google::protobuf::RepeatedPtrField<std::string>* files,
                     const char* help);
  void Threads(RunOptions* run);

 private:
  // Declares a flag for `field`, and passes each of its values to `set`, whose
  // errors omit the flag's name.
  CLI::Option* AddOption(
      const char* flag, const char* placeholder,
      const google::protobuf::FieldDescriptor& field, const std::string& help,
      const std::function<absl::Status(absl::string_view)>& set);

  CLI::App& app_;
  const bool takes_operands_;
  absl::Status& status_;
};

// Lists an enum's values as "a, b or c".
std::string ChoicesOf(const google::protobuf::EnumDescriptor& choices);

// Returns a warning for each flag that takes one value and was given different
// ones.
std::vector<std::string> OverriddenFlags(const CLI::App& command);

// Fails on the first argument that `program` did not recognize, and suggests a
// near match.
absl::Status CheckNoUnknownArguments(const CLI::App& program);

// Refuses Vowpal Wabbit's `-q ab`, which would be read as --quiet and a file.
absl::Status CheckNoQuadratic(const std::vector<std::string>& arguments);

}  // namespace ftrl

#endif  // FTRL_CLI_COMMAND_FLAGS_H_
