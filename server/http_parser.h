// Finds the requests in the bytes of one connection, as RFC 9112 frames them.
// It knows nothing of sockets, so it is tested and fuzzed without them.

#ifndef FTRL_SERVER_HTTP_PARSER_H_
#define FTRL_SERVER_HTTP_PARSER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "server/http.h"

namespace ftrl {

// Bounds the head of a request, the head of a chunk, and the trailers.
inline constexpr uint32_t kMaxHeaderBytes = 32 << 10;

// The most that Room gives for one read.
inline constexpr size_t kMaxReadBytes = 64 << 10;

// The requests that it finds do not depend on how the bytes were split among
// reads. Not thread-safe.
class HttpParser {
 public:
  enum class Event : uint8_t {
    kNeedsBytes,
    kHead,     // request() has all but its body.
    kRequest,  // It is whole. Call NextRequest once it has been answered.
    kFault,    // Nothing more can be read from this connection.
  };

  struct Fault {
    int status = 0;
    std::string cause;
  };

  explicit HttpParser(uint64_t max_body_bytes);
  ~HttpParser();

  // Space for the next read, and then how much of it the read has filled.
  std::span<char> Room();
  void Commit(size_t bytes);

  // Takes in the committed bytes, up to the next event.
  Event Advance();

  // Frees the current request.
  void NextRequest();

  // Whether no byte of a request has come since the last one.
  bool is_between_requests() const;
  const Fault& fault() const;

  // The rest are valid from kHead until NextRequest. A target in absolute form
  // has lost its scheme and host. Trailers are dropped.
  const HttpRequest& request() const;
  bool is_complete() const;
  bool keeps_alive() const;
  // Whether the client waits for "100 Continue" before it sends the body.
  bool expects_continue() const;
  size_t body_bytes() const;

 private:
  struct State;

  const std::unique_ptr<State> state_;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_HTTP_PARSER_H_
