// Maps each HTTP request to its reply: routing, authentication, scoring and
// metrics. docs/serving.md lists the routes.

#ifndef FTRL_SERVER_ROUTES_H_
#define FTRL_SERVER_ROUTES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/http.h"
#include "server/request_scorer.h"
#include "server/served_model.h"
#include "server/server_metrics.h"

namespace ftrl {

struct RouteOptions {
  std::string token;  // The bearer token, or empty if none is required.
  uint64_t max_rows;
};

// The server's request handler. Each connection thread has its own instance.
class Routes final : public HttpHandler {
 public:
  // The models must already be loaded. `models` and `metrics` must outlive this
  // object.
  Routes(RouteOptions options, const ServedModels& models,
         ServerMetrics& metrics);
  ~Routes() override;

  std::optional<HttpReply> CheckHeaders(const HttpRequest& head) override;
  std::optional<HttpReply> AnswerIfQuick(const HttpRequest& request) override;
  HttpReply Answer(const HttpRequest& request) override;
  HttpReply ErrorReply(int status, absl::string_view message) override;
  void OnTick() override;

 private:
  struct Route;
  struct Workspace;

  Route Find(absl::string_view target) const;
  bool IsAuthorized(absl::string_view authorization) const;
  absl::StatusOr<HttpReply> Score(const Route& route,
                                  const HttpRequest& request,
                                  Workspace& workspace,
                                  std::span<const float>& predictions) const;
  // Scores a request and records its metrics. If `workspace` is null, it is
  // first created for the current version of the model. Returns nullopt if the
  // request is too large for Effort::kQuick.
  std::optional<HttpReply> ScoreAndCount(const Route& route,
                                         const HttpRequest& request,
                                         Effort effort,
                                         std::unique_ptr<Workspace>& workspace);
  // Answers the routes that do not score: health, metadata and metrics.
  HttpReply AnswerGet(const Route& route);

  const RouteOptions options_;
  const ServedModels& models_;
  ServerMetrics& metrics_;
  // Indexed by model. An entry is null until a quick request needs it.
  std::vector<std::unique_ptr<Workspace>> workspaces_;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_ROUTES_H_
