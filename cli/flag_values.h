// Sets a field of a request from the text of a flag.

#ifndef FTRL_CLI_FLAG_VALUES_H_
#define FTRL_CLI_FLAG_VALUES_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace ftrl {

// Adds to a repeated field, after splitting `text` at commas. Errors leave out
// the flag's name.
absl::Status SetField(google::protobuf::Message& message,
                      const google::protobuf::FieldDescriptor& field,
                      absl::string_view text);

// "a, b or c", with `mark` after the first.
std::string ChoicesOf(const google::protobuf::EnumDescriptor& choices,
                      absl::string_view mark = "");

}  // namespace ftrl

#endif  // FTRL_CLI_FLAG_VALUES_H_
