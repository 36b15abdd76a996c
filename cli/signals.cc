#include "cli/signals.h"

#include <atomic>
#include <csignal>

#include "io/base/team.h"

namespace ftrl {
namespace {

StopFlag stop_requested;
std::atomic<int> stop_signal;
std::atomic<bool> reload_requested;

void RequestStop(int signal) {
  stop_signal = signal;
  stop_requested = true;
}

void CatchReloads() {
  struct sigaction action = {};
  action.sa_handler = [](int) { reload_requested = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGHUP, &action, nullptr);
  // A server must keep running if the reader of its log exits.
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
}

void HandleSignals(bool stop_gently) {
  struct sigaction action = {};
  action.sa_handler = stop_gently ? RequestStop : SIG_DFL;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A file past `ulimit -f` becomes an error like a full disk.
  action.sa_handler = SIG_IGN;
  sigaction(SIGXFSZ, &action, nullptr);
  // `| head` ends the run quietly, even under a parent that ignores this.
  action.sa_handler = SIG_DFL;
  sigaction(SIGPIPE, &action, nullptr);
}

}  // namespace

int RunAsProcess(const std::vector<std::string>& arguments, Team* team,
                 int default_threads) {
  // The signal may have reached any of the ranks.
  const auto agree_on_signal = [team] {
    return AnyRank(team, stop_signal == SIGTERM) ? SIGTERM : SIGINT;
  };
  return RunProgram(arguments, {stop_requested, Catalog::Files(), HandleSignals,
                                team, default_threads, agree_on_signal,
                                &reload_requested, CatchReloads});
}

}  // namespace ftrl
