// Columns that rows name for themselves, as the keys of JSON objects and of
// Arrow's maps do, and that may first appear in any row.

#ifndef FTRL_IO_ROWS_LATE_COLUMNS_H_
#define FTRL_IO_ROWS_LATE_COLUMNS_H_

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/input.pb.h"

namespace ftrl {

// The roles of such columns. Of the entries that match, the first counts.
class LateRoles {
 public:
  void AddName(absl::string_view name, Column::Role role);
  void AddGlob(absl::string_view glob, Column::Role role);

  // Unset for a column that the run does not expect.
  std::optional<Column::Role> Of(absl::string_view name) const;

 private:
  GlobList patterns_;
  std::vector<Column::Role> roles_;
};

// "the column 'x' is new; ...".
std::string WhyNotExpected(absl::string_view name);

// Counts the distinct keys or namespaces that all the threads of a run have
// met, so that their limit does not depend on the threads. Thread-safe.
class KeyCounter {
 public:
  // Returns false once there are more than kMaxFields, with `name`.
  bool Admit(absl::string_view name);

 private:
  std::mutex mutex_;
  HashSet<uint64_t> hashes_;  // Guarded by `mutex_`.
};

// The names and globs in flags that no column has matched yet. Thread-safe.
class AwaitedNames {
 public:
  void Await(absl::string_view flag, const std::string& glob);
  void Meet(absl::string_view name);
  // "--numeric 'prise'", for each.
  std::vector<std::string> Unmet() const;

 private:
  mutable std::mutex mutex_;
  GlobList globs_;
  uint32_t count_ = 0;
  std::map<uint32_t, std::string> unmet_;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_LATE_COLUMNS_H_
