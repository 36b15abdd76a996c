// Reads and writes the REST messages of the Open Inference Protocol, including
// its binary tensor extension.

#ifndef FTRL_SERVER_INFERENCE_PROTOCOL_H_
#define FTRL_SERVER_INFERENCE_PROTOCOL_H_

#include <deque>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "io/input.pb.h"
#include "server/http.h"
#include "server/json_text.h"
#include "server/request_scorer.h"
#include "server/tensor.h"

namespace ftrl {

struct InferenceRequest {
  // An input of length 1 is context, which all rows share. Every other input
  // has one entry for each row.
  std::deque<Tensor> inputs;
  uint64_t rows = 0;
  std::optional<std::string> id;
  // Whether the client asked for the output as binary data.
  bool wants_binary = false;
};

// Parses the body of an inference request. The result points into
// `request.body`, which must outlive it.
absl::StatusOr<InferenceRequest> ReadInferenceRequest(
    const HttpRequest& request, JsonReader& json);

// Fills `lines` from the inputs "text" and, optionally, "context". This is for
// models of VW, LIBSVM or libffm text. Any other input is an error.
absl::Status ReadTextInputs(const InferenceRequest& request,
                            RequestLines& lines);

// Returns the reply to `request`, with the probabilities in JSON or in binary,
// as the request asked.
HttpReply InferenceReply(const InferenceRequest& request,
                         const std::string& model,
                         const std::string& fingerprint,
                         std::span<const float> probabilities);

// Returns the JSON that lists the inputs and the output of a model.
std::string ModelMetadata(const std::string& model, const Schema& schema);

}  // namespace ftrl

#endif  // FTRL_SERVER_INFERENCE_PROTOCOL_H_
