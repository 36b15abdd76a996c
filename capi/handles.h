// The structs behind the opaque handles of ftrl.h, and the helpers that the C
// functions share.

#ifndef FTRL_CAPI_HANDLES_H_
#define FTRL_CAPI_HANDLES_H_

#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "capi/ftrl.h"
#include "capi/turn_lock.h"
#include "cli/flags.h"
#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/memory/arrow_rows.h"
#include "io/memory/matrix_rows.h"
#include "io/observer.h"
#include "model/scorer.h"
#include "trainer/run.h"

namespace ftrl {

// Remembers the options of a model's latest calls. Parsing them and counting
// the cores would take far longer than scoring a few rows. The cache belongs to
// the model because a caller may make a new context for every call, as the
// Python package does. Thread-safe.
class OptionCache {
 public:
  // Does what ParseOptionsOf does, and fills in the default of --threads.
  absl::StatusOr<Invocation> Parse(const std::string& command,
                                   std::vector<std::string> options);

 private:
  struct Entry {
    std::string command;
    std::vector<std::string> options;
    Invocation invocation;
    Stopwatch age = {};
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;  // Newest first. Guarded by `mutex_`.
};

}  // namespace ftrl

// NOLINTBEGIN(readability-identifier-naming): the names are C's.

struct ftrl_context final : ftrl::Observer {
  void Note(absl::string_view text) override;
  void Warn(absl::string_view text) override;
  void Advance(const ftrl::Progress& progress) override;

  ftrl_listener listener = nullptr;
  void* listener_data = nullptr;
  ftrl::Catalog catalog;
  ftrl::StopFlag stop = false;
  std::atomic<bool> reload = false;

  // The pointers that the C functions return point into these.
  std::string message;
  std::string result;
  std::string bytes;
  std::vector<double> scores;
};

// Exactly one of `files`, `matrix` and `table` is set.
struct ftrl_rows {
  std::vector<std::string> files;
  std::optional<ftrl::Matrix> matrix;
  ftrl::ArrowOpener table;
  // Whether `table` can be opened more than once.
  bool reopens = false;
  ftrl::Targets targets;
};

struct ftrl_model {
  // Nothing else may hold the scorer's model, since updates change it in place.
  explicit ftrl_model(ftrl::Scorer own)
      : model(std::const_pointer_cast<ftrl::Model>(own.shared_model())),
        scorer(std::move(own)) {}

  mutable ftrl::TurnLock mutex;        // Guards `model` and `scorer`.
  std::shared_ptr<ftrl::Model> model;  // Null if only the weights were loaded.
  // The scorer's footer is empty after training or an update, since computing
  // it takes a pass over the table.
  ftrl::Scorer scorer;

  // A copy of `scorer` with its footer, made by the first reader that needs
  // one. Readers hold `footer_mutex` as well as `mutex` to use it.
  mutable std::mutex footer_mutex;
  mutable std::optional<ftrl::Scorer> with_footer;

  mutable ftrl::OptionCache options;
};

// NOLINTEND(readability-identifier-naming)

namespace ftrl {

// Stores the error's message in `context`, and returns its C status. After
// kCancelled it also clears the stop flag.
ftrl_status Fail(ftrl_context& context, const absl::Status& status) noexcept;

// Wraps the body of a C function. It fails if a pointer in `needed` is null,
// and otherwise runs `work`, which returns an absl::Status. Exceptions become
// statuses.
template <typename Work>
ftrl_status Guarded(ftrl_context* context,
                    std::initializer_list<const void*> needed,
                    const Work& work) noexcept {
  if (context == nullptr) return FTRL_ERROR_USAGE;
  context->message.clear();
  context->result.clear();
  try {
    for (const void* pointer : needed) {
      if (pointer == nullptr)
        return Fail(*context, UsageError("an argument is null"));
    }
    const absl::Status status = work();
    return status.ok() ? FTRL_OK : Fail(*context, status);
  } catch (const std::bad_alloc&) {
    // This fits in the string without allocating.
    context->message = "out of memory";
    return FTRL_ERROR_MEMORY;
  } catch (const std::exception& error) {
    return Fail(*context, absl::UnavailableError(error.what()));
  }
}

// Copies a null-terminated list of strings. `list` itself may be null.
std::vector<std::string> Words(const char* const* list);

// Returns the input that reads `rows`, which must be a matrix or a table.
InputPath InputOf(const ftrl_rows& rows);

}  // namespace ftrl

#endif  // FTRL_CAPI_HANDLES_H_
