// Defines HTTP requests and replies, and the interface through which HttpServer
// passes requests to the application.

#ifndef FTRL_SERVER_HTTP_H_
#define FTRL_SERVER_HTTP_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace ftrl {

// A request does not own its text. The views point into the connection's
// parser.
struct HttpRequest {
  absl::string_view method;
  absl::string_view target;
  // The next three are header values, which are empty if the header is absent.
  absl::string_view authorization = {};
  absl::string_view content_encoding = {};
  absl::string_view json_length = {};  // See kJsonLengthHeader.
  absl::string_view body = {};
};

// In the Open Inference Protocol, this header gives the size of the JSON at the
// start of a body. Binary tensor data follows the JSON.
inline constexpr const char* kJsonLengthHeader =
    "Inference-Header-Content-Length";

struct HttpReply {
  int status = 200;
  std::string body = {};
  absl::string_view content_type = "application/json";
  std::string headers = {};  // Extra header lines, each ending in CRLF.
};

// Answers the requests of one connection thread. Only that thread calls the
// handler, except where a method says otherwise.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  // Checks the method, target and headers before the body is read. Returns an
  // error reply to reject the request, or nullopt to accept it.
  virtual std::optional<HttpReply> CheckHeaders(const HttpRequest& head) = 0;
  // Answers a complete request that CheckHeaders accepted. Returns nullopt if
  // the work would delay the thread's other connections; the server then calls
  // Answer on a worker thread.
  virtual std::optional<HttpReply> AnswerIfQuick(
      const HttpRequest& request) = 0;
  // Answers such a request however long it takes. Thread-safe.
  virtual HttpReply Answer(const HttpRequest& request) = 0;
  // Builds the reply for an error that the connection found. Thread-safe.
  virtual HttpReply ErrorReply(int status, absl::string_view message) = 0;
  // Is called several times a second, so that the handler can free stale state.
  virtual void OnTick() = 0;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_HTTP_H_
