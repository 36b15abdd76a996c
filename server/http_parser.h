// Splits the bytes of one connection into HTTP requests, as RFC 9112 frames
// them. The parser does not use sockets, so it can be tested and fuzzed without
// them.

#ifndef FTRL_SERVER_HTTP_PARSER_H_
#define FTRL_SERVER_HTTP_PARSER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "server/http.h"

namespace ftrl {

// The maximum size of a request's head (its request line and headers), of a
// chunk header, and of the trailers.
inline constexpr uint32_t kMaxHeaderBytes = 32 << 10;

// The maximum size of the buffer that HttpParser::Room returns.
inline constexpr size_t kMaxReadBytes = 64 << 10;

// An incremental request parser. The requests that it finds do not depend on
// how the bytes were split among reads. Not thread-safe.
class HttpParser {
 public:
  enum class Event : uint8_t {
    kNeedsBytes,
    kHead,     // request() is available, except for its body.
    kRequest,  // The request is complete. Answer it, then call NextRequest.
    kFault,    // See fault(). The connection cannot be read any further.
  };

  // The HTTP status and the message with which to reject a request.
  struct Fault {
    int status = 0;
    std::string cause;
  };

  explicit HttpParser(uint64_t max_body_bytes);
  ~HttpParser();

  // Returns the buffer for the next read.
  std::span<char> Room();
  // Records that a read has filled the first `bytes` bytes of that buffer.
  void Commit(size_t bytes);

  // Parses the committed bytes up to the next event, and returns that event.
  Event Advance();

  // Frees the current request, and keeps any bytes that follow it.
  void NextRequest();

  // Returns true if parsing of the next request has not begun.
  bool is_between_requests() const;
  const Fault& fault() const;

  // The remaining accessors are valid from kHead until NextRequest. The scheme
  // and host are removed from a target in absolute form, and trailers are
  // dropped.
  const HttpRequest& request() const;
  bool is_complete() const;
  bool keeps_alive() const;
  // Returns true if the client is waiting for "100 Continue" before it sends
  // the body.
  bool expects_continue() const;
  // Returns the number of body bytes parsed so far.
  size_t body_bytes() const;

 private:
  struct State;

  const std::unique_ptr<State> state_;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_HTTP_PARSER_H_
