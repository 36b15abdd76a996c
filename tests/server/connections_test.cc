// Tests the server on loopback: slow clients, limits, reloads and shutdown.

#include <arpa/inet.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <filesystem>
#include <future>
#include <latch>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/program.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/machine.h"
#include "server/http_server.h"
#include "server/serve.h"
#include "server/served_model.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr absl::string_view kRows = R"({"rows":[{"site":"a"},{"site":"b"}]})";

std::string PostOf(absl::string_view body, absl::string_view headers = "") {
  return absl::StrCat("POST /predict HTTP/1.1\r\nContent-Length: ", body.size(),
                      "\r\n", headers, "\r\n", body);
}

class Client {
 public:
  explicit Client(uint16_t port) {
    const sockaddr_in address = {
        AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const timeval patience = {20, 0};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address),
                      sizeof(address)),
              0);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { close(socket_); }

  void Send(absl::string_view bytes) const {
    EXPECT_EQ(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL),
              bytes.size());
  }

  // Returns one reply, or an empty string if the server closed the connection.
  std::string Receive() const {
    std::string reply;
    char byte = 0;
    while (!absl::EndsWith(reply, "\r\n\r\n") &&
           recv(socket_, &byte, 1, 0) == 1)
      reply += byte;
    const size_t length = reply.find("Content-Length: ");
    std::string body(
        length == std::string::npos ? 0 : std::stoi(reply.substr(length + 16)),
        ' ');
    if (!body.empty()) recv(socket_, body.data(), body.size(), MSG_WAITALL);
    return reply + body;
  }

  std::string Ask(absl::string_view request) const {
    Send(request);
    return Receive();
  }

 private:
  const int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

class ConnectionsTest : public CommandTest {
 protected:
  ConnectionsTest() {
    Fingerprint("t.csv", "y,site\n1,a\n0,b\n", "--l1 0 -o m");
    Ok("train t.csv --l1 0 --alpha 2 -o other");
  }
  ~ConnectionsTest() override { Stop(); }

  void Start(const std::string& flags) {
    hooks_.reload = &reload_;
    hooks_.announce = [this](const std::string& address) {
      announced_.set_value(std::stoi(address.substr(address.rfind(':') + 1)));
      return absl::OkStatus();
    };
    const Invocation call =
        ParseCommandLine(absl::StrSplit("serve m --port 0 " + flags, ' '))
            .value();
    served_ = std::async(std::launch::async, [this, call] {
      return Serve(*call.As<ServeRequest>(), hooks_, {log_, stopping_});
    });
    port_ = announced_.get_future().get();
  }

  void Stop() {
    stopping_ = true;
    if (served_.valid()) {
      EXPECT_TRUE(served_.get().ok());
    }
  }

  void AwaitMetric(const std::string& line) const {
    const Client client(port_);
    for (const Stopwatch watch; watch.Seconds() < 20;
         std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      if (absl::StrContains(client.Ask("GET /metrics HTTP/1.1\r\n\r\n"), line))
        return;
    }
    ADD_FAILURE() << line;
  }

  static void Replace(const std::string& bytes) {
    WriteFile("next", bytes);
    std::filesystem::rename("next", "m");
  }

  uint16_t port_ = 0;
  Outcome log_;
  ServeHooks hooks_;
  StopFlag stopping_ = false;
  std::atomic<bool> reload_ = false;
  std::promise<int> announced_;
  std::future<absl::Status> served_;
};

TEST_F(ConnectionsTest, RequestsMayComeInPiecesTogetherOrInChunks) {
  Start("--threads 1");
  const Client stalled(port_);
  stalled.Send("POST /predict HTTP/1.1\r\nContent-Length: 99\r\n\r\n{");
  Client(port_).Send(PostOf(kRows));
  const Client client(port_);
  const std::string expected = client.Ask(PostOf(kRows));
  EXPECT_THAT(expected, StartsWith("HTTP/1.1 200 OK"));
  for (const char byte : PostOf(kRows)) client.Send({&byte, 1});
  EXPECT_EQ(client.Receive(), expected);
  EXPECT_EQ(client.Ask(PostOf(kRows) + PostOf("{") + PostOf(kRows)), expected);
  EXPECT_THAT(client.Receive(), StartsWith("HTTP/1.1 400"));
  EXPECT_EQ(client.Receive(), expected);
  EXPECT_THAT(client.Ask("POST /predict HTTP/1.1\r\nTransfer-Encoding: "
                         "chunked\r\nExpect: 100-continue\r\n\r\n"),
              StartsWith("HTTP/1.1 100"));
  EXPECT_EQ(client.Ask(absl::StrCat("1\r\n{\r\n", absl::Hex(kRows.size() - 1),
                                    "\r\n", kRows.substr(1), "\r\n0\r\n\r\n")),
            expected);
  EXPECT_EQ(client.Ask(PostOf(absl::StrCat(std::string(300000, ' '), kRows))),
            expected);
}

TEST_F(ConnectionsTest, EachLimitHasItsStatus) {
  Start("--threads 2 --max-body-bytes 100 --idle-seconds 1");
  const std::string chunked =
      "POST /predict HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  const Client idle(port_);
  for (const auto& [request, status] : std::vector<std::pair<std::string, int>>{
           {"POST /predict HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n",
            413},
           {PostOf(std::string(101, ' ')), 413},
           {chunked + "65\r\n", 413},
           {chunked + "1;" + std::string(50000, 'x'), 431},
           {PostOf(kRows, "X: " + std::string(50000, 'x') + "\r\n"), 431},
           {PostOf(kRows, "Content-Encoding: gzip\r\n"), 415},
           {"\x16\3\1 hello\r\n\r\n", 400},
           {"POST /predict HTTP/1.1\r\nContent-Le", 408}}) {
    const Client client(port_);
    EXPECT_THAT(client.Ask(request),
                testing::AllOf(StartsWith(absl::StrCat("HTTP/1.1 ", status)),
                               HasSubstr(R"({"error":")")))
        << request.substr(0, 99);
    EXPECT_EQ(client.Receive(), "");
  }
  EXPECT_EQ(idle.Receive(), "");
}

TEST_F(ConnectionsTest, AConnectionPastTheLimitIsTold) {
  Start("--threads 2 --max-connections 3");
  std::deque<Client> clients;
  for (const int status : {200, 200, 200, 503})
    EXPECT_THAT(clients.emplace_back(port_).Ask(PostOf(kRows)),
                StartsWith(absl::StrCat("HTTP/1.1 ", status)));
}

TEST_F(ConnectionsTest, ReloadsFailNoRequestAndMixNoModels) {
  Start("--threads 2");
  const std::array<std::string, 2> models = {ReadFile("m"), ReadFile("other")};
  std::array<std::set<std::string>, 3> replies;
  std::vector<std::jthread> clients;
  clients.reserve(replies.size());
  for (std::set<std::string>& own : replies) {
    clients.emplace_back([&](const std::stop_token& stop) {
      for (const Client client(port_); !stop.stop_requested();)
        own.insert(client.Ask(PostOf(kRows)));
    });
  }
  std::set<std::string> expected;
  for (int reloads = 1; reloads <= 4; ++reloads) {
    Replace(models[reloads % 2]);
    AwaitMetric(absl::StrCat("ftrl_reloads_total{model=\"m\"} ", reloads));
    expected.insert(Client(port_).Ask(PostOf(kRows)));
  }
  Replace(models[1].substr(0, models[1].size() - 1));
  AwaitMetric("ftrl_failed_reloads_total{model=\"m\"} 1");
  reload_ = true;
  AwaitMetric("ftrl_failed_reloads_total{model=\"m\"} 2");
  clients.clear();
  EXPECT_EQ(expected.size(), 2);
  for (const std::set<std::string>& own : replies)
    EXPECT_THAT(own, testing::IsSubsetOf(expected));
  Stop();
  EXPECT_THAT(log_.warnings, HasSubstr("is still served"));
}

TEST_F(ConnectionsTest, AReloadThatChangesTheColumnsDrawsAWarning) {
  Fingerprint("u.csv", "y,page\n1,a\n0,b\n", "-o paged");
  Start("--threads 1");
  Replace(ReadFile("paged"));
  AwaitMetric("ftrl_reloads_total{model=\"m\"} 1");
  Stop();
  EXPECT_THAT(log_.warnings, HasSubstr("takes different columns"));
}

TEST_F(ConnectionsTest, AReloadThatFailsForAPassingReasonIsTriedAgain) {
  ServedModel model("m", "m");
  ASSERT_TRUE(model.Load(1).ok());
  Replace(ReadFile("other"));
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit none = {0, limit.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  model.ReloadIfChanged(false, log_);
  setrlimit(RLIMIT_NOFILE, &limit);
  EXPECT_EQ(model.failed_reloads(), 1);
  for (const Stopwatch watch;
       watch.Seconds() < 60 && model.version()->reloads == 0;
       std::this_thread::sleep_for(std::chrono::milliseconds(20)))
    model.ReloadIfChanged(false, log_);
  EXPECT_EQ(model.version()->reloads, 1);
}

// A handler that throws if the body is `throw`, and blocks until it is released
// if the body is `wait`.
struct FakeHandler : HttpHandler {
  std::optional<HttpReply> CheckHeaders(const HttpRequest& /*head*/) override {
    return std::nullopt;
  }
  std::optional<HttpReply> AnswerIfQuick(const HttpRequest& request) override {
    if (request.body == "throw") throw std::length_error("quick");
    return request.body.empty() ? std::optional(HttpReply()) : std::nullopt;
  }
  HttpReply Answer(const HttpRequest& request) override {
    if (request.body != "wait") throw std::length_error("slow");
    is_waiting.count_down();
    released.wait();
    return {};
  }
  HttpReply ErrorReply(int status, absl::string_view why) override {
    return {status, std::string(why)};
  }
  void OnTick() override {
    if (breaks) throw std::logic_error("broken");
  }

  std::latch is_waiting{1};
  std::latch released{1};
  std::atomic<bool> breaks = false;
};

TEST(HttpServerTest, NeitherASlowRequestNorAnExceptionHoldsUpOtherConnections) {
  FakeHandler handler;
  const auto server =
      HttpServer::Start({"127.0.0.1", 0, 100, 100, 60, false}, {&handler})
          .value();
  const auto port = static_cast<uint16_t>(
      std::stoi(server->address().substr(server->address().rfind(':') + 1)));
  EXPECT_THAT(Client(port).Ask(PostOf("throw")),
              testing::AllOf(StartsWith("HTTP/1.1 500"), HasSubstr("quick")));
  EXPECT_THAT(Client(port).Ask(PostOf("later")),
              testing::AllOf(StartsWith("HTTP/1.1 500"), HasSubstr("slow")));

  const Client slow(port);
  slow.Send(PostOf("wait") + PostOf(""));
  handler.is_waiting.wait();
  EXPECT_THAT(Client(port).Ask(PostOf("")), StartsWith("HTTP/1.1 200"));
  handler.released.count_down();
  EXPECT_THAT(slow.Receive(), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(slow.Receive(), StartsWith("HTTP/1.1 200"));

  // An exception that belongs to no connection reaches the server's owner.
  handler.breaks = true;
  const auto await_failure = [&] {
    for (const Stopwatch watch; watch.Seconds() < 20;
         std::this_thread::sleep_for(std::chrono::milliseconds(5)))
      server->RethrowFailure();
  };
  EXPECT_THROW(await_failure(), std::logic_error);
}

TEST_F(ConnectionsTest, StoppingFinishesTheRequestsInHand) {
  Start("--threads 2");
  const Client idle(port_);
  const Client busy(port_);
  const std::string request = PostOf(kRows);
  EXPECT_THAT(idle.Ask(request), StartsWith("HTTP/1.1 200"));
  busy.Send(request.substr(0, request.size() - 5));
  stopping_ = true;
  EXPECT_EQ(idle.Receive(), "");
  EXPECT_THAT(busy.Ask(request.substr(request.size() - 5)),
              testing::AllOf(StartsWith("HTTP/1.1 200"),
                             HasSubstr("Connection: close")));
}

TEST_F(ConnectionsTest, WhatCannotBeServedIsRefusedAtTheStart) {
  const auto error_of = [this](const std::string& arguments) {
    const Invocation call =
        ParseCommandLine(absl::StrSplit("serve " + arguments, ' ')).value();
    return Serve(*call.As<ServeRequest>(), {}, {log_, stop_}).ToString();
  };
  WriteFile("blank", "\n");
  EXPECT_THAT(error_of("m --token-file blank"), HasSubstr("is empty"));
  WriteFile("header", "Bearer abc");
  EXPECT_THAT(error_of("m --token-file header"), HasSubstr("one word"));
  EXPECT_THAT(error_of("absent"), HasSubstr("no such regular file"));
  EXPECT_THAT(error_of("t.csv"), HasSubstr("not an ftrl model"));
  EXPECT_THAT(
      error_of("m m=other"),
      testing::ContainsRegex("^INVALID_ARGUMENT.*two models are called 'm'"));
  // The address is rejected before any socket is bound.
  EXPECT_THAT(error_of("m --host 0.0.0.0"),
              testing::ContainsRegex("^INVALID_ARGUMENT.*--no-token"));
  EXPECT_THAT(error_of("m --no-token --token-file blank"),
              testing::ContainsRegex("^INVALID_ARGUMENT.*cannot be used with"));
  Start("--threads 1");
  EXPECT_THAT(error_of(absl::StrCat("m --port ", port_)),
              HasSubstr("cannot listen"));
}

}  // namespace
}  // namespace ftrl
