#include "server/inference_protocol.h"

#include <set>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/history_spec.h"

namespace ftrl {
namespace {

constexpr absl::string_view kOutputName = "probability";
// The input names for a model of VW, LIBSVM or libffm text.
constexpr absl::string_view kLinesInput = "text";
constexpr absl::string_view kContextInput = "context";
constexpr size_t kMaxInputs = 10000;

// Sets `flag` if `parameters` has a member called `name`.
absl::Status ReadBoolParameter(JsonNode& parameters, absl::string_view name,
                               std::optional<bool>& flag) {
  const auto visit = [&](absl::string_view key, JsonNode& value) {
    if (key == name) flag = JsonReader::Token(value) == "true";
    return absl::OkStatus();
  };
  return JsonReader::ForEachMember(parameters, "'parameters'", visit);
}

absl::Status ReadOutput(JsonNode& output, std::optional<bool>& binary) {
  return JsonReader::ForEachMember(
      output, "an output",
      [&](absl::string_view key, JsonNode& value) -> absl::Status {
        if (key == "parameters" && JsonReader::Token(value) != "null")
          return ReadBoolParameter(value, "binary_data", binary);
        if (key != "name") return absl::OkStatus();
        FTRL_ASSIGN_OR_RETURN(const absl::string_view name,
                              JsonReader::String(value, "an output's name"));
        return name == kOutputName
                   ? absl::OkStatus()
                   : DataError("there is no output ", Quoted(name), ", only '",
                               kOutputName, "'");
      });
}

// Returns the number of rows. All inputs whose length is not 1 must agree on
// it.
absl::StatusOr<uint64_t> CountRows(const std::deque<Tensor>& inputs) {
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

absl::StatusOr<InferenceRequest> ReadInferenceRequest(
    const HttpRequest& request, JsonReader& json) {
  size_t json_bytes = request.body.size();
  if (!request.json_length.empty() &&
      (!absl::SimpleAtoi(request.json_length, &json_bytes) ||
       json_bytes > request.body.size()))
    return DataError(kJsonLengthHeader,
                     " must be a number of bytes within the body");
  absl::string_view binary = request.body.substr(json_bytes);
  InferenceRequest result;
  std::deque<Tensor>& inputs = result.inputs;
  std::optional<bool> default_binary;
  std::optional<bool> output_binary;
  FTRL_RETURN_IF_ERROR(json.ReadBody(
      request.body.substr(0, json_bytes),
      [&](absl::string_view key, JsonNode& node) -> absl::Status {
        if (JsonReader::Token(node) == "null") return absl::OkStatus();
        if (key == "parameters")
          return ReadBoolParameter(node, "binary_data_output", default_binary);
        if (key == "outputs")
          return JsonReader::ForEachItem(
              node, "'outputs'", [&](JsonNode& output) {
                return ReadOutput(output, output_binary);
              });
        if (key == "inputs") {
          return JsonReader::ForEachItem(
              node, "'inputs'", [&](JsonNode& input) {
                return inputs.size() < kMaxInputs
                           ? inputs.emplace_back().Read(input, binary)
                           : absl::ResourceExhaustedError(
                                 "the request exceeds the limit of " +
                                 Counted(kMaxInputs, "input"));
              });
        }
        if (key == "id") {
          FTRL_ASSIGN_OR_RETURN(const absl::string_view id,
                                JsonReader::String(node, "'id'"));
          result.id.emplace(id);
        }
        return absl::OkStatus();
      }));
  if (!binary.empty())
    return DataError("the body has ", Counted(binary.size(), "byte"),
                     " left over after the binary data of its inputs");
  result.wants_binary = output_binary.value_or(default_binary.value_or(false));
  FTRL_ASSIGN_OR_RETURN(result.rows, CountRows(inputs));
  return result;
}

absl::Status ReadTextInputs(const InferenceRequest& request,
                            RequestLines& lines) {
  lines.Clear();
  std::set<std::string> names;
  for (const Tensor& input : request.inputs) {
    const bool is_context =
        input.name() == kContextInput && input.length() == 1;
    if (!input.is_text() || input.width() != 1 ||
        (!is_context && input.name() != kLinesInput) ||
        !names.insert(input.name()).second)
      return DataError("the input ", Quoted(input.name()),
                       " does not fit a model of ", lines.format_name(),
                       " text, which takes a BYTES input called '", kLinesInput,
                       "', and optionally one called '", kContextInput, "'");
    for (size_t row = 0; row < input.length(); ++row) {
      CellValue::Digits unused;
      const absl::string_view line = input.At(row, 0).Text(unused);
      FTRL_RETURN_IF_ERROR(is_context ? lines.SetContext(line)
                                      : lines.AddRow(line));
    }
  }
  return lines.rows() == request.rows
             ? absl::OkStatus()
             : DataError("the body needs the input '", kLinesInput, "'");
}

HttpReply InferenceReply(const InferenceRequest& request,
                         const std::string& model,
                         const std::string& fingerprint,
                         std::span<const float> probabilities) {
  HttpReply reply;
  reply.body = absl::StrCat(
      R"({"model_name":)", JsonString(model), R"(,"model_version":"1",)",
      request.id ? R"("id":)" + JsonString(*request.id) + "," : "",
      R"("parameters":{"fingerprint":")", fingerprint,
      R"("},"outputs":[{"name":")", kOutputName,
      R"(","datatype":"FP32","shape":[)", probabilities.size(), "],",
      request.wants_binary
          ? absl::StrCat(R"("parameters":{"binary_data_size":)",
                         probabilities.size_bytes(), "}")
          : R"("data":)" + JsonList(probabilities),
      "}]}");
  if (!request.wants_binary) return reply;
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
    const Column::Role role = RoleToRead(schema, column);
    const bool is_number = role == Column::NUMERIC || role == Column::BUCKET ||
                           role == Column::BASE_MARGIN;
    if ((is_number || IsFeature(role) || role == Column::TIME) &&
        column.source() != Column::TIME_PART)
      inputs.push_back(tensor(column.name(), is_number ? "FP64" : "BYTES",
                              role == Column::MULTI || column.number_lists()));
  }
  return absl::StrCat(R"({"name":)", JsonString(model),
                      R"(,"versions":["1"],"platform":"ftrl","inputs":[)",
                      absl::StrJoin(inputs, ","), R"(],"outputs":[)",
                      tensor(kOutputName, "FP32"), "]}");
}

}  // namespace ftrl
