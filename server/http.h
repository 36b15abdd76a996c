// What passes between the connections and the routes.

#ifndef FTRL_SERVER_HTTP_H_
#define FTRL_SERVER_HTTP_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace ftrl {

struct HttpRequest {
  absl::string_view method;
  absl::string_view target;
  // Headers; empty if absent.
  absl::string_view authorization = {};
  absl::string_view content_encoding = {};
  absl::string_view json_length = {};  // Of the Open Inference Protocol.
  absl::string_view body = {};
};

inline constexpr const char* kJsonLengthHeader =
    "Inference-Header-Content-Length";

struct HttpReply {
  int status = 200;
  std::string body = {};
  absl::string_view content_type = "application/json";
  std::string headers = {};  // More, each ending in CRLF.
};

// Each thread of connections has its own, and makes all calls but Answer.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  // A refusal, if the head of a request is enough for one.
  virtual std::optional<HttpReply> Screen(const HttpRequest& head) = 0;
  // These take a whole request that has been screened. The first gives up on
  // one that would keep the thread from its other connections. Any number of
  // threads may call the second at once.
  virtual std::optional<HttpReply> AnswerIfQuick(
      const HttpRequest& request) = 0;
  virtual HttpReply Answer(const HttpRequest& request) = 0;
  // For a fault that the connection has found. Any thread may call it.
  virtual HttpReply Refuse(int status, absl::string_view message) = 0;
  // Several times a second.
  virtual void Tidy() = 0;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_HTTP_H_
