#include "server/http_parser.h"

// Boost 1.74 needs this before its own headers.
#include <utility>

// This comment keeps clang-format from sorting <utility> into the list below.
#include <algorithm>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

namespace http = boost::beast::http;

absl::string_view ToView(boost::beast::string_view text) {
  return {text.data(), text.size()};
}

// Converts a target such as "http://host/path" to "/path".
absl::string_view OriginForm(absl::string_view target) {
  if (!absl::StartsWithIgnoreCase(target, "http://") &&
      !absl::StartsWithIgnoreCase(target, "https://"))
    return target;
  const size_t path = target.find_first_of("/?", target.find("//") + 2);
  return path == absl::string_view::npos ? "/" : target.substr(path);
}

// Rejects any transfer coding other than a single "chunked". Beast assumes that
// a request with an unknown coding has no body, and would parse that body as
// the next request.
std::optional<HttpParser::Fault> CheckTransferCodings(
    const http::request_header<>& head) {
  const auto [first, last] = head.equal_range(http::field::transfer_encoding);
  if (first == last) return std::nullopt;
  std::vector<absl::string_view> codings;
  for (auto field = first; field != last; ++field) {
    for (const absl::string_view coding :
         absl::StrSplit(ToView(field->value()), ',', absl::SkipWhitespace()))
      codings.push_back(Trim(coding));
  }
  if (head.version() < 11 || head.count(http::field::content_length) > 0)
    return HttpParser::Fault{400,
                             "Transfer-Encoding needs HTTP/1.1, and cannot be "
                             "used with Content-Length"};
  if (codings.empty() || !absl::EqualsIgnoreCase(codings.back(), "chunked"))
    return HttpParser::Fault{400,
                             "the length of the body is unknown, because its "
                             "last transfer coding is not chunked"};
  if (codings.size() > 1)
    return HttpParser::Fault{
        501, "the only transfer coding that is supported is chunked"};
  return std::nullopt;
}

}  // namespace

struct HttpParser::State {
  Event Fail(int status, std::string cause) {
    fault = {status, std::move(cause)};
    return Event::kFault;
  }
  Event FailWithError(const boost::system::error_code& error);
  Event EndHead();

  const uint64_t max_body_bytes;
  boost::beast::flat_buffer in{};
  std::optional<http::request_parser<http::string_body>> parser = {};
  size_t head_bytes = 0;  // Head bytes that `parser` has consumed.
  HttpRequest request = {};
  bool keeps_alive = false;
  Fault fault = {};
};

HttpParser::Event HttpParser::State::FailWithError(
    const boost::system::error_code& error) {
  if (error == http::error::body_limit)
    return Fail(413, absl::StrCat("the body exceeds the limit of ",
                                  Counted(max_body_bytes, "byte"),
                                  " (--max-body-bytes)"));
  if (error == http::error::header_limit)
    return Fail(431, absl::StrCat("the headers exceed the limit of ",
                                  Counted(kMaxHeaderBytes, "byte")));
  return Fail(
      400, "the request is not valid unencrypted HTTP/1.1: " + error.message());
}

HttpParser::Event HttpParser::State::EndHead() {
  const auto& head = parser->get();
  if (const std::optional<Fault> invalid = CheckTransferCodings(head))
    return Fail(invalid->status, invalid->cause);
  if (head.count(http::field::transfer_encoding) > 0 && !parser->chunked())
    return FailWithError(http::error::bad_transfer_encoding);
  // Beast adds trailers to the headers, so copy these before any trailer
  // arrives.
  request = {ToView(head.method_string()), OriginForm(ToView(head.target())),
             ToView(head[http::field::authorization]),
             ToView(head[http::field::content_encoding]),
             ToView(head[kJsonLengthHeader])};
  keeps_alive = parser->keep_alive();
  return Event::kHead;
}

HttpParser::HttpParser(uint64_t max_body_bytes)
    : state_(new State{max_body_bytes}) {
  NextRequest();
}

HttpParser::~HttpParser() = default;

void HttpParser::NextRequest() {
  state_->request = {};
  state_->keeps_alive = false;
  state_->head_bytes = 0;
  state_->parser.emplace();
  state_->parser->header_limit(kMaxHeaderBytes);
  state_->parser->body_limit(state_->max_body_bytes);
}

std::span<char> HttpParser::Room() {
  // An idle connection keeps only a small buffer.
  constexpr size_t kMinReadBytes = 4 << 10;
  boost::beast::flat_buffer& in = state_->in;
  const uint64_t expected =
      state_->parser->is_header_done() && !is_complete()
          ? state_->parser->content_length_remaining().value_or(kMaxReadBytes)
          : 0;
  const auto room = in.prepare(std::clamp<uint64_t>(
      std::max<uint64_t>(expected, in.capacity() - in.size()), kMinReadBytes,
      kMaxReadBytes));
  return {static_cast<char*>(room.data()), room.size()};
}

void HttpParser::Commit(size_t bytes) { state_->in.commit(bytes); }

HttpParser::Event HttpParser::Advance() {
  State& state = *state_;
  auto& parser = *state.parser;
  while (!parser.is_done()) {
    const absl::string_view bytes(
        static_cast<const char*>(state.in.data().data()), state.in.size());
    // Some clients send an empty line after a body.
    if (!parser.got_some() && absl::StartsWith(bytes, "\r\n")) {
      state.in.consume(2);
      continue;
    }
    if (bytes.empty() || (!parser.got_some() && bytes == "\r"))
      return Event::kNeedsBytes;

    // A chunked body cannot end in fewer bytes than this, and Beast asserts
    // that they are available.
    constexpr absl::string_view kLastChunk = "0\r\n\r\n";
    if (parser.is_header_done() && parser.chunked() &&
        bytes[0] == kLastChunk[0] && bytes.size() < kLastChunk.size())
      return Event::kNeedsBytes;

    // Beast limits neither chunk headers nor trailers, and throws on a field of
    // 64 KiB, so never give it more than the limit at once.
    const bool had_head = parser.is_header_done();
    const size_t limit = kMaxHeaderBytes - (had_head ? 0 : state.head_bytes);
    boost::system::error_code error;
    const size_t consumed = parser.put(
        boost::asio::buffer(bytes.data(), std::min(bytes.size(), limit)),
        error);
    state.in.consume(consumed);
    if (!had_head) state.head_bytes += consumed;
    if (error == http::error::need_more) {
      return bytes.size() < limit
                 ? Event::kNeedsBytes
                 : state.FailWithError(http::error::header_limit);
    }
    if (error) return state.FailWithError(error);
    if (!had_head && parser.is_header_done()) return state.EndHead();
  }
  state.request.body = parser.get().body();
  return Event::kRequest;
}

bool HttpParser::is_between_requests() const {
  return !state_->parser->got_some();
}

const HttpParser::Fault& HttpParser::fault() const { return state_->fault; }

const HttpRequest& HttpParser::request() const { return state_->request; }

bool HttpParser::is_complete() const { return state_->parser->is_done(); }

bool HttpParser::keeps_alive() const { return state_->keeps_alive; }

bool HttpParser::expects_continue() const {
  const auto& head = state_->parser->get();
  return !is_complete() && state_->in.size() == 0 && head.version() >= 11 &&
         absl::EqualsIgnoreCase(ToView(head[http::field::expect]),
                                "100-continue");
}

size_t HttpParser::body_bytes() const {
  return state_->parser->get().body().size();
}

}  // namespace ftrl
