// The `check` command: profiles one day's rows and those of the reference days,
// and reports the columns that have drifted.

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/input_path.h"
#include "trainer/check/drift.h"
#include "trainer/core.h"
#include "trainer/profile/fit_monitor.h"
#include "trainer/profile/text_profiler.h"
#include "trainer/report/report_page.h"
#include "trainer/run.h"
#include "trainer/run.pb.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

constexpr size_t kMaxReferenceDays = 64;
// This many rows are enough to recognize a date, and to see whether ids recur.
constexpr uint64_t kRowsWithText = 16384;

// Returns a key that is equal for the files of one day within `folder`.
std::string DayKey(const InputPath& file, const std::string& folder) {
  if (!file.from_folder) return "";
  const std::filesystem::path within =
      std::filesystem::path(file.path).lexically_relative(folder);
  const std::string entry = within.empty() ? "" : within.begin()->string();
  return entry.starts_with("part-") ? "" : entry;
}

// Groups the files of `--reference` into days. A named file is one day, and so
// is each entry of a named folder, except that a job's `part-` files form one
// day together. Files that are among `today` are skipped, with a note.
absl::StatusOr<std::vector<std::vector<InputPath>>> FindReferenceDays(
    const CheckRequest& request, const std::vector<InputPath>& today,
    const Environment& environment) {
  std::set<std::optional<std::pair<uint64_t, uint64_t>>> checked;
  for (const InputPath& file : today) checked.insert(file.FileId());
  checked.erase(std::nullopt);
  std::vector<std::string> left_out;
  std::vector<std::vector<InputPath>> days;
  for (const std::string& path : request.reference()) {
    FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> files,
                          environment.catalog.FindRows(std::vector{path}));
    FTRL_RETURN_IF_ERROR(CheckOutputsApart(OutputsOf(request), files));
    std::optional<std::string> last_key;
    for (InputPath& file : files) {
      if (checked.contains(file.FileId())) {
        left_out.push_back(file.Name());
        continue;
      }
      const std::string key = DayKey(file, path);
      if (std::exchange(last_key, key) != key) days.emplace_back();
      days.back().push_back(std::move(file));
    }
  }
  if (days.empty() && !request.reference().empty())
    return UsageError(
        "--reference names only the files that are being checked. Give it "
        "files from other days");
  if (!left_out.empty())
    environment.observer.Note(
        "these files are being checked, so they are left out of the "
        "reference: " +
        ShortList(left_out));
  if (days.size() <= kMaxReferenceDays) return days;
  return UsageError("--reference exceeds the limit of ",
                    Counted(kMaxReferenceDays, "day"),
                    ", where each file or folder within it counts as one day. "
                    "Give only the last week or two");
}

// Profiles the rows of `batch` that were parsed without an error.
absl::Status AddGoodRows(const Batch& batch, Profiler& profiler) {
  constexpr size_t kMaxColumns = 10000;
  if (batch.features.field_names.size() > kMaxColumns)
    return DataError("the rows exceed the limit of ",
                     Counted(kMaxColumns, "column"),
                     " that can be checked. Leave some out with --ignore");
  size_t begin = 0;
  for (const auto& [bad_row, error] : batch.rows.bad_rows)
    profiler.Add(batch, {std::exchange(begin, bad_row + 1), bad_row});
  profiler.Add(batch, {begin, batch.rows.rows.size()});
  return absl::OkStatus();
}

struct ProfiledDay {
  DayProfile profile;
  Summary summary;
  std::unique_ptr<RowStream> stream;  // Already closed.
};

// Scores and profiles one day. Each parse worker fills a profiler of its own,
// and these are merged at the end. If `options` has a listener, the day gets no
// traits.
absl::StatusOr<ProfiledDay> ReadDay(const Scorer& scorer,
                                    std::vector<InputPath> inputs,
                                    StreamOptions options, Observer& observer,
                                    const StopFlag& stop) {
  ProfiledDay day;
  day.profile.name = inputs[0].Name();
  const auto head = std::make_shared<TextProfiler>(kRowsWithText);
  // The stream shares ownership, since its threads may still run after an
  // error.
  const auto profilers = std::make_shared<std::deque<Profiler>>();
  if (!options.listener) options.listener = head;
  options.worker.keeps_features = true;
  // The history knows the earlier days better, which is no drift.
  options.history.is_off = true;
  options.worker.make_finish = [&scorer, profilers]() -> WorkerOptions::Finish {
    return [profilers,
            own = &profilers->emplace_back(&scorer.weights())](Batch& batch) {
      batch.scores.status = AddGoodRows(batch, *own);
    };
  };
  FTRL_ASSIGN_OR_RETURN(
      day.stream, OpenScored(scorer, std::move(inputs), std::move(options),
                             observer, stop));
  const auto take = [&](const StreamItem& item) {
    day.stream->ShowProgress(std::nullopt);
    return item.batch == nullptr ? absl::OkStatus() : item.batch->scores.status;
  };
  FTRL_ASSIGN_OR_RETURN(day.summary,
                        DrainScored(*day.stream, scorer, observer, take));
  Profiler whole(&scorer.weights());
  for (const Profiler& part : *profilers) whole.Merge(part);
  profilers->clear();
  static_cast<Profile&>(day.profile) = whole.Finish();
  day.profile.TakeTraitsFrom(head->Finish());
  return day;
}

}  // namespace

absl::StatusOr<Summary> CheckOn(const CheckRequest& request,
                                GetScorer get_scorer,
                                std::vector<InputPath> inputs,
                                const Environment& environment) {
  const Stopwatch watch;
  WarningLog log(environment);

  FTRL_RETURN_IF_ERROR(
      CheckOutputs(request, inputs, {{"the model", request.model()}}));
  FTRL_ASSIGN_OR_RETURN(auto days,
                        FindReferenceDays(request, inputs, log.environment()));
  FTRL_ASSIGN_OR_RETURN(ReportFile report,
                        ReportFile::Create(environment.disk, request.report()));
  FTRL_ASSIGN_OR_RETURN(const Scorer scorer, get_scorer(ModelNeeds::kWeights));

  StreamOptions options = StreamOptionsOf(request, Labels::kUnused);
  options.input.only_describes = true;
  std::shared_ptr<FitMonitor> monitor;
  if (days.empty()) {
    if (!scorer.header().counts().has_rows())
      return UsageError(
          "this model stores no column statistics to compare with, because it "
          "was trained on few rows or by an earlier release. Give --reference "
          "FILE with rows from days that are known to be good");
    options.listener = monitor = MonitorOf(scorer);
  }
  FTRL_ASSIGN_OR_RETURN(
      ProfiledDay today,
      ReadDay(scorer, std::move(inputs), options, log, environment.stop));
  Summary& summary = today.summary;
  if (summary.rows == 0) return today.stream->NoRowsTo("check");

  options.input.secondary = true;
  options.input.options.clear_since();
  options.input.options.clear_until();
  WarningsOnly warnings(log);
  bool has_copy = false;
  std::vector<DayProfile> good;
  for (std::vector<InputPath>& files : days) {
    absl::StatusOr<ProfiledDay> day =
        ReadDay(scorer, std::move(files), options, warnings, environment.stop);
    FTRL_RETURN_IF_ERROR(WithContext("--reference", day.status()));
    summary.rows_read += day->summary.rows_read;
    DayProfile& profile = day->profile;
    if (profile.HasSameRowsAs(today.profile)) {
      has_copy = true;
      log.Warn(profile.name +
               " has the same rows as the files that are being checked, so it "
               "is left out of the reference. Was a day delivered twice?");
    } else if (profile.rows() > 0) {
      good.push_back(std::move(profile));
    }
  }
  if (good.empty() && !monitor)
    return DataError(
        "--reference has no rows",
        has_copy ? " other than those that are being checked" : "");
  if (monitor) {
    JudgeByCounts(today.profile, scorer.header().counts(), monitor->Finish(),
                  summary);
  } else {
    JudgeDrift(today.profile, good, log, summary);
  }
  Summarize(scorer.header().footer(), summary);
  summary.limited_by.clear();
  summary.seconds = watch.Seconds();
  FTRL_RETURN_IF_ERROR(
      report.Write({"Check",
                    today.stream->reader(),
                    summary,
                    log.warnings(),
                    {ReportedModel::Of(request.model(), scorer)}}));
  return summary;
}

}  // namespace ftrl
