#include "server/inference_protocol.h"

#include <deque>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/base/bytes.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "server/predict_body.h"
#include "server/tensor.h"

namespace ftrl {
namespace {

constexpr absl::string_view kOutputName = "probability";
// The inputs of a model of VW, LIBSVM or libffm text.
constexpr absl::string_view kLinesInput = "text";
constexpr absl::string_view kContextInput = "context";
constexpr size_t kMostInputs = 10000;

// Sets `on` if the node has that parameter.
absl::Status ReadSwitch(JsonNode& parameters, absl::string_view name,
                        std::optional<bool>& on) {
  return JsonReader::ForEachMember(parameters, "'parameters'",
                                   [&](absl::string_view key, JsonNode& value) {
                                     if (key == name)
                                       on = JsonReader::Token(value) == "true";
                                     return absl::OkStatus();
                                   });
}

absl::Status ReadOutput(JsonNode& output, std::optional<bool>& binary) {
  return JsonReader::ForEachMember(
      output, "an output",
      [&](absl::string_view key, JsonNode& value) -> absl::Status {
        if (key == "parameters" && JsonReader::Token(value) != "null")
          return ReadSwitch(value, "binary_data", binary);
        if (key != "name") return absl::OkStatus();
        FTRL_ASSIGN_OR_RETURN(const absl::string_view name,
                              JsonReader::String(value, "an output's name"));
        return name == kOutputName
                   ? absl::OkStatus()
                   : DataError("there is no output ", Quoted(name), ", only '",
                               kOutputName, "'");
      });
}

// Each row becomes an object, as it would be written for /predict.
absl::Status AddObjects(const std::deque<Tensor>& inputs, uint64_t rows,
                        RequestLines& lines) {
  std::vector<std::string> keys;
  keys.reserve(inputs.size());
  for (const Tensor& input : inputs)
    keys.push_back(JsonString(input.name()) + ":");
  std::string object;
  const auto write = [&](bool of_context, size_t row) {
    object = "{";
    for (size_t k = 0; k < inputs.size(); ++k) {
      if ((inputs[k].length() == 1) != of_context) continue;
      absl::StrAppend(&object, object.size() > 1 ? "," : "", keys[k]);
      inputs[k].AppendCell(row, object);
    }
    object += '}';
  };
  write(true, 0);
  FTRL_RETURN_IF_ERROR(lines.SetContext(object));
  for (size_t row = 0, bytes = 0; row < rows; ++row) {
    write(false, row);
    bytes += object.size();
    if (bytes > kMaxRowBytes)
      return absl::ResourceExhaustedError(
          "written as objects, the rows are past the limit of " +
          ByteSize(kMaxRowBytes));
    FTRL_RETURN_IF_ERROR(lines.AddRow(object));
  }
  return absl::OkStatus();
}

absl::Status AddLines(const std::deque<Tensor>& inputs, JsonReader& json,
                      RequestLines& lines) {
  std::string body = "{";
  for (const Tensor& input : inputs) {
    const bool is_context =
        input.name() == kContextInput && input.length() == 1;
    if (!input.is_text() || (!is_context && input.name() != kLinesInput))
      return DataError("the input ", Quoted(input.name()),
                       " does not fit a model of ", lines.format_name(),
                       " text, which takes BYTES called '", kLinesInput,
                       "', and perhaps one '", kContextInput, "'");
    absl::StrAppend(&body, body.size() > 1 ? "," : "",
                    is_context ? R"("context":)" : R"("rows":[)");
    for (size_t row = 0; row < input.length(); ++row)
      input.AppendCell(row, row == 0 ? body : body += ',');
    if (!is_context) body += ']';
  }
  return ReadPredictBody(body + "}", json, lines);
}

absl::StatusOr<uint64_t> RowsOf(const std::deque<Tensor>& inputs) {
  if (inputs.empty()) return DataError("the body needs 'inputs'");
  const Tensor* longest = &inputs[0];
  for (const Tensor& input : inputs) {
    if (longest->length() == 1) longest = &input;
    if (input.length() != 1 && input.length() != longest->length())
      return DataError("the input ", Quoted(input.name()), " has ",
                       Counted(input.length(), "row"), ", but ",
                       Quoted(longest->name()), " has ", longest->length());
  }
  return longest->length();
}

}  // namespace

absl::StatusOr<InferenceWishes> ReadInferenceRequest(const HttpRequest& request,
                                                     JsonReader& json,
                                                     RequestLines& lines) {
  size_t json_bytes = request.body.size();
  if (!request.json_length.empty() &&
      (!absl::SimpleAtoi(request.json_length, &json_bytes) ||
       json_bytes > request.body.size()))
    return DataError(kJsonLengthHeader,
                     " must be a number of bytes within the body");
  absl::string_view binary = request.body.substr(json_bytes);
  InferenceWishes wishes;
  std::deque<Tensor> inputs;
  std::optional<bool> all_binary;
  std::optional<bool> own_binary;
  FTRL_RETURN_IF_ERROR(json.ReadBody(
      request.body.substr(0, json_bytes),
      [&](absl::string_view key, JsonNode& node) -> absl::Status {
        if (JsonReader::Token(node) == "null") return absl::OkStatus();
        if (key == "parameters")
          return ReadSwitch(node, "binary_data_output", all_binary);
        if (key == "outputs")
          return JsonReader::ForEachItem(
              node, "'outputs'",
              [&](JsonNode& output) { return ReadOutput(output, own_binary); });
        if (key == "inputs") {
          return JsonReader::ForEachItem(
              node, "'inputs'", [&](JsonNode& input) {
                return inputs.size() < kMostInputs
                           ? inputs.emplace_back().Read(input, binary)
                           : absl::ResourceExhaustedError(
                                 "the request is past the limit of " +
                                 Counted(kMostInputs, "input"));
              });
        }
        if (key == "id") {
          FTRL_ASSIGN_OR_RETURN(const absl::string_view id,
                                JsonReader::String(node, "'id'"));
          wishes.id.emplace(id);
        }
        return absl::OkStatus();
      }));
  if (!binary.empty())
    return DataError("the body has ", Counted(binary.size(), "byte"),
                     " after those of its inputs");
  wishes.binary = own_binary.value_or(all_binary.value_or(false));
  FTRL_ASSIGN_OR_RETURN(const uint64_t rows, RowsOf(inputs));
  FTRL_RETURN_IF_ERROR(lines.CheckRows(rows));
  lines.Clear();
  FTRL_RETURN_IF_ERROR(lines.of_objects() ? AddObjects(inputs, rows, lines)
                                          : AddLines(inputs, json, lines));
  return wishes;
}

HttpReply InferenceReply(const InferenceWishes& wishes,
                         const std::string& model,
                         const std::string& fingerprint,
                         std::span<const float> probabilities) {
  HttpReply reply;
  reply.body = absl::StrCat(
      R"({"model_name":)", JsonString(model), R"(,"model_version":"1",)",
      wishes.id ? R"("id":)" + JsonString(*wishes.id) + "," : "",
      R"("parameters":{"fingerprint":")", fingerprint,
      R"("},"outputs":[{"name":")", kOutputName,
      R"(","datatype":"FP32","shape":[)", probabilities.size(), "],",
      wishes.binary ? absl::StrCat(R"("parameters":{"binary_data_size":)",
                                   probabilities.size_bytes(), "}")
                    : R"("data":)" + JsonList(probabilities),
      "}]}");
  if (!wishes.binary) return reply;
  reply.content_type = "application/octet-stream";
  reply.headers =
      absl::StrCat(kJsonLengthHeader, ": ", reply.body.size(), "\r\n");
  for (const float probability : probabilities)
    AppendBytes(probability, reply.body);
  return reply;
}

std::string ModelMetadata(const std::string& model, const Schema& schema) {
  const auto tensor = [](absl::string_view name, absl::string_view datatype,
                         bool is_list = false) {
    return absl::StrCat(R"({"name":)", JsonString(name), R"(,"datatype":")",
                        datatype, R"(","shape":)",
                        is_list ? "[-1,-1]}" : "[-1]}");
  };
  std::vector<std::string> inputs;
  if (!IsTable(schema.dialect().format()))
    inputs.push_back(tensor(kLinesInput, "BYTES"));
  for (const Column& column : schema.columns()) {
    const Column::Role role = column.role();
    const bool is_number = role == Column::NUMERIC || role == Column::BUCKET ||
                           role == Column::BASE_MARGIN;
    if ((is_number || IsFeature(role) || role == Column::TIME) &&
        column.source() != Column::TIME_PART)
      inputs.push_back(tensor(column.name(), is_number ? "FP64" : "BYTES",
                              role == Column::MULTI));
  }
  return absl::StrCat(R"({"name":)", JsonString(model),
                      R"(,"versions":["1"],"platform":"ftrl","inputs":[)",
                      absl::StrJoin(inputs, ","), R"(],"outputs":[)",
                      tensor(kOutputName, "FP32"), "]}");
}

}  // namespace ftrl
