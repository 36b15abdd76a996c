#include "capi/option_cache.h"

#include "io/base/machine.h"
#include "io/base/status_macros.h"

namespace ftrl {

absl::StatusOr<Invocation> OptionCache::Parse(
    const std::vector<std::string>& words) {
  constexpr size_t kMaxEntries = 8;
  // The process may be given other cores.
  constexpr std::chrono::seconds kLifetime(1);
  const auto now = std::chrono::steady_clock::now();
  {
    const std::lock_guard lock(mutex_);
    for (const Entry& entry : entries_) {
      if (now < entry.expiry && entry.words == words) return entry.invocation;
    }
  }

  FTRL_ASSIGN_OR_RETURN(Invocation invocation, ParseCommandLine(words));
  RunOptions* const run = invocation.run_options();
  if (run != nullptr && !run->has_threads()) run->set_threads(UsableCores());
  // The file may change.
  if (!invocation.config.empty()) return invocation;

  const std::lock_guard lock(mutex_);
  entries_.push_front({words, invocation, now + kLifetime});
  if (entries_.size() > kMaxEntries) entries_.pop_back();
  return invocation;
}

}  // namespace ftrl
