#include "tests/fuzz/request_fuzzer.h"

#include <simdjson.h>

#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/routes.h"

namespace ftrl {
namespace {

struct FuzzedServer {
  static ServedModels& Loaded(ServedModels& models) {
    for (const char* name : {"v3-model.ftrl", "v2-json-model.ftrl",
                             "v2-model.ftrl", "v1-export.ftrl"}) {
      if (!models
               .emplace_back(absl::StrCat(models.size()),
                             absl::StrCat("tests/golden/", name))
               .Load(1)
               .ok())
        std::abort();
    }
    return models;
  }

  ServedModels models;
  ServerMetrics metrics{Loaded(models)};
  Routes routes{{"", 100}, models, metrics};
};

}  // namespace

void FuzzRequest(absl::string_view bytes, uint8_t choices) {
  static auto* const server = new FuzzedServer;
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(bytes, absl::MaxSplits("####", 1));
  const std::string target =
      (choices & 4) != 0 ? absl::StrCat("/v2/models/", choices & 3, "/infer")
                         : absl::StrCat("/predict/", choices & 3);
  const std::string length = absl::StrCat(parts.first.size());
  const std::string body = absl::StrCat(parts.first, parts.second);
  const HttpRequest request = {
      .method = "POST", .target = target, .json_length = length, .body = body};
  // Every reply is JSON, and none depends on the requests before it.
  const HttpReply reply = server->routes.Answer(request);
  simdjson::dom::parser parser;
  if (reply.headers.empty() &&
      parser.parse(reply.body).error() != simdjson::SUCCESS)
    std::abort();
  if (Routes({"", 100}, server->models, server->metrics).Answer(request).body !=
      reply.body)
    std::abort();
}

}  // namespace ftrl
