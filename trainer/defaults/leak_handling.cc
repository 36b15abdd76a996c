#include "trainer/defaults/leak_handling.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "trainer/defaults/head.h"
#include "trainer/profile/leaks.h"

namespace ftrl {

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
      "known. Give --ignore for a column that is filled in after the click, or "
      "state the role of one that is known before, as with --category");
}

void LeaveOutLeaks(const std::vector<std::string>& leaks, InputOptions& input,
                   Observer& observer) {
  if (leaks.empty()) return;
  for (const std::string& name : leaks) {
    ClearRole(name, input);
    input.add_ignore(name);
  }
  observer.Warn(absl::StrCat(
      "leaving out what is likely to leak the label: ", ShortList(leaks),
      ". To keep a column that is known before the click, give it a role, such "
      "as --category"));
}

void ClearRole(const std::string& name, InputOptions& input) {
  for (auto* names : {input.mutable_numeric(), input.mutable_bucket(),
                      input.mutable_multi(), input.mutable_category()})
    names->erase(std::remove(names->begin(), names->end(), name), names->end());
  if (input.time() == name) input.clear_time();
}

std::vector<std::string> FindLateLeaks(const std::vector<std::string>& columns,
                                       const LossSums& first_pass,
                                       const std::vector<InputPath>& inputs,
                                       StreamOptions options) {
  constexpr uint64_t kWantedClicks = 200;
  // Where clicks are rare, the span is longer, and only some of its other rows
  // are kept.
  const uint64_t rows = first_pass.rows();
  const uint64_t span = std::min(
      rows,
      std::max(kHeadRows, rows * kWantedClicks /
                              std::max<uint64_t>(first_pass.positives(), 1)));
  const uint64_t stride = std::max<uint64_t>(span / kHeadRows, 1);
  options.worker = {.parse = {.names = true}, .keeps_features = true};
  Profiler profiler = Profiler::ForHead();
  uint64_t number = 0;
  const auto take = [&](const RowStream& /*stream*/, const Batch& batch,
                        RowRange range) {
    for (size_t r = range.begin; r < range.end; ++r, ++number) {
      if (number + span >= rows &&
          (batch.rows.rows[r].label > 0 || number % stride == 0))
        profiler.Add(batch, {r, r + 1});
    }
    return profiler.counts().cells < kMaxHeadCells;
  };
  const StopFlag never = false;
  PreviewRows(inputs, std::move(options), never, take).IgnoreError();
  const Profile last = profiler.Finish();
  // Any column that moves with the rows would predict labels that are sorted.
  if (last.AreLabelsGrouped()) return {};
  // The test compares a column with the others, so it takes them all.
  Names leaks = FindLeaks(last, last.Names());
  std::erase_if(leaks, [&](const std::string& name) {
    return std::ranges::count(columns, name) == 0;
  });
  return leaks;
}

}  // namespace ftrl
