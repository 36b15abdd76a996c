// The command `serve`.

#ifndef FTRL_SERVER_SERVE_H_
#define FTRL_SERVER_SERVE_H_

#include <atomic>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "trainer/run.h"
#include "trainer/run.pb.h"

namespace ftrl {

// How the process that hosts a server hears from it and controls it.
struct ServeHooks {
  // Called once the server listens, with an address like
  // `http://127.0.0.1:8080`.
  std::function<absl::Status(const std::string& address)> announce;
  // Whenever this is set, the server clears it and reloads its models. It may
  // be null.
  std::atomic<bool>* reload = nullptr;
};

// Serves until the stop flag is set, which is not an error, and then finishes
// the requests that it has started. The calling thread watches the models'
// files.
absl::Status Serve(const ServeRequest& request, const ServeHooks& hooks,
                   const Environment& environment);

}  // namespace ftrl

#endif  // FTRL_SERVER_SERVE_H_
