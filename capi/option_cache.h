// The options of a model's latest calls, parsed. Building the flag parser and
// counting the cores cost many times what one row does.

#ifndef FTRL_CAPI_OPTION_CACHE_H_
#define FTRL_CAPI_OPTION_CACHE_H_

#include <chrono>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/flags.h"

namespace ftrl {

// Any number of threads may use one.
class OptionCache {
 public:
  // As ParseCommandLine, with the default of `--threads` filled in.
  absl::StatusOr<Invocation> Parse(const std::vector<std::string>& words);

 private:
  struct Entry {
    std::vector<std::string> words;
    Invocation invocation;
    std::chrono::steady_clock::time_point expiry;
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;  // Guarded by `mutex_`. The newest first.
};

}  // namespace ftrl

#endif  // FTRL_CAPI_OPTION_CACHE_H_
