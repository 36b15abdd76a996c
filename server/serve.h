// The `serve` command, which scores rows over HTTP and reloads models when
// their files change.

#ifndef FTRL_SERVER_SERVE_H_
#define FTRL_SERVER_SERVE_H_

#include <atomic>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "trainer/run.h"
#include "trainer/run.pb.h"

namespace ftrl {

// Connects a server to the process that hosts it.
struct ServeHooks {
  // If set, this is called once the server listens, with an address such as
  // `http://127.0.0.1:8080`. An error from it stops the server.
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
