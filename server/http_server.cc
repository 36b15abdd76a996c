#include "server/http_server.h"

// Boost 1.74 needs this before its own headers.
#include <utility>

// So that the rest stays after it.
#include <algorithm>
#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <chrono>
#include <deque>
#include <set>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using Socket = asio::basic_stream_socket<Tcp, asio::io_context::executor_type>;
using Clock = std::chrono::steady_clock;
using Fault = boost::system::error_code;

constexpr std::chrono::milliseconds kTick(100);
// Closing with bytes unread would reset the connection, and lose the reply.
constexpr std::chrono::seconds kLinger(2);
constexpr std::chrono::seconds kTimeToFinish(10);
constexpr size_t kLeastRead = 4 << 10;
constexpr size_t kMostRead = 64 << 10;
// Bodies that have been begun share this, beyond one read each.
constexpr uint64_t kSharedBodyBytes = uint64_t{1} << 30;

absl::string_view TextOf(boost::beast::string_view text) {
  return {text.data(), text.size()};
}

// What all the threads count together.
struct Load {
  std::atomic<size_t> connections = 0;
  std::atomic<uint64_t> body_bytes = 0;
};

class Connection;

// One thread and its connections.
struct Loop {
  Loop(const HttpOptions& shared, Load& all, HttpHandler& own)
      : options(shared), load(all), handler(own) {}

  void Run();
  // Ends the connections that are due to end, and goes on while any may come.
  void Tick();

  const HttpOptions& options;
  Load& load;
  HttpHandler& handler;
  std::set<Connection*> connections;
  std::optional<Clock::time_point> stopping_since;
  asio::io_context io{1};
  asio::steady_timer timer{io};
};

// NOLINTBEGIN(misc-no-recursion): each step only schedules the next.

// It lives for as long as it has a read or a write under way.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Loop& loop)
      : socket_(std::move(socket)), loop_(loop) {
    loop.connections.insert(this);
    ++loop.load.connections;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    Charge(0);
    --loop_.load.connections;
    loop_.connections.erase(this);
  }

  void Start();
  void CloseIfDue(Clock::time_point now);

 private:
  enum class Phase : uint8_t { kIdle, kReading, kWriting, kLingering };

  void Enter(Phase phase);
  void NextRequest();
  void Read();
  // Takes in what has been read, and then reads or replies.
  void Parse();
  HttpRequest Request() const;
  void RefuseFor(const Fault& fault);
  void Refuse(int status, absl::string_view why) {
    Reply(loop_.handler.Refuse(status, why), false);
  }
  void Reply(const HttpReply& reply, bool may_go_on);
  void Write(void (Connection::*then)());
  void Linger();
  // Returns whether all the bodies still fit.
  bool Charge(uint64_t body_bytes);

  Socket socket_;
  Loop& loop_;
  Phase phase_ = Phase::kIdle;
  Clock::time_point deadline_;
  bool timed_out_ = false;
  boost::beast::flat_buffer in_;
  std::optional<http::request_parser<http::string_body>> parser_;
  uint64_t charged_ = 0;
  std::string out_;
};

void Connection::Start() {
  Fault ignored;
  std::ignore = socket_.set_option(Tcp::no_delay(true), ignored);
  if (loop_.load.connections <= loop_.options.max_connections)
    return NextRequest();
  Refuse(503, absl::StrCat("the server is at its limit of ",
                           Counted(loop_.options.max_connections, "connection"),
                           " (--max-connections)"));
}

void Connection::Enter(Phase phase) {
  phase_ = phase;
  const std::chrono::duration<double> idle(loop_.options.idle_seconds);
  deadline_ =
      Clock::now() + (phase == Phase::kLingering
                          ? kLinger
                          : std::chrono::duration_cast<Clock::duration>(idle));
}

void Connection::CloseIfDue(Clock::time_point now) {
  Fault ignored;
  if (const auto& since = loop_.stopping_since) {
    const bool has_nothing = phase_ == Phase::kIdle && now > *since + kTick &&
                             socket_.available(ignored) == 0;
    deadline_ = std::min(deadline_, has_nothing ? now : *since + kTimeToFinish);
  }
  if (now < deadline_) return;
  timed_out_ = true;
  // Within a request, the read that is cancelled sends the refusal.
  phase_ == Phase::kReading ? socket_.cancel(ignored) : socket_.close(ignored);
}

void Connection::NextRequest() {
  parser_.emplace();
  parser_->header_limit(kMaxHeaderBytes);
  parser_->body_limit(loop_.options.max_body_bytes);
  Enter(in_.size() == 0 ? Phase::kIdle : Phase::kReading);
  in_.size() == 0 ? Read() : Parse();
}

void Connection::Read() {
  const size_t wanted =
      parser_ && parser_->is_header_done()
          ? std::min<uint64_t>(
                parser_->content_length_remaining().value_or(kMostRead),
                kMostRead)
          : 0;
  socket_.async_read_some(
      in_.prepare(std::max({wanted, kLeastRead, in_.capacity() - in_.size()})),
      [self = shared_from_this()](const Fault& fault, size_t bytes) {
        if (self->phase_ == Phase::kLingering)
          return fault ? void() : self->Read();
        if (self->timed_out_ && self->phase_ == Phase::kReading)
          return self->Refuse(408,
                              absl::StrCat("the request took more than ",
                                           self->loop_.options.idle_seconds,
                                           " s to arrive (--idle-seconds)"));
        if (fault) return;
        if (self->phase_ == Phase::kIdle) self->Enter(Phase::kReading);
        self->in_.commit(bytes);
        self->Parse();
      });
}

bool Connection::Charge(uint64_t body_bytes) {
  if (body_bytes <= kMostRead) body_bytes = 0;
  if (body_bytes == charged_) return true;
  const uint64_t all = loop_.load.body_bytes +=
      body_bytes - std::exchange(charged_, body_bytes);
  return all <= std::max(kSharedBodyBytes, loop_.options.max_body_bytes);
}

void Connection::Parse() {
  while (!parser_->is_done()) {
    if (in_.size() == 0) return Read();
    const bool had_head = parser_->is_header_done();
    Fault fault;
    in_.consume(parser_->put(in_.data(), fault));
    // Beast itself bounds neither a chunk's head nor the trailers.
    if (fault == http::error::need_more && in_.size() > kMaxHeaderBytes)
      fault = http::error::header_limit;
    if (fault == http::error::need_more) return Read();
    if (fault) return RefuseFor(fault);
    if (!had_head && parser_->is_header_done()) {
      if (const std::optional<HttpReply> refusal =
              loop_.handler.Screen(Request()))
        return Reply(*refusal, parser_->is_done());
      if (!parser_->is_done() && in_.size() == 0 &&
          absl::EqualsIgnoreCase(TextOf(parser_->get()[http::field::expect]),
                                 "100-continue")) {
        out_ = "HTTP/1.1 100 Continue\r\n\r\n";
        return Write(&Connection::Read);
      }
    }
    if (!Charge(parser_->get().body().size()))
      return Refuse(503, "too many large requests are arriving at once");
  }
  Reply(loop_.handler.Answer(Request()), true);
}

HttpRequest Connection::Request() const {
  const auto& message = parser_->get();
  return {TextOf(message.method_string()),
          TextOf(message.target()),
          TextOf(message[http::field::authorization]),
          TextOf(message[http::field::content_encoding]),
          TextOf(message[kJsonLengthHeader]),
          message.body()};
}

void Connection::RefuseFor(const Fault& fault) {
  if (fault == http::error::body_limit)
    return Refuse(413,
                  absl::StrCat("the body is past the limit of ",
                               Counted(loop_.options.max_body_bytes, "byte"),
                               " (--max-body-bytes)"));
  if (fault == http::error::header_limit)
    return Refuse(431, absl::StrCat("the headers are past the limit of ",
                                    Counted(kMaxHeaderBytes, "byte")));
  Refuse(400, "this is not plain HTTP/1.1: " + fault.message());
}

void Connection::Reply(const HttpReply& reply, bool may_go_on) {
  const bool goes_on =
      may_go_on && parser_->keep_alive() && !loop_.stopping_since;
  const bool is_head = parser_ && parser_->is_header_done() &&
                       parser_->get().method() == http::verb::head;
  out_.clear();
  absl::StrAppend(
      &out_, "HTTP/1.1 ", reply.status, " ",
      TextOf(http::obsolete_reason(http::int_to_status(reply.status))),
      "\r\nContent-Type: ", reply.content_type,
      "\r\nContent-Length: ", reply.body.size(),
      "\r\nConnection: ", goes_on ? "keep-alive" : "close", "\r\n",
      reply.headers, "\r\n", is_head ? absl::string_view() : reply.body);
  parser_.reset();
  Charge(0);
  Enter(Phase::kWriting);
  Write(goes_on ? &Connection::NextRequest : &Connection::Linger);
}

void Connection::Write(void (Connection::*then)()) {
  asio::async_write(
      socket_, asio::buffer(out_),
      [self = shared_from_this(), then](const Fault& fault, size_t) {
        if (self->out_.size() > kMostRead) std::string().swap(self->out_);
        if (!fault) (*self.*then)();
      });
}

void Connection::Linger() {
  Fault ignored;
  std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  in_.clear();
  Enter(Phase::kLingering);
  Read();
}

void Loop::Tick() {
  timer.expires_after(kTick);
  timer.async_wait([this](const Fault&) {
    if (stopping_since && connections.empty()) return;
    Tick();
    const Clock::time_point now = Clock::now();
    for (Connection* connection : connections) connection->CloseIfDue(now);
    handler.Tidy();
  });
}

void Loop::Run() {
  // The connection that ran short ends, and the others go on.
  while (!io.stopped()) {
    try {
      io.run();
    } catch (const std::bad_alloc&) {
      continue;
    }
  }
}

class BeastServer final : public HttpServer {
 public:
  BeastServer(HttpOptions options, const std::vector<HttpHandler*>& handlers)
      : options_(std::move(options)),
        loops_(LoopsFor(handlers)),
        acceptor_(loops_[0].io),
        pause_(loops_[0].io) {}
  ~BeastServer() override;

  absl::Status Listen();
  absl::Status StartThreads();

  std::string address() const override {
    const std::string host = endpoint_.address().to_string();
    return absl::StrCat("http://",
                        endpoint_.address().is_v6() ? "[" + host + "]" : host,
                        ":", endpoint_.port());
  }
  bool is_loopback() const override {
    return endpoint_.address().is_loopback();
  }

 private:
  std::deque<Loop> LoopsFor(const std::vector<HttpHandler*>& handlers) {
    std::deque<Loop> loops;
    for (HttpHandler* handler : handlers)
      loops.emplace_back(options_, load_, *handler);
    return loops;
  }
  // These two run on the first loop. The second returns why it has ended.
  void AwaitConnections();
  Fault AcceptAll();

  const HttpOptions options_;
  Load load_;
  std::deque<Loop> loops_;
  Tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  Tcp::endpoint endpoint_;
  size_t accepted_ = 0;
  Workers threads_;
};

absl::Status BeastServer::Listen() {
  try {
    endpoint_ =
        *Tcp::resolver(loops_[0].io)
             .resolve(options_.host, absl::StrCat(options_.port),
                      Tcp::resolver::passive | Tcp::resolver::numeric_service)
             .begin();
    acceptor_ = Tcp::acceptor(loops_[0].io, endpoint_);
    acceptor_.non_blocking(true);
    endpoint_ = acceptor_.local_endpoint();
    return absl::OkStatus();
  } catch (const boost::system::system_error& error) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", Quoted(options_.host), ", port ",
                     options_.port, ": ", error.code().message()));
  }
}

Fault BeastServer::AcceptAll() {
  while (true) {
    Loop& loop = loops_[accepted_ % threads_.size()];
    Socket socket(loop.io.get_executor());
    Fault fault;
    if (acceptor_.accept(socket, fault)) return fault;
    ++accepted_;
    asio::post(loop.io, [&loop, own = std::move(socket)]() mutable {
      std::make_shared<Connection>(std::move(own), loop)->Start();
    });
  }
}

void BeastServer::AwaitConnections() {
  const auto again = [this](const Fault& fault) {
    if (!fault && acceptor_.is_open()) AwaitConnections();
  };
  if (AcceptAll() == asio::error::would_block)
    return acceptor_.async_wait(Tcp::acceptor::wait_read, again);
  // Such as when descriptors have run out.
  pause_.expires_after(kTick);
  pause_.async_wait(again);
}

absl::Status BeastServer::StartThreads() {
  for (Loop& loop : loops_) {
    loop.Tick();
    if (!threads_.Start([&loop] { loop.Run(); })) break;
  }
  if (threads_.size() == 0)
    return absl::UnavailableError("the system gives no thread to serve on");
  asio::post(loops_[0].io, [this] { AwaitConnections(); });
  return absl::OkStatus();
}

BeastServer::~BeastServer() {
  asio::post(loops_[0].io, [this] {
    std::ignore = AcceptAll();
    Fault ignored;
    std::ignore = acceptor_.close(ignored);
    for (Loop& loop : loops_)
      asio::post(loop.io, [&loop] { loop.stopping_since = Clock::now(); });
  });
  threads_.Join();
}

// NOLINTEND(misc-no-recursion)

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const HttpOptions& options, const std::vector<HttpHandler*>& handlers) {
  auto server = std::make_unique<BeastServer>(options, handlers);
  FTRL_RETURN_IF_ERROR(server->Listen());
  FTRL_RETURN_IF_ERROR(server->StartThreads());
  return server;
}

}  // namespace ftrl
