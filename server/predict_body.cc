#include "server/predict_body.h"

#include "absl/strings/match.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

absl::StatusOr<absl::string_view> LineOf(JsonNode& node, size_t part,
                                         const RequestLines& lines) {
  if (!absl::StartsWith(JsonReader::Token(node),
                        lines.of_objects() ? "{" : "\""))
    return DataError(PartName(part), " must be ",
                     lines.of_objects()
                         ? "an object"
                         : "a string with a line of the model's format, " +
                               lines.format_name());
  return lines.of_objects() ? JsonReader::ObjectText(node, "the body")
                            : JsonReader::String(node, "the body");
}

}  // namespace

absl::Status ReadPredictBody(absl::string_view body, JsonReader& json,
                             RequestLines& lines) {
  lines.Clear();
  bool has_rows = false;
  const auto add_row = [&](JsonNode& node) -> absl::Status {
    FTRL_ASSIGN_OR_RETURN(const absl::string_view line,
                          LineOf(node, lines.rows() + 1, lines));
    return lines.AddRow(line);
  };
  FTRL_RETURN_IF_ERROR(json.ReadBody(
      body, [&](absl::string_view key, JsonNode& node) -> absl::Status {
        if (key == "rows") {
          has_rows = true;
          return JsonReader::ForEachItem(node, "'rows'", add_row);
        }
        if (key != "context")
          return DataError("the body has the key ", Quoted(key),
                           ", but takes only 'rows' and 'context'");
        if (JsonReader::Token(node) == "null") return absl::OkStatus();
        FTRL_ASSIGN_OR_RETURN(const absl::string_view line,
                              LineOf(node, 0, lines));
        return lines.SetContext(line);
      }));
  return has_rows ? absl::OkStatus()
                  : DataError("the body needs 'rows', a list");
}

}  // namespace ftrl
