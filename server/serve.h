// The command `serve`.

#ifndef FTRL_SERVER_SERVE_H_
#define FTRL_SERVER_SERVE_H_

#include "absl/status/statusor.h"
#include "trainer/run.h"
#include "trainer/run.pb.h"
#include "trainer/summary.h"

namespace ftrl {

// Serves until the stop flag is set, which is no error, and then finishes the
// requests in hand. The calling thread watches the models' files.
absl::StatusOr<Summary> Serve(const ServeRequest& request,
                              const Environment& environment);

}  // namespace ftrl

#endif  // FTRL_SERVER_SERVE_H_
