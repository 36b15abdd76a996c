#include "tests/support/http_transcript.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/http_parser.h"

namespace ftrl {

std::string HttpTranscript(absl::string_view bytes,
                           const std::function<size_t()>& next_size) {
  constexpr uint64_t kMaxBodyBytes = 100000;
  HttpParser parser(kMaxBodyBytes);
  std::string transcript;
  while (true) {
    const HttpParser::Event event = parser.Advance();
    if (event == HttpParser::Event::kFault)
      return absl::StrCat(transcript, parser.fault().status);
    if (event == HttpParser::Event::kRequest) {
      const HttpRequest& request = parser.request();
      absl::StrAppend(&transcript, request.method, " ", request.target, " ",
                      request.authorization, request.json_length, request.body,
                      "\n");
      parser.NextRequest();
    } else if (event == HttpParser::Event::kNeedsBytes) {
      if (bytes.empty()) return transcript;
      const std::span<char> room = parser.Room();
      const size_t size =
          bytes.copy(room.data(), std::min(room.size(), next_size()));
      parser.Commit(size);
      bytes.remove_prefix(size);
    }
  }
}

}  // namespace ftrl
