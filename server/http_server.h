// An HTTP/1.1 server on Boost.Asio. Each thread has its own connections and
// never waits for one of them, so a slow client costs only its buffers.
// Requests that take long are answered by other threads, so they delay only one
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
  // For a connection to begin a request, to send all of it, or to take the
  // reply.
  double idle_seconds;
  // Otherwise an address that other machines can reach is kPermissionDenied.
  bool may_leave_loopback;
};

class HttpServer {
 public:
  // Starts two threads for each handler. The handlers must outlive the server.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      const HttpOptions& options, const std::vector<HttpHandler*>& handlers);
  // Takes no more connections, and gives the requests in hand ten seconds.
  virtual ~HttpServer() = default;

  // "http://127.0.0.1:8080".
  virtual std::string address() const = 0;

  // Throws the exception that has stopped the server, if one has. An exception
  // in the work for one connection ends only that connection.
  virtual void RethrowFailure() const = 0;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_HTTP_SERVER_H_
