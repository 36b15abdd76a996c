#include "server/routes.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/base/version.h"
#include "server/inference_protocol.h"

namespace ftrl {

struct Routes::Route {
  enum class Kind : uint8_t {
    kNotFound,
    kPredict,
    kInfer,
    kHealth,
    kModelReady,
    kServerMetadata,
    kModelMetadata,
    kMetrics
  };

  bool scores() const { return kind == Kind::kPredict || kind == Kind::kInfer; }

  Kind kind = Kind::kNotFound;
  size_t model = 0;
  std::string not_found_message =
      "there is no such route. Try /predict, /metrics, /v2/health/ready or "
      "/v2/models/NAME, whose only version is 1";
};

// The state that one thread needs to score with one model version.
struct Routes::Workspace {
  std::shared_ptr<const ModelVersion> version;
  Effort effort;
  std::unique_ptr<RequestScorer> scorer;
  RequestLines lines;
  JsonReader json = {};
  uint64_t bytes_read = 0;
};

Routes::Routes(RouteOptions options, const ServedModels& models,
               ServerMetrics& metrics)
    : options_(std::move(options)),
      models_(models),
      metrics_(metrics),
      workspaces_(models.size()) {}

Routes::~Routes() = default;

Routes::Route Routes::Find(absl::string_view target) const {
  using Kind = Route::Kind;
  absl::string_view path =
      absl::StripSuffix(target.substr(0, target.find('?')), "/");
  if (path == "/predict" && models_.size() == 1) return {Kind::kPredict, 0, ""};
  if (path == "/v2/health/live" || path == "/v2/health/ready")
    return {Kind::kHealth};
  if (path == "/v2") return {Kind::kServerMetadata};
  if (path == "/metrics") return {Kind::kMetrics};

  Kind kind = Kind::kPredict;
  if (absl::ConsumePrefix(&path, "/v2/models/")) {
    const absl::string_view name = path.substr(0, path.find('/'));
    const absl::string_view rest =
        absl::StripPrefix(path.substr(name.size()), "/versions/1");
    if (!rest.empty() && rest != "/infer" && rest != "/ready") return {};
    kind = rest.empty()       ? Kind::kModelMetadata
           : rest == "/infer" ? Kind::kInfer
                              : Kind::kModelReady;
    path = name;
  } else if (path != "/predict" && !absl::ConsumePrefix(&path, "/predict/")) {
    return {};
  }
  const std::string name = PercentDecoded(path);
  for (size_t k = 0; k < models_.size(); ++k) {
    if (models_[k].name() == name) return {kind, k, ""};
  }
  return {Kind::kNotFound, 0,
          absl::StrCat(path == "/predict" ? "name a model, as in /predict/NAME"
                                          : "there is no model " + Quoted(name),
                       ". This server has ",
                       ShortList(models_.size(),
                                 [&](size_t k) { return models_[k].name(); }))};
}

bool Routes::IsAuthorized(absl::string_view authorization) const {
  constexpr absl::string_view kScheme = "Bearer ";
  const std::string& token = options_.token;
  if (token.empty()) return true;
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return false;
  // To avoid leaking the token, the time depends only on the length of the
  // guess.
  const absl::string_view guess = Trim(authorization.substr(kScheme.size()));
  volatile size_t difference = guess.size() ^ token.size();
  for (size_t i = 0; i < guess.size(); ++i)
    difference =
        difference | static_cast<uint8_t>(guess[i] ^ token[i % token.size()]);
  return difference == 0;
}

HttpReply Routes::ErrorReply(int status, absl::string_view message) {
  metrics_.CountError(status);
  return {status,
          absl::StrCat(R"({"error":)", JsonString(Printable(message)), "}\n")};
}

std::optional<HttpReply> Routes::CheckHeaders(const HttpRequest& head) {
  const Route route = Find(head.target);
  const auto refuse = [&](int status, absl::string_view message,
                          absl::string_view header) {
    HttpReply reply = ErrorReply(status, message);
    reply.headers = absl::StrCat(header, "\r\n");
    return reply;
  };
  if (route.kind != Route::Kind::kHealth &&
      route.kind != Route::Kind::kModelReady &&
      !IsAuthorized(head.authorization))
    return refuse(401,
                  "this route needs the header Authorization: Bearer TOKEN, "
                  "with the server's token",
                  "WWW-Authenticate: Bearer");
  if (route.kind == Route::Kind::kNotFound)
    return ErrorReply(404, route.not_found_message);
  if (route.scores() && head.method != "POST")
    return refuse(405, "this route takes POST", "Allow: POST");
  if (!route.scores() && head.method != "GET" && head.method != "HEAD")
    return refuse(405, "this route takes GET", "Allow: GET, HEAD");
  if (!head.content_encoding.empty() &&
      !absl::EqualsIgnoreCase(head.content_encoding, "identity"))
    return refuse(415, "the body must not be compressed",
                  "Accept-Encoding: identity");
  return std::nullopt;
}

void Routes::OnTick() {
  for (size_t k = 0; k < models_.size(); ++k) {
    if (workspaces_[k] && workspaces_[k]->version != models_[k].version())
      workspaces_[k].reset();
  }
}

absl::StatusOr<HttpReply> Routes::Score(
    const Route& route, const HttpRequest& request, Workspace& workspace,
    std::span<const float>& predictions) const {
  workspace.bytes_read += request.body.size();
  const std::string& fingerprint = workspace.version->fingerprint;
  if (route.kind == Route::Kind::kPredict) {
    FTRL_RETURN_IF_ERROR(
        ReadPredictBody(request.body, workspace.json, workspace.lines));
    // The parser's index of a large body is several times its size.
    if (workspace.effort == Effort::kFull) workspace.json = {};
    FTRL_ASSIGN_OR_RETURN(predictions,
                          workspace.scorer->Score(workspace.lines));
    return HttpReply{200,
                     absl::StrCat(R"({"predictions":)", JsonList(predictions),
                                  R"(,"fingerprint":")", fingerprint, "\"}\n")};
  }
  FTRL_ASSIGN_OR_RETURN(const InferenceRequest inference,
                        ReadInferenceRequest(request, workspace.json));
  if (workspace.effort == Effort::kFull) workspace.json = {};
  FTRL_RETURN_IF_ERROR(workspace.lines.CheckRows(inference.rows));
  if (workspace.lines.is_table()) {
    FTRL_ASSIGN_OR_RETURN(
        predictions, workspace.scorer->Score(inference.inputs, inference.rows));
  } else {
    FTRL_RETURN_IF_ERROR(ReadTextInputs(inference, workspace.lines));
    FTRL_ASSIGN_OR_RETURN(predictions,
                          workspace.scorer->Score(workspace.lines));
  }
  return InferenceReply(inference, models_[route.model].name(), fingerprint,
                        predictions);
}

std::optional<HttpReply> Routes::ScoreAndCount(
    const Route& route, const HttpRequest& request, Effort effort,
    std::unique_ptr<Workspace>& workspace) {
  if (!workspace) {
    const auto version = models_[route.model].version();
    auto scorer = RequestScorer::Create(
        version->scorer, version->request_schema, version->columns, effort);
    if (!scorer.ok()) return ErrorReply(503, scorer.status().message());
    workspace = std::make_unique<Workspace>(
        Workspace{version, effort, *std::move(scorer),
                  RequestLines(version->scorer.schema(), options_.max_rows)});
  }
  const Stopwatch watch;
  std::span<const float> predictions;
  absl::StatusOr<HttpReply> reply =
      Score(route, request, *workspace, predictions);
  const bool is_too_large = absl::IsResourceExhausted(reply.status());
  if (is_too_large && effort == Effort::kQuick) return std::nullopt;
  if (!reply.ok()) {
    metrics_.CountFailedRequest(route.model, watch.Seconds());
    return ErrorReply(is_too_large ? 413 : 400, reply.status().message());
  }
  metrics_.CountRequest(route.model, *workspace->version,
                        {.predictions = predictions,
                         .cells = workspace->scorer->CountCells(),
                         .ignored_cells = workspace->scorer->IgnoredCells(),
                         .seconds = watch.Seconds()});
  return *std::move(reply);
}

std::optional<HttpReply> Routes::AnswerIfQuick(const HttpRequest& request) {
  constexpr size_t kMaxQuickBytes = size_t{256} << 10;
  // Requests can keep bringing new keys, and a workspace's tables of keys never
  // shrink, so replace it after this many bytes.
  constexpr uint64_t kMaxBytesRead = 2 << 20;
  const Route route = Find(request.target);
  if (!route.scores()) return AnswerGet(route);
  if (request.body.size() > kMaxQuickBytes) return std::nullopt;
  // If scoring throws, the workspace is discarded instead of being put back.
  std::unique_ptr<Workspace> workspace = std::move(workspaces_[route.model]);
  if (workspace && (workspace->version != models_[route.model].version() ||
                    workspace->bytes_read >= kMaxBytesRead))
    workspace.reset();
  std::optional<HttpReply> reply =
      ScoreAndCount(route, request, Effort::kQuick, workspace);
  workspaces_[route.model] = std::move(workspace);
  return reply;
}

HttpReply Routes::Answer(const HttpRequest& request) {
  const Route route = Find(request.target);
  if (!route.scores()) return AnswerGet(route);
  std::unique_ptr<Workspace> workspace;
  return ScoreAndCount(route, request, Effort::kFull, workspace)
      .value_or(HttpReply());
}

HttpReply Routes::AnswerGet(const Route& route) {
  const ServedModel& model = models_[route.model];
  switch (route.kind) {
    case Route::Kind::kHealth:
      // The specification uses the key "live" for both health routes, but
      // clients expect "ready".
      return {200, R"({"live":true,"ready":true})"};
    case Route::Kind::kModelReady:
      return {200, absl::StrCat(R"({"name":)", JsonString(model.name()),
                                R"(,"ready":true})")};
    case Route::Kind::kServerMetadata:
      return {200, absl::StrCat(R"({"name":"ftrl","version":")", kVersion,
                                R"(","extensions":["binary_tensor_data"]})")};
    case Route::Kind::kModelMetadata:
      return {200,
              ModelMetadata(model.name(), model.version()->scorer.schema())};
    case Route::Kind::kMetrics:
      return {200, metrics_.Text(), "text/plain; version=0.0.4; charset=utf-8"};
    default:
      return ErrorReply(404, route.not_found_message);
  }
}

}  // namespace ftrl
