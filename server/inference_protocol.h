// The messages of the Open Inference Protocol's REST form, with its binary
// tensors.

#ifndef FTRL_SERVER_INFERENCE_PROTOCOL_H_
#define FTRL_SERVER_INFERENCE_PROTOCOL_H_

#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "io/input.pb.h"
#include "server/http.h"
#include "server/json_text.h"
#include "server/request_scorer.h"

namespace ftrl {

// How a request wants its reply.
struct InferenceWishes {
  std::optional<std::string> id;
  bool binary = false;
};

// An input of length 1 is context, and the others have a cell for each row.
absl::StatusOr<InferenceWishes> ReadInferenceRequest(const HttpRequest& request,
                                                     JsonReader& json,
                                                     RequestLines& lines);

HttpReply InferenceReply(const InferenceWishes& wishes,
                         const std::string& model,
                         const std::string& fingerprint,
                         std::span<const float> probabilities);

std::string ModelMetadata(const std::string& model, const Schema& schema);

}  // namespace ftrl

#endif  // FTRL_SERVER_INFERENCE_PROTOCOL_H_
