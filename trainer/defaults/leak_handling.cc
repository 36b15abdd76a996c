#include "trainer/defaults/leak_handling.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "io/base/globs.h"
#include "io/base/text.h"
#include "trainer/run.h"

namespace ftrl {

std::vector<std::string> LeakSuspects::Among(
    std::vector<std::string> columns) const {
  const GlobList patterns(exempt);
  // No flag could name such a column to leave it out.
  std::erase_if(columns, [&](const std::string& name) {
    return name.empty() || IsGlob(name) || patterns.Matches(name);
  });
  return columns;
}

absl::Status StopForLeaks(const std::vector<std::string>& leaks) {
  if (leaks.empty()) return absl::OkStatus();
  const bool is_one = leaks.size() == 1;
  return StopError(
      is_one ? "the column " : "the columns ",
      absl::StrJoin(leaks, ", ",
                    [](std::string* out, const std::string& name) {
                      out->append(Quoted(name));
                    }),
      is_one ? " gives" : " give",
      " away the label, so the model would fail on rows whose label is not yet "
      "known. If a column is filled in after the outcome, leave it out with "
      "--ignore. If it is known at prediction time, keep it by giving it a "
      "role such as --category (tables only), or turn this check off with "
      "--no-infer");
}

void LeaveOutLeaks(const std::vector<std::string>& leaks, InputOptions& input,
                   Observer& observer) {
  if (leaks.empty()) return;
  for (const std::string& name : leaks) {
    ClearRole(name, input);
    input.add_ignore(name);
  }
  observer.Warn(absl::StrCat(
      "leaving out columns that probably leak the label: ", ShortList(leaks),
      ". To keep a column that is known at prediction time, give it a role, "
      "such as --category"));
}

void ClearRole(const std::string& name, InputOptions& input) {
  for (auto* names : {input.mutable_numeric(), input.mutable_bucket(),
                      input.mutable_multi(), input.mutable_category()})
    names->erase(std::remove(names->begin(), names->end(), name), names->end());
  if (input.time() == name) input.clear_time();
}

}  // namespace ftrl
