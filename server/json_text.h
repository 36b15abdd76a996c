// Reading and writing the JSON of requests and replies.

#ifndef FTRL_SERVER_JSON_TEXT_H_
#define FTRL_SERVER_JSON_TEXT_H_

#include <simdjson.h>

#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

using JsonNode = simdjson::ondemand::value;

// Walks a body that is one object. Errors call the node `what`. One thread at a
// time.
class JsonReader {
 public:
  using MemberVisitor =
      absl::FunctionRef<absl::Status(absl::string_view key, JsonNode&)>;

  // All the texts that it gives last until the next call.
  absl::Status ReadBody(absl::string_view body, MemberVisitor visit);

  // A repeated key is an error.
  static absl::Status ForEachMember(JsonNode& node, absl::string_view what,
                                    MemberVisitor visit);
  static absl::Status ForEachItem(
      JsonNode& node, absl::string_view what,
      absl::FunctionRef<absl::Status(JsonNode&)> visit);
  static absl::StatusOr<absl::string_view> String(JsonNode& node,
                                                  absl::string_view what);
  // Of an object, as it was written; what lies within it is not checked.
  static absl::StatusOr<absl::string_view> ObjectText(JsonNode& node,
                                                      absl::string_view what);
  // The same of a string, a number or a word. Of an object or a list, its
  // bracket.
  static absl::string_view Token(JsonNode& node);

 private:
  Buffer<char> padded_;
  simdjson::ondemand::parser parser_;
};

// In quotes. `text` is UTF-8.
std::string JsonString(absl::string_view text);
// In brackets, with the digits that read back as the same floats.
std::string JsonList(std::span<const float> numbers);

}  // namespace ftrl

#endif  // FTRL_SERVER_JSON_TEXT_H_
