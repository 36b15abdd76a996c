// Macros that return early on an error status, and constructors for the three
// kinds of error that callers distinguish.

#ifndef FTRL_IO_BASE_STATUS_MACROS_H_
#define FTRL_IO_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define FTRL_RETURN_IF_ERROR(expression)                              \
  do {                                                                \
    if (absl::Status ftrl_status = (expression); !ftrl_status.ok()) { \
      return ftrl_status;                                             \
    }                                                                 \
  } while (false)

#define FTRL_JOIN_EXPANDED(a, b) a##b
#define FTRL_JOIN(a, b) FTRL_JOIN_EXPANDED(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define FTRL_ASSIGN_OR_RETURN(target, expression)        \
  auto FTRL_JOIN(ftrl_result_, __LINE__) = (expression); \
  if (!FTRL_JOIN(ftrl_result_, __LINE__).ok()) {         \
    return FTRL_JOIN(ftrl_result_, __LINE__).status();   \
  }                                                      \
  target = *std::move(FTRL_JOIN(ftrl_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace ftrl {

// Returns the error for an invalid request, such as a bad flag. No other error
// has the code kInvalidArgument.
template <typename... Pieces>
absl::Status UsageError(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// Returns the error for a file whose contents are malformed or damaged.
template <typename... Pieces>
absl::Status DataError(const Pieces&... pieces) {
  return absl::DataLossError(absl::StrCat(pieces...));
}

// Returns the error for rows that can be read, but would give a wrong result.
// No other error has the code kFailedPrecondition.
template <typename... Pieces>
absl::Status StopError(const Pieces&... pieces) {
  return absl::FailedPreconditionError(absl::StrCat(pieces...));
}

// Prefixes an error's message with "`where`: ". An OK status is unchanged.
inline absl::Status WithContext(absl::string_view where,
                                const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(where, ": ", status.message())};
}

}  // namespace ftrl

#endif  // FTRL_IO_BASE_STATUS_MACROS_H_
