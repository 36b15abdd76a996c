#include "trainer/stream/minute_tally.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
constexpr double kMostOverlap = 0.05;

std::vector<MinuteRows> SavedList(const std::string& bytes) {
  LearnedMinutes record;
  record.ParseFromString(bytes);
  return ListOf(record);
}

std::vector<MinuteRows> Joined(std::vector<MinuteRows> list,
                               const HashMap<int64_t, uint64_t>& counts) {
  for (const auto& [minute, rows] : counts) list.push_back({minute, rows});
  return list;
}

}  // namespace

MinuteTally::MinuteTally(const LearnedMinutes& learned, std::string who,
                         const std::vector<InputPath>& inputs,
                         const RunState& saved)
    : who_(std::move(who)),
      inputs_(inputs),
      before_(saved.has_minutes() ? SavedList(saved.minutes().before())
                                  : ListOf(learned)),
      file_(std::min<uint32_t>(saved.minutes().file(), inputs.size() - 1)) {
  for (const auto [minute, rows] : SavedList(saved.minutes().earlier_files()))
    earlier_files_[minute] = rows;
  for (const auto [minute, rows] : SavedList(saved.minutes().current_file()))
    current_file_[minute] = rows;
}

void MinuteTally::WarnOfRepeatedFiles(Observer& observer) const {
  HashSet<std::string> paths;
  for (const InputPath& input : inputs_) {
    if (!paths.insert(input.path).second)
      return observer.Warn(input.Name() +
                           " is named twice, so it is learned twice");
  }
}

absl::Status MinuteTally::Add(const Batch& batch, RowRange range) {
  const BlockPlace& place = batch.part.place;
  if (place.file != file_ || place.pass > 0) EndFile();
  if (place.pass > 0) return absl::OkStatus();
  file_ = place.file;
  const Buffer<Moment>& times = batch.rows.times;
  const size_t end = std::min(range.end, times.size());
  for (size_t r = range.begin; r < end;) {
    const size_t first = r++;
    if (!times[first].known()) continue;
    const int64_t minute = FloorDivide(times[first].micros(), kMicrosPerMinute);
    const int64_t start = minute * kMicrosPerMinute;
    while (r < end && times[r].micros() >= start &&
           times[r].micros() < start + kMicrosPerMinute)
      ++r;
    current_file_[minute] += r - first;
  }
  if (std::max({before_.size(), earlier_files_.size(), current_file_.size()}) <=
      kMaxMinutes)
    return absl::OkStatus();
  return DataError("the times are past the limit of ",
                   Counted(kMaxMinutes, "distinct minute"),
                   "; is --time the time of the event?");
}

std::string MinuteTally::FindOverlap() const {
  uint64_t all = 0;
  uint64_t twice = 0;
  int64_t first = INT64_MAX;
  int64_t last = INT64_MIN;
  for (const auto& [minute, rows] : current_file_) {
    all += rows;
    const auto held =
        std::ranges::lower_bound(before_, minute, {}, &MinuteRows::minute);
    if (held == before_.end() || held->minute != minute ||
        2 * held->rows < rows)
      continue;
    twice += rows;
    first = std::min(first, minute);
    last = std::max(last, minute);
  }
  const double share = static_cast<double>(twice) / static_cast<double>(all);
  if (share <= kMostOverlap) return "";
  return absl::StrFormat(
      "%s overlaps what %s has already learned: %.0f%% of its rows, from %s to "
      "%s",
      inputs_[file_].Name(), who_, 100 * share, MinuteText(first),
      MinuteText(last));
}

void MinuteTally::EndFile() {
  if (current_file_.empty()) return;
  if (overlap_.empty()) overlap_ = FindOverlap();
  for (const auto& [minute, rows] : current_file_)
    earlier_files_[minute] += rows;
  current_file_ = {};
}

LearnedMinutes MinuteTally::Total() const {
  return RecordOf(Joined(Joined(before_, earlier_files_), current_file_));
}

void MinuteTally::Save(RunState& state) const {
  if (earlier_files_.empty() && current_file_.empty()) return;
  MinuteState& saved = *state.mutable_minutes();
  saved.set_before(RecordOf(before_).SerializeAsString());
  saved.set_earlier_files(
      RecordOf(Joined({}, earlier_files_)).SerializeAsString());
  saved.set_current_file(
      RecordOf(Joined({}, current_file_)).SerializeAsString());
  saved.set_file(file_);
}

void WarnIfTimesAreUnread(const LearnedMinutes& learned, const Schema& schema,
                          Observer& observer) {
  if (learned.rows().empty() || FindRole(schema, Column::TIME) != nullptr)
    return;
  observer.Warn(
      "the column of times is not read, so rows that the model has already "
      "learned would go unnoticed");
}

absl::Status CheckNoOverlap(const MinuteTally& tally, bool allowed) {
  if (allowed || tally.overlap().empty()) return absl::OkStatus();
  return DataError(
      tally.overlap(),
      ". Was it delivered twice? --allow-overlap learns it all the same");
}

}  // namespace ftrl
