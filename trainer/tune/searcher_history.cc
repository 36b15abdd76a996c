// The step of `tune --auto` that chooses the keys of --history.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/base/status_macros.h"
#include "io/schema/roles.h"
#include "trainer/tune/role_proposals.h"
#include "trainer/tune/searcher.h"

namespace ftrl {

absl::StatusOr<std::optional<TrialResult>> Searcher::TryKey(
    const std::string& key) {
  TrainConfig config = best_.config;
  config.input.add_history(key);
  config.input.set_history_step(request_.input().history_step());
  if (request_.input().has_history_bits())
    config.input.set_history_bits(request_.input().history_bits());
  return TryIfPossible(config);
}

absl::Status Searcher::ChooseHistory() {
  constexpr size_t kMaxPairedKeys = 2;
  if (!request_.input().has_history_step() || !best_.config.input.has_time() ||
      !best_.config.input.history().empty())
    return absl::OkStatus();

  std::vector<std::pair<double, std::string>> alone;
  for (const std::string& key : PossibleKeys(sample_, best_.config.input)) {
    FTRL_ASSIGN_OR_RETURN(const std::optional<TrialResult> result, TryKey(key));
    if (result) alone.emplace_back(result->loss, key);
  }
  std::ranges::sort(alone);
  // Keys may tell the same, so each must gain beside the better ones.
  const auto try_to_add = [&](const std::string& key, const char* reason) {
    const absl::StatusOr<std::optional<TrialResult>> result = TryKey(key);
    if (result.ok() && result->has_value())
      Record("history", reason, **result, Gains(**result));
    return result.status();
  };
  for (const auto& [loss, key] : alone)
    FTRL_RETURN_IF_ERROR(try_to_add(key, "the recent history of each value"));
  const Names kept(best_.config.input.history().begin(),
                   best_.config.input.history().end());
  // A key that tells nothing alone may still tell in a pair, as when a user is
  // shown an item again.
  for (size_t k = 0; k < std::min(kept.size(), kMaxPairedKeys); ++k) {
    std::erase_if(alone,
                  [&](const auto& one) { return one.second == kept[k]; });
    for (const auto& [loss, key] : alone)
      FTRL_RETURN_IF_ERROR(
          try_to_add(key + ":" + kept[k], "the recent history of each pair"));
  }
  if (kept.empty()) {
    best_.config.input.clear_history_step();
    best_.config.input.clear_history_bits();
    best_.config.input.set_order(InputOptions::GIVEN);
  }
  return absl::OkStatus();
}

}  // namespace ftrl
