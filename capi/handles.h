// What lies behind the handles of ftrl.h.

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

  std::string message;
  std::string result;
  std::string bytes;
  std::vector<double> scores;
};

// It has files, a matrix or a table.
struct ftrl_rows {
  std::vector<std::string> files;
  std::optional<ftrl::Matrix> matrix;
  ftrl::ArrowOpener table;
  bool reopens = false;
  ftrl::Targets targets;
};

struct ftrl_model {
  // The scorer made the model, if there is one, and no one else holds either.
  explicit ftrl_model(ftrl::Scorer own)
      : model(std::const_pointer_cast<ftrl::Model>(own.shared_model())),
        scorer(std::move(own)) {}

  mutable ftrl::TurnLock mutex;        // Guards the rest.
  std::shared_ptr<ftrl::Model> model;  // Null if only the weights are here.
  // Its footer is empty after an update, since that takes a pass over the
  // table.
  ftrl::Scorer scorer;

  // The same with its footer, from the first reader that needs that.
  mutable std::mutex footer_mutex;
  mutable std::optional<ftrl::Scorer> with_footer;

  mutable ftrl::OptionCache options;
};

// NOLINTEND(readability-identifier-naming)

namespace ftrl {

ftrl_status Fail(ftrl_context& context, const absl::Status& status) noexcept;

// The edge of the library: runs `work`, which returns an absl::Status, unless
// one of `needed` is null, and lets no exception through.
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
    context->message = "out of memory";  // Short enough to need none.
    return FTRL_ERROR_MEMORY;
  } catch (const std::exception& error) {
    return Fail(*context, absl::UnavailableError(error.what()));
  }
}

// From a list that is null or ends with a null.
std::vector<std::string> Words(const char* const* list);

// Of a matrix or a table.
InputPath InputOf(const ftrl_rows& rows);
ArrowOpener WrapOpener(ftrl_arrow_opener open, void* data);

}  // namespace ftrl

#endif  // FTRL_CAPI_HANDLES_H_
