// Shows what HttpParser makes of a stream of bytes.

#ifndef FTRL_TESTS_SUPPORT_HTTP_TRANSCRIPT_H_
#define FTRL_TESTS_SUPPORT_HTTP_TRANSCRIPT_H_

#include <cstddef>
#include <functional>
#include <string>

#include "absl/strings/string_view.h"

namespace ftrl {

// A line such as "POST /predict body" for each request in `bytes`, and then the
// status of any fault. The bytes come in reads of up to `next_size()` each.
std::string HttpTranscript(absl::string_view bytes,
                           const std::function<size_t()>& next_size);

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_HTTP_TRANSCRIPT_H_
