// An HTTP/1.1 server built on Boost.Asio. Each connection thread runs an event
// loop and never blocks on a socket, so a slow client costs only its buffers.
// Expensive requests go to separate worker threads, where they delay only one
// another.

#ifndef FTRL_SERVER_HTTP_SERVER_H_
#define FTRL_SERVER_HTTP_SERVER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/http.h"

namespace ftrl {

struct HttpOptions {
  std::string host;
  uint16_t port;
  uint64_t max_body_bytes;
  size_t max_connections;
  // The timeout for each of three stages: waiting for a request to begin,
  // receiving all of it, and sending the reply.
  double idle_seconds;
  // If this is false, Start returns kPermissionDenied for an address that is
  // not a loopback address.
  bool may_leave_loopback;
};

class HttpServer {
 public:
  // Starts listening, with a connection thread and a worker thread for each
  // handler. The handlers must outlive the server. Returns kUnavailable if it
  // cannot listen or cannot start a thread.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      const HttpOptions& options, const std::vector<HttpHandler*>& handlers);
  // Stops accepting connections, and gives the requests in progress ten seconds
  // to finish.
  virtual ~HttpServer() = default;

  // Returns the URL that the server listens on, such as
  // "http://127.0.0.1:8080".
  virtual std::string address() const = 0;

  // Rethrows the exception that stopped the server, if there is one. An
  // exception in the work for one connection closes only that connection.
  virtual void RethrowFailure() const = 0;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_HTTP_SERVER_H_
