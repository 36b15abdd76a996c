// The messages of the Open Inference Protocol's REST form, with its binary
// tensors.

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
  // An input of length 1 is context, and the others have a cell for each row.
  std::deque<Tensor> inputs;
  uint64_t rows = 0;
  std::optional<std::string> id;
  bool wants_binary = false;
};

// The result points into the body of `request`.
absl::StatusOr<InferenceRequest> ReadInferenceRequest(
    const HttpRequest& request, JsonReader& json);

// Sets `lines` for a model of VW, LIBSVM or libffm text.
absl::Status ReadTextInputs(const InferenceRequest& request,
                            RequestLines& lines);

HttpReply InferenceReply(const InferenceRequest& request,
                         const std::string& model,
                         const std::string& fingerprint,
                         std::span<const float> probabilities);

std::string ModelMetadata(const std::string& model, const Schema& schema);

}  // namespace ftrl

#endif  // FTRL_SERVER_INFERENCE_PROTOCOL_H_
