#include "tests/fuzz/request_fuzzer.h"

#include <simdjson.h>

#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/bytes.h"
#include "server/routes.h"
#include "tests/support/http_transcript.h"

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

void FuzzHttp(absl::string_view bytes, uint8_t choices) {
  // Short inputs must reach the limits, so these two bytes stand for long runs.
  std::string stream;
  for (const char byte : bytes) {
    const size_t run = stream.size() > 300000 ? 1
                       : byte == '\1'         ? 1000
                       : byte == '\2'         ? 32000
                                              : 1;
    stream.append(run, run > 1 ? 'x' : byte);
  }
  // An error may be detected earlier or later, but the requests before it must
  // be the same.
  const auto requests = [](const std::string& transcript) {
    return transcript.substr(0, transcript.rfind('\n') + 1);
  };
  uint64_t draws = choices;
  const size_t largest_read =
      std::max(size_t{1} << choices % 16, stream.size() / 500);
  if (requests(HttpTranscript(stream, [] { return SIZE_MAX; })) !=
      requests(HttpTranscript(
          stream, [&] { return 1 + MixBits(++draws) % largest_read; })))
    std::abort();
}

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
  const HttpReply reply = server->routes.AnswerIfQuick(request).value_or(
      server->routes.Answer(request));
  simdjson::dom::parser parser;
  if (reply.headers.empty() &&
      parser.parse(reply.body).error() != simdjson::SUCCESS)
    std::abort();
  if (server->routes.Answer(request).body != reply.body) std::abort();
}

}  // namespace ftrl
