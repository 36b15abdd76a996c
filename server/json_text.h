// Helpers that read the JSON of requests, using simdjson, and write the JSON of
// replies.

#ifndef FTRL_SERVER_JSON_TEXT_H_
#define FTRL_SERVER_JSON_TEXT_H_

#include <simdjson.h>

#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/base/buffer.h"
#include "io/base/text.h"

namespace ftrl {

using JsonNode = simdjson::ondemand::value;

// Reads a request body that consists of one JSON object. A `what` argument is
// the name of the node in error messages. The first error from a visitor ends
// the traversal and is returned. Not thread-safe.
class JsonReader {
 public:
  using MemberVisitor =
      absl::FunctionRef<absl::Status(absl::string_view key, JsonNode&)>;

  // Calls `visit` for each member of the object in `body`. All string views
  // that come from the body stay valid until the next call.
  absl::Status ReadBody(absl::string_view body, MemberVisitor visit);

  // Calls `visit` for each member of an object. A repeated key is an error.
  static absl::Status ForEachMember(JsonNode& node, absl::string_view what,
                                    MemberVisitor visit);
  // Calls `visit` for each element of an array.
  static absl::Status ForEachItem(
      JsonNode& node, absl::string_view what,
      absl::FunctionRef<absl::Status(JsonNode&)> visit);
  // Returns the unescaped value of a string.
  static absl::StatusOr<absl::string_view> String(JsonNode& node,
                                                  absl::string_view what);
  // Returns the source text of an object, without validating its contents.
  static absl::StatusOr<absl::string_view> ObjectText(JsonNode& node,
                                                      absl::string_view what);
  // Returns the source text of a string, number or literal, or the opening
  // bracket of an object or array.
  static absl::string_view Token(JsonNode& node);

 private:
  Buffer<char> padded_;
  simdjson::ondemand::parser parser_;
};

// Returns a JSON array, with enough digits to read back the same floats.
std::string JsonList(std::span<const float> numbers);

}  // namespace ftrl

#endif  // FTRL_SERVER_JSON_TEXT_H_
