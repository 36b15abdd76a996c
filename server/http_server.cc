#include "server/http_server.h"

// Boost 1.74 needs this before its own headers.
#include <utility>

// This comment keeps clang-format from sorting <utility> into the list below.
#include <algorithm>
#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/status.hpp>
#include <chrono>
#include <deque>
#include <set>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "server/http_parser.h"

namespace ftrl {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using Socket = asio::basic_stream_socket<Tcp, asio::io_context::executor_type>;
using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;

constexpr std::chrono::milliseconds kTick(100);
// How long to keep discarding input after the last reply. Closing a socket with
// unread bytes would reset the connection, and the client could lose the reply.
constexpr std::chrono::seconds kLingerTimeout(2);
constexpr std::chrono::seconds kShutdownTimeout(10);
// The memory budget for all the request bodies that the server holds. A body
// that fits in one read does not count.
constexpr uint64_t kSharedBodyBytes = uint64_t{1} << 30;

struct SharedState {
  // The queue of expensive requests, which the worker threads run.
  asio::io_context* slow_work = nullptr;
  std::atomic<size_t> connections = 0;
  std::atomic<uint64_t> body_bytes = 0;
};

class Connection;

// The state of one connection thread.
struct EventLoop {
  EventLoop(const HttpOptions& http_options, SharedState& state,
            HttpHandler& http_handler)
      : options(http_options), shared(state), handler(http_handler) {}

  // Schedules a periodic check that closes expired connections. The checks end
  // once the server is stopping and no connection is left.
  void Tick();

  const HttpOptions& options;
  SharedState& shared;
  HttpHandler& handler;
  std::set<Connection*> connections;
  std::optional<Clock::time_point> stopping_since;
  asio::io_context io{1};
  asio::steady_timer timer{io};
};

// NOLINTBEGIN(misc-no-recursion): each step only schedules the next.

// One client connection. Its pending read, write or worker task owns it, so it
// is destroyed when none is left. Only AnswerOnWorker, and the
// RefuseForException that it calls, run outside the event loop's thread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, EventLoop& loop)
      : socket_(std::move(socket)),
        loop_(loop),
        parser_(loop.options.max_body_bytes) {
    loop.connections.insert(this);
    ++loop.shared.connections;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    ReserveBodyBytes(0);
    --loop_.shared.connections;
    loop_.connections.erase(this);
  }

  void Start();
  void CloseIfExpired(Clock::time_point now);

 private:
  enum class Phase : uint8_t {
    kIdle,
    kReading,
    kAnswering,
    kWriting,
    kLingering
  };

  // Enters `phase` and sets the deadline for it.
  void SetPhase(Phase phase);
  // Runs `step`. If it throws, sends an error reply and closes the connection.
  void RunGuarded(absl::FunctionRef<void()> step) noexcept;
  // Returns the error reply for the current exception. Call it in a catch
  // block.
  HttpReply RefuseForException();
  void Read();
  void OnRead(const ErrorCode& error, size_t bytes);
  // Parses the buffered input, and then either reads more or replies.
  void Parse();
  void Answer();
  static void AnswerOnWorker(std::shared_ptr<Connection> self);
  void ErrorReply(int status, absl::string_view message) {
    Reply(loop_.handler.ErrorReply(status, message), false);
  }
  void Reply(const HttpReply& reply, bool may_keep_alive);
  void NextRequest();
  // Sends `out_`, and calls `then` if that succeeds.
  void Write(void (Connection::*then)());
  // Shuts down the sending side, and discards input until the client closes or
  // kLingerTimeout passes.
  void Linger();
  // Sets this connection's share of the budget for bodies. Returns false if the
  // total is now over the budget.
  bool ReserveBodyBytes(uint64_t body_bytes);

  Socket socket_;
  EventLoop& loop_;
  Phase phase_ = Phase::kIdle;
  Clock::time_point deadline_;
  std::atomic<bool> timed_out_ = false;
  HttpParser parser_;
  uint64_t reserved_bytes_ = 0;
  std::string out_;
};

void Connection::Start() {
  ErrorCode ignored;
  std::ignore = socket_.set_option(Tcp::no_delay(true), ignored);
  RunGuarded([&] {
    if (loop_.shared.connections <= loop_.options.max_connections)
      return NextRequest();
    ErrorReply(
        503, absl::StrCat("the server is at its limit of ",
                          Counted(loop_.options.max_connections, "connection"),
                          " (--max-connections)"));
  });
}

HttpReply Connection::RefuseForException() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return loop_.handler.ErrorReply(503, "the server is out of memory");
  } catch (const std::exception& error) {
    return loop_.handler.ErrorReply(
        500,
        absl::StrCat("the server has failed on this request: ", error.what()));
  }
}

void Connection::RunGuarded(absl::FunctionRef<void()> step) noexcept {
  try {
    try {
      step();
    } catch (const std::exception&) {
      Reply(RefuseForException(), false);
    }
  } catch (const std::bad_alloc&) {
    // There is not even enough memory for the error reply.
    ErrorCode ignored;
    std::ignore = socket_.close(ignored);
  }
}

void Connection::SetPhase(Phase phase) {
  phase_ = phase;
  if (phase == Phase::kAnswering) {
    deadline_ = Clock::time_point::max();
  } else if (phase == Phase::kLingering) {
    deadline_ = Clock::now() + kLingerTimeout;
  } else {
    const std::chrono::duration<double> idle(loop_.options.idle_seconds);
    deadline_ =
        Clock::now() + std::chrono::duration_cast<Clock::duration>(idle);
  }
}

void Connection::CloseIfExpired(Clock::time_point now) {
  ErrorCode ignored;
  if (const auto& since = loop_.stopping_since) {
    const bool is_idle = phase_ == Phase::kIdle && now > *since + kTick &&
                         socket_.available(ignored) == 0;
    deadline_ = std::min(deadline_, is_idle ? now : *since + kShutdownTimeout);
  }
  if (now < deadline_) return;
  timed_out_ = true;
  // In the middle of a request, only cancel the read, so that OnRead can send a
  // 408 reply.
  phase_ == Phase::kReading ? socket_.cancel(ignored) : socket_.close(ignored);
}

void Connection::NextRequest() {
  SetPhase(Phase::kIdle);
  Parse();
}

void Connection::Read() {
  const std::span<char> room = parser_.Room();
  socket_.async_read_some(
      asio::buffer(room.data(), room.size()),
      [self = shared_from_this()](const ErrorCode& error, size_t bytes) {
        self->RunGuarded([&] { self->OnRead(error, bytes); });
      });
}

void Connection::OnRead(const ErrorCode& error, size_t bytes) {
  if (phase_ == Phase::kLingering) return error ? void() : Read();
  if (timed_out_ && phase_ == Phase::kReading) {
    timed_out_ = false;
    return ErrorReply(408, absl::StrCat("the request took more than ",
                                        loop_.options.idle_seconds,
                                        " s to arrive (--idle-seconds)"));
  }
  if (error) return;
  parser_.Commit(bytes);
  Parse();
}

bool Connection::ReserveBodyBytes(uint64_t body_bytes) {
  if (body_bytes <= kMaxReadBytes) body_bytes = 0;
  if (body_bytes == reserved_bytes_) return true;
  const uint64_t total = loop_.shared.body_bytes +=
      body_bytes - std::exchange(reserved_bytes_, body_bytes);
  return total <= std::max(kSharedBodyBytes, loop_.options.max_body_bytes);
}

void Connection::Parse() {
  HttpParser::Event event = parser_.Advance();
  if (phase_ == Phase::kIdle && !parser_.is_between_requests())
    SetPhase(Phase::kReading);
  if (event == HttpParser::Event::kHead) {
    if (const std::optional<HttpReply> refusal =
            loop_.handler.CheckHeaders(parser_.request()))
      return Reply(*refusal, parser_.is_complete());
    if (parser_.expects_continue()) {
      out_ = "HTTP/1.1 100 Continue\r\n\r\n";
      return Write(&Connection::Read);
    }
    event = parser_.Advance();
  }
  if (event == HttpParser::Event::kFault)
    return ErrorReply(parser_.fault().status, parser_.fault().cause);
  if (!ReserveBodyBytes(parser_.body_bytes()))
    return ErrorReply(
        503, "too many large requests are arriving at once. Try again shortly");
  event == HttpParser::Event::kRequest ? Answer() : Read();
}

void Connection::Answer() {
  if (const std::optional<HttpReply> reply =
          loop_.handler.AnswerIfQuick(parser_.request()))
    return Reply(*reply, true);
  SetPhase(Phase::kAnswering);
  asio::post(*loop_.shared.slow_work, [self = shared_from_this()]() mutable {
    AnswerOnWorker(std::move(self));
  });
}

void Connection::AnswerOnWorker(std::shared_ptr<Connection> self) {
  HttpReply reply;
  try {
    // If shutdown has already closed the socket, nobody is waiting for the
    // reply.
    if (!self->timed_out_)
      reply = self->loop_.handler.Answer(self->parser_.request());
  } catch (const std::exception&) {
    reply = self->RefuseForException();
  }
  // The connection must be destroyed on its event loop's thread, so give up
  // this thread's reference.
  asio::io_context& io = self->loop_.io;
  asio::post(io, [self = std::move(self), reply = std::move(reply)] {
    self->RunGuarded([&] { self->Reply(reply, true); });
  });
}

void Connection::Reply(const HttpReply& reply, bool may_keep_alive) {
  namespace beast_http = boost::beast::http;
  const bool keep_alive =
      may_keep_alive && parser_.keeps_alive() && !loop_.stopping_since;
  const auto reason =
      beast_http::obsolete_reason(beast_http::int_to_status(reply.status));
  out_.clear();
  absl::StrAppend(
      &out_, "HTTP/1.1 ", reply.status, " ",
      absl::string_view(reason.data(), reason.size()),
      "\r\nContent-Type: ", reply.content_type,
      "\r\nContent-Length: ", reply.body.size(),
      "\r\nConnection: ", keep_alive ? "keep-alive" : "close", "\r\n",
      reply.headers, "\r\n",
      parser_.request().method == "HEAD" ? absl::string_view() : reply.body);
  parser_.NextRequest();
  ReserveBodyBytes(0);
  SetPhase(Phase::kWriting);
  Write(keep_alive ? &Connection::NextRequest : &Connection::Linger);
}

void Connection::Write(void (Connection::*then)()) {
  asio::async_write(
      socket_, asio::buffer(out_),
      [self = shared_from_this(), then](const ErrorCode& error, size_t) {
        if (self->out_.size() > kMaxReadBytes) std::string().swap(self->out_);
        if (!error) self->RunGuarded([&] { (*self.*then)(); });
      });
}

void Connection::Linger() {
  ErrorCode ignored;
  std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  SetPhase(Phase::kLingering);
  Read();
}

void EventLoop::Tick() {
  timer.expires_after(kTick);
  timer.async_wait([this](const ErrorCode&) {
    if (stopping_since && connections.empty()) return;
    Tick();
    const Clock::time_point now = Clock::now();
    for (Connection* connection : connections) connection->CloseIfExpired(now);
    handler.OnTick();
  });
}

class AsioServer final : public HttpServer {
 public:
  AsioServer(HttpOptions options, const std::vector<HttpHandler*>& handlers)
      : options_(std::move(options)),
        loops_(MakeLoops(handlers)),
        acceptor_(loops_[0].io),
        retry_timer_(loops_[0].io) {
    shared_.slow_work = &slow_work_;
  }
  ~AsioServer() override;

  absl::Status Listen();
  absl::Status StartThreads();

  std::string address() const override {
    const std::string host = endpoint_.address().to_string();
    return absl::StrCat("http://",
                        endpoint_.address().is_v6() ? "[" + host + "]" : host,
                        ":", endpoint_.port());
  }
  void RethrowFailure() const override { failure_.Rethrow(); }

 private:
  std::deque<EventLoop> MakeLoops(const std::vector<HttpHandler*>& handlers) {
    std::deque<EventLoop> loops;
    for (HttpHandler* handler : handlers)
      loops.emplace_back(options_, shared_, *handler);
    return loops;
  }
  // Runs `io` on a new thread, and returns false if the thread cannot start. An
  // exception that escapes from `io` stops all the threads.
  bool StartThread(asio::io_context& io, Workers& threads);

  // These two run on the first event loop. AcceptAll accepts connections until
  // that fails or would block, and returns the error.
  void AwaitConnections();
  ErrorCode AcceptAll();

  const HttpOptions options_;
  SharedState shared_;
  std::deque<EventLoop> loops_;
  // This queue may own connections, so it must be destroyed before `loops_`.
  asio::io_context slow_work_;
  asio::executor_work_guard<asio::io_context::executor_type> slow_work_guard_{
      slow_work_.get_executor()};
  Tcp::acceptor acceptor_;
  asio::steady_timer retry_timer_;
  Tcp::endpoint endpoint_;
  size_t accepted_ = 0;
  FirstFailure failure_;
  Workers loop_threads_;
  Workers worker_threads_;
};

absl::Status AsioServer::Listen() {
  try {
    endpoint_ =
        *Tcp::resolver(loops_[0].io)
             .resolve(options_.host, absl::StrCat(options_.port),
                      Tcp::resolver::passive | Tcp::resolver::numeric_service)
             .begin();
    if (!options_.may_leave_loopback && !endpoint_.address().is_loopback())
      return absl::PermissionDeniedError("the address is not on loopback");
    acceptor_ = Tcp::acceptor(loops_[0].io, endpoint_);
    acceptor_.non_blocking(true);
    endpoint_ = acceptor_.local_endpoint();
    return absl::OkStatus();
  } catch (const boost::system::system_error& error) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", Quoted(options_.host), ", port ",
                     options_.port, ": ", error.code().message(),
                     ". Choose another address with --port or --host"));
  }
}

ErrorCode AsioServer::AcceptAll() {
  while (true) {
    EventLoop& loop = loops_[accepted_ % loop_threads_.size()];
    try {
      Socket socket(loop.io.get_executor());
      ErrorCode error;
      if (acceptor_.accept(socket, error)) return error;
      ++accepted_;
      asio::post(loop.io, [&loop, accepted = std::move(socket)]() mutable {
        try {
          std::make_shared<Connection>(std::move(accepted), loop)->Start();
        } catch (const std::bad_alloc&) {
          return;  // Drop this socket, and keep serving the others.
        }
      });
    } catch (const std::bad_alloc&) {
      return asio::error::no_memory;
    }
  }
}

void AsioServer::AwaitConnections() {
  const auto again = [this](const ErrorCode& error) {
    if (!error && acceptor_.is_open()) AwaitConnections();
  };
  if (AcceptAll() == asio::error::would_block)
    return acceptor_.async_wait(Tcp::acceptor::wait_read, again);
  // Retry later after any other error, such as running out of descriptors.
  retry_timer_.expires_after(kTick);
  retry_timer_.async_wait(again);
}

bool AsioServer::StartThread(asio::io_context& io, Workers& threads) {
  return threads.Start([this, &io] {
    if (failure_.Try([&] { io.run(); })) return;
    slow_work_.stop();
    for (EventLoop& loop : loops_) loop.io.stop();
  });
}

absl::Status AsioServer::StartThreads() {
  for (EventLoop& loop : loops_) {
    loop.Tick();
    if (!StartThread(slow_work_, worker_threads_) ||
        !StartThread(loop.io, loop_threads_))
      break;
  }
  if (loop_threads_.size() == 0)
    return absl::UnavailableError(
        "the system could not start a thread for the server");
  asio::post(loops_[0].io, [this] { AwaitConnections(); });
  return absl::OkStatus();
}

AsioServer::~AsioServer() {
  asio::post(loops_[0].io, [this] {
    std::ignore = AcceptAll();
    ErrorCode ignored;
    std::ignore = acceptor_.close(ignored);
    for (EventLoop& loop : loops_)
      asio::post(loop.io, [&loop] { loop.stopping_since = Clock::now(); });
  });
  loop_threads_.Join();
  slow_work_guard_.reset();
  worker_threads_.Join();
}

// NOLINTEND(misc-no-recursion)

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const HttpOptions& options, const std::vector<HttpHandler*>& handlers) {
  auto server = std::make_unique<AsioServer>(options, handlers);
  FTRL_RETURN_IF_ERROR(server->Listen());
  FTRL_RETURN_IF_ERROR(server->StartThreads());
  return server;
}

}  // namespace ftrl
