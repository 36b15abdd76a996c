// Declares one command's flags to CLI11, each as a field of a request.

#ifndef FTRL_CLI_COMMAND_FLAGS_H_
#define FTRL_CLI_COMMAND_FLAGS_H_

#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "cli/flags.h"
#include "google/protobuf/message.h"

namespace ftrl {

class CommandFlags {
 public:
  // The first bad value goes to `status`. The last two must outlive `program`.
  CommandFlags(CLI::App& program, const char* name, const char* purpose,
               const char* examples, bool takes_operands,
               Invocation& invocation, absl::Status& status);

  // Whether the command line names the model and the files. In the C API it
  // does not.
  bool takes_operands() const { return takes_operands_; }

  // The heading of the flags that follow.
  void Group(const char* title) { app_.option_defaults()->group(title); }
  // `flag` sets the field `field_name` of `message`.
  CLI::Option* Value(const char* flag, const char* placeholder,
                     google::protobuf::Message* message, const char* field_name,
                     const std::string& help);
  // Gives a boolean field the opposite of its default.
  void Switch(const char* flag, google::protobuf::Message* message,
              const char* field_name, const char* help);

  CLI::Option* Files(const char* flag,
                     google::protobuf::RepeatedPtrField<std::string>* files,
                     const char* help);
  void Input(InputOptions* input, RunOptions* run);
  void Threads(RunOptions* run);

 private:
  CLI::App& app_;
  const bool takes_operands_;
  absl::Status& status_;
};

// Lists an enum's values as "a, b or c", with `mark` after the first.
std::string ChoicesOf(const google::protobuf::EnumDescriptor& choices,
                      absl::string_view mark = "");

// A warning for each flag whose later value has replaced another.
std::vector<std::string> OverriddenFlags(const CLI::App& command);

// Names the first word that `program` did not know, with the near match.
absl::Status CheckNoUnknownArguments(const CLI::App& program);

// Refuses `-q ab`, which would be read as --quiet and a file.
absl::Status CheckNoQuadratic(const std::vector<std::string>& arguments);

}  // namespace ftrl

#endif  // FTRL_CLI_COMMAND_FLAGS_H_
