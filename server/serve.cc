#include "server/serve.h"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <filesystem>
#include <string>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/input_file.h"
#include "server/http_server.h"
#include "server/routes.h"

namespace ftrl {
namespace {

absl::Status CheckLimits(const ServeRequest& request) {
  if (request.port() > UINT16_MAX)
    return UsageError("--port must be from 0 to 65535");
  // The system would take an empty host to mean every address.
  if (request.host().empty()) return UsageError("--host cannot be empty");
  if (request.no_token() && request.has_token_file())
    return UsageError("--no-token cannot be used with --token-file");
  if (request.max_body_bytes() < 1 ||
      request.max_body_bytes() > 16 * kMaxRowBytes)
    return UsageError("--max-body-bytes must be from 1 to ", 16 * kMaxRowBytes);
  if (request.max_rows() < 1 || request.max_connections() < 1)
    return UsageError("--max-rows and --max-connections must be above 0");
  if (!(request.idle_seconds() > 0 && request.idle_seconds() <= 1e6))
    return UsageError("--idle-seconds must be above 0, and at most 1e6");
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  constexpr size_t kMaxTokenBytes = 4096;
  FTRL_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
  Buffer<char> bytes;
  for (Flow flow = Flow::kData;
       flow != Flow::kEnd && bytes.size() <= kMaxTokenBytes;) {
    FTRL_ASSIGN_OR_RETURN(flow, file->Read(kMaxTokenBytes, bytes));
  }
  const absl::string_view token = absl::StripAsciiWhitespace(
      absl::StripPrefix(View(bytes), kByteOrderMark));
  if (token.empty()) return DataError("it is empty");
  if (absl::StrContains(token, '\0'))
    return DataError("it is binary or UTF-16. Save it as UTF-8");
  if (bytes.size() > kMaxTokenBytes ||
      !std::ranges::all_of(token, absl::ascii_isgraph))
    return DataError(
        "it must hold the token alone: one word of ASCII, of at most ",
        Counted(kMaxTokenBytes, "byte"));
  return std::string(token);
}

// Adds the model of an argument, which is PATH or NAME=PATH.
absl::Status AddModel(const std::string& argument, ServedModels& models) {
  // A path may itself contain =, as the folder of a partition does.
  std::error_code error;
  const size_t equals = argument.find('=');
  const bool is_named =
      equals < argument.find('/') && !std::filesystem::exists(argument, error);
  const std::string name =
      is_named ? argument.substr(0, equals)
               : std::filesystem::path(argument).stem().string();
  if (name.empty() || Printable(name) != name)
    return UsageError(Quoted(argument),
                      " does not give a model name that can be used in a URL. "
                      "Name the model with NAME=PATH");
  if (std::ranges::count(models, name, &ServedModel::name) > 0)
    return UsageError("two models are called ", Quoted(name),
                      ". Give them different names with NAME=PATH");
  models.emplace_back(name, is_named ? argument.substr(equals + 1) : argument);
  return absl::OkStatus();
}

// Raises the limit on open files if it can, and returns how many of the
// requested connections fit within it.
size_t ConnectionsThatFit(const ServeRequest& request, int threads,
                          Observer& observer) {
  // Descriptors are also needed for files, for the threads, and for connections
  // that are being refused.
  const rlim_t spare = 64 + 4 * threads;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(
      limit.rlim_cur,
      std::min(limit.rlim_max, 2 * rlim_t{request.max_connections()} + spare));
  setrlimit(RLIMIT_NOFILE, &limit);
  const size_t room = std::max(limit.rlim_cur, spare + 1) - spare;
  if (room >= request.max_connections()) return request.max_connections();
  observer.Warn(absl::StrCat("the limit on open files leaves room for only ",
                             Counted(room, "connection"),
                             ". Raise it with ulimit -n"));
  return room;
}

// Reloads models and logs warnings until the server is stopped. Only this
// thread may use the observer.
void WatchModels(ServedModels& models, ServerMetrics& metrics,
                 const HttpServer& server, std::atomic<bool>* reload,
                 const Environment& environment) {
  constexpr std::chrono::milliseconds kPause(50);
  while (!environment.stop) {
    std::this_thread::sleep_for(kPause);
    server.RethrowFailure();
    for (const std::string& warning : metrics.TakeWarnings())
      environment.observer.Warn(warning);
    const bool forced = reload != nullptr && reload->exchange(false);
    for (ServedModel& model : models)
      model.ReloadIfChanged(forced, environment.observer);
  }
}

}  // namespace

absl::Status Serve(const ServeRequest& request, const ServeHooks& hooks,
                   const Environment& environment) {
  Observer& observer = environment.observer;
  FTRL_RETURN_IF_ERROR(CheckLimits(request));
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  const absl::StatusOr<std::string> token =
      request.has_token_file() ? ReadToken(request.token_file()) : "";
  FTRL_RETURN_IF_ERROR(WithContext(
      "--token-file " + Printable(request.token_file()), token.status()));
  ServedModels models;
  for (const std::string& argument : request.models())
    FTRL_RETURN_IF_ERROR(AddModel(argument, models));
  if (models.empty()) return UsageError("name a model to serve");
  for (ServedModel& model : models) FTRL_RETURN_IF_ERROR(model.Load(threads));

  ServerMetrics metrics(models);
  std::deque<Routes> routes;
  std::vector<HttpHandler*> handlers(threads);
  for (HttpHandler*& handler : handlers)
    handler = &routes.emplace_back(RouteOptions{*token, request.max_rows()},
                                   models, metrics);
  auto started = HttpServer::Start(
      {request.host(), static_cast<uint16_t>(request.port()),
       request.max_body_bytes(), ConnectionsThatFit(request, threads, observer),
       request.idle_seconds(), request.no_token() || !token->empty()},
      handlers);
  if (absl::IsPermissionDenied(started.status()))
    return UsageError("--host ", Quoted(request.host()),
                      " is not a loopback address, so anyone who can reach it "
                      "could use the models. Give --token-file to require a "
                      "token, or --no-token to allow that");
  FTRL_ASSIGN_OR_RETURN(const auto server, std::move(started));
  for (const ServedModel& model : models)
    observer.Note(absl::StrCat("serving ", model.name(), ", fingerprint ",
                               model.version()->fingerprint, ", on ",
                               server->address()));
  if (hooks.announce) FTRL_RETURN_IF_ERROR(hooks.announce(server->address()));

  WatchModels(models, metrics, *server, hooks.reload, environment);
  observer.Note("finishing the requests in progress");
  return absl::OkStatus();
}

}  // namespace ftrl
