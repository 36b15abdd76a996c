// Support for late columns, whose names come from the rows and not from a
// header, such as the keys of JSON objects and Arrow maps. One may first appear
// in any row.

#ifndef FTRL_IO_ROWS_LATE_COLUMNS_H_
#define FTRL_IO_ROWS_LATE_COLUMNS_H_

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/input.pb.h"

namespace ftrl {

// Maps the names of late columns to roles. The first entry that matches wins.
class LateRoles {
 public:
  void AddName(absl::string_view name, Column::Role role);
  void AddGlob(absl::string_view glob, Column::Role role);

  // Returns the role of the column, or nullopt if the run does not expect it.
  std::optional<Column::Role> Of(absl::string_view name) const;

 private:
  GlobList patterns_;
  std::vector<Column::Role> roles_;
};

// Returns the error message for a column that the run does not expect.
std::string WhyNotExpected(absl::string_view name);

// Counts the distinct keys or namespaces seen by all threads of a run, so that
// the limit on them does not depend on the number of threads. Thread-safe.
class KeyCounter {
 public:
  // Records `name`. Returns false once there are more than kMaxFields names.
  bool Admit(absl::string_view name);

  // Returns the names so far, or nullopt if there are over kMaxStoredKeys.
  std::optional<std::vector<std::string>> Names() const;

 private:
  mutable std::mutex mutex_;  // Guards the members below.
  HashSet<uint64_t> hashes_;
  std::vector<std::string> names_;
};

// Tracks the names and globs in flags that no column has matched yet.
// Thread-safe.
class AwaitedNames {
 public:
  // Adds a name or glob that was given to `flag`.
  void Await(absl::string_view flag, const std::string& glob);
  // Removes the entries that match the column `name`.
  void MarkSeen(absl::string_view name);
  // Returns the remaining entries, each in the form "--numeric 'prise'".
  std::vector<std::string> Unseen() const;

 private:
  // Guards all the members below.
  mutable std::mutex mutex_;
  GlobList globs_;
  std::vector<std::string> unmet_;  // By glob; empty once it has matched.
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_LATE_COLUMNS_H_
