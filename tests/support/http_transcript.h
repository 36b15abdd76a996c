// Describes how HttpParser parses a stream of bytes.

#ifndef FTRL_TESTS_SUPPORT_HTTP_TRANSCRIPT_H_
#define FTRL_TESTS_SUPPORT_HTTP_TRANSCRIPT_H_

#include <cstddef>
#include <functional>
#include <string>

#include "absl/strings/string_view.h"

namespace ftrl {

// Returns a line such as "POST /predict body" for each request in `bytes`,
// followed by the status of any error. The bytes arrive in reads of up to
// `next_size()` bytes each.
std::string HttpTranscript(absl::string_view bytes,
                           const std::function<size_t()>& next_size);

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_HTTP_TRANSCRIPT_H_
