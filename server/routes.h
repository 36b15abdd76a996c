// From a request to its reply. docs/serving.md lists the routes.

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
  std::string token;  // Empty if none is needed.
  uint64_t max_rows;
};

// One for each thread.
class Routes final : public HttpHandler {
 public:
  // The models are loaded. The references must outlive it.
  Routes(RouteOptions options, const ServedModels& models,
         ServerMetrics& metrics);
  ~Routes() override;

  std::optional<HttpReply> Screen(const HttpRequest& head) override;
  std::optional<HttpReply> AnswerIfQuick(const HttpRequest& request) override;
  HttpReply Answer(const HttpRequest& request) override;
  HttpReply Refuse(int status, absl::string_view message) override;
  void Tidy() override;

 private:
  struct Route;
  struct Workspace;

  Route Find(absl::string_view target) const;
  bool IsAuthorized(absl::string_view authorization) const;
  // These are for the model's newest edition. The second is this thread's own.
  absl::StatusOr<std::unique_ptr<Workspace>> NewWorkspace(size_t model,
                                                          Effort effort) const;
  absl::StatusOr<std::unique_ptr<Workspace>> TakeWorkspace(size_t model);
  absl::StatusOr<HttpReply> Score(const Route& route,
                                  const HttpRequest& request,
                                  Workspace& workspace,
                                  std::span<const float>& predictions) const;
  // Scores and counts. It gives nothing if a quick workspace was not enough.
  std::optional<HttpReply> ScoreAndCount(const Route& route,
                                         const HttpRequest& request,
                                         Workspace& workspace);
  HttpReply AnswerGet(const Route& route);

  const RouteOptions options_;
  const ServedModels& models_;
  ServerMetrics& metrics_;
  std::vector<std::unique_ptr<Workspace>>
      workspaces_;  // By model; null until needed.
};

}  // namespace ftrl

#endif  // FTRL_SERVER_ROUTES_H_
