#include "server/json_text.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

absl::Status JsonStatus(simdjson::error_code error, absl::string_view what,
                        absl::string_view kind) {
  if (error == simdjson::SUCCESS) return absl::OkStatus();
  if (error == simdjson::INCORRECT_TYPE)
    return DataError(what, " must be ", kind);
  return DataError(what,
                   " is not valid JSON: ", simdjson::error_message(error));
}

absl::Status VisitMembers(simdjson::ondemand::object& object,
                          absl::string_view what,
                          JsonReader::MemberVisitor visit) {
  constexpr size_t kMaxMembers = 256;
  std::vector<absl::string_view> keys;
  for (auto member : object) {
    std::string_view unescaped;
    FTRL_RETURN_IF_ERROR(
        JsonStatus(member.unescaped_key().get(unescaped), what, "an object"));
    const absl::string_view key(unescaped.data(), unescaped.size());
    if (std::ranges::count(keys, key) > 0)
      return DataError(what, " repeats the key ", Quoted(key));
    if (keys.size() == kMaxMembers)
      return DataError(what, " exceeds the limit of ", kMaxMembers, " keys");
    keys.push_back(key);
    FTRL_RETURN_IF_ERROR(visit(key, member.value_unsafe().value()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status JsonReader::ReadBody(absl::string_view body, MemberVisitor visit) {
  absl::ConsumePrefix(&body, kByteOrderMark);
  padded_.Clear();
  padded_.Append(body);
  std::fill_n(padded_.Room(simdjson::SIMDJSON_PADDING),
              simdjson::SIMDJSON_PADDING, ' ');
  simdjson::ondemand::document document;
  simdjson::ondemand::object object;
  simdjson::error_code error =
      parser_
          .iterate(padded_.data(), body.size(),
                   body.size() + simdjson::SIMDJSON_PADDING)
          .get(document);
  if (error == simdjson::SUCCESS) error = document.get_object().get(object);
  FTRL_RETURN_IF_ERROR(JsonStatus(
      error, "the body", R"(a JSON object (for /predict, {"rows": [{...}]}))"));
  FTRL_RETURN_IF_ERROR(VisitMembers(object, "the body", visit));
  return document.current_location().error() == simdjson::OUT_OF_BOUNDS
             ? absl::OkStatus()
             : DataError("the body has extra text after its JSON object");
}

absl::Status JsonReader::ForEachMember(JsonNode& node, absl::string_view what,
                                       MemberVisitor visit) {
  simdjson::ondemand::object object;
  FTRL_RETURN_IF_ERROR(
      JsonStatus(node.get_object().get(object), what, "an object"));
  return VisitMembers(object, what, visit);
}

absl::Status JsonReader::ForEachItem(
    JsonNode& node, absl::string_view what,
    absl::FunctionRef<absl::Status(JsonNode&)> visit) {
  simdjson::ondemand::array list;
  FTRL_RETURN_IF_ERROR(JsonStatus(node.get_array().get(list), what, "a list"));
  for (auto item : list) {
    FTRL_RETURN_IF_ERROR(JsonStatus(item.error(), what, "a list"));
    if (Token(item.value_unsafe()) == "]")
      return DataError(what, " ends with a comma");
    FTRL_RETURN_IF_ERROR(visit(item.value_unsafe()));
  }
  return absl::OkStatus();
}

absl::StatusOr<absl::string_view> JsonReader::String(JsonNode& node,
                                                     absl::string_view what) {
  std::string_view text;
  FTRL_RETURN_IF_ERROR(
      JsonStatus(node.get_string().get(text), what, "a string"));
  return absl::string_view(text.data(), text.size());
}

absl::StatusOr<absl::string_view> JsonReader::ObjectText(
    JsonNode& node, absl::string_view what) {
  simdjson::ondemand::object object;
  std::string_view text;
  simdjson::error_code error = node.get_object().get(object);
  if (error == simdjson::SUCCESS) error = object.raw_json().get(text);
  FTRL_RETURN_IF_ERROR(JsonStatus(error, what, "an object"));
  return absl::string_view(text.data(), text.size());
}

absl::string_view JsonReader::Token(JsonNode& node) {
  const std::string_view token = node.raw_json_token();
  return absl::StripTrailingAsciiWhitespace({token.data(), token.size()});
}

std::string JsonList(std::span<const float> numbers) {
  std::string out = "[";
  for (const float number : numbers) {
    if (out.size() > 1) out += ',';
    AppendFloat(number, out);
  }
  return out += ']';
}

}  // namespace ftrl
