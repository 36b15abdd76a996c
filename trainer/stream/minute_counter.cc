#include "trainer/stream/minute_counter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
// A file overlaps if more than this share of its rows were already learned.
constexpr double kMaxOverlap = 0.05;

LearnedMinutes ParseRecord(const std::string& bytes) {
  LearnedMinutes record;
  record.ParseFromString(bytes);
  return record;
}

std::vector<MinuteRows> Joined(std::vector<MinuteRows> list,
                               const HashMap<int64_t, uint64_t>& counts) {
  for (const auto& [minute, rows] : counts) list.push_back({minute, rows});
  return list;
}

}  // namespace

MinuteCounter::MinuteCounter(const LearnedMinutes& learned, std::string who,
                             const std::vector<InputPath>& inputs,
                             const RunState& saved, size_t max_minutes)
    : who_(std::move(who)),
      inputs_(inputs),
      max_minutes_(max_minutes),
      rows_since_latest_(saved.minutes().rows_since_latest()),
      continues_(saved.minutes().continues()),
      file_(std::min<uint32_t>(saved.minutes().file(), inputs.size() - 1)) {
  const MinuteState& state = saved.minutes();
  const LearnedMinutes resumed = ParseRecord(state.before());
  const LearnedMinutes& before = saved.has_minutes() ? resumed : learned;
  before_ = DecodeMinutes(before);
  if (before.has_latest()) latest_before_ = before.latest();
  if (state.has_latest()) latest_ = state.latest();
  for (const auto [minute, rows] :
       DecodeMinutes(ParseRecord(state.earlier_files())))
    earlier_files_[minute] = rows;
  minutes_ = earlier_files_.size();
  for (const auto [minute, rows] :
       DecodeMinutes(ParseRecord(state.current_file()))) {
    current_file_[minute] = rows;
    minutes_ += !earlier_files_.contains(minute);
  }
}

void MinuteCounter::AddMinute(int64_t minute,
                              std::span<const Timestamp> times) {
  uint64_t& rows = current_file_[minute];
  minutes_ += rows == 0 && !earlier_files_.contains(minute);
  rows += times.size();
  for (const Timestamp time : times) latest_ = std::max(latest_, time.micros());
  if (!latest_before_) return;
  const int64_t minutes_later =
      minute - FloorDivide(*latest_before_, kMicrosPerMinute);
  if (minutes_later != 0 && minutes_later != 1) return;
  for (const Timestamp time : times) {
    const int64_t later = time.micros() - *latest_before_;
    rows_since_latest_ += minutes_later == 0 && later >= 0;
    continues_ |= later > 0 && later < kMicrosPerMinute;
  }
}

absl::Status MinuteCounter::Add(const Batch& batch, RowRange range) {
  const BlockPlace& place = batch.part.place;
  if (place.file != file_ || place.pass > 0) EndFile();
  if (place.pass > 0) return absl::OkStatus();
  file_ = place.file;
  const Buffer<Timestamp>& times = batch.rows.times;
  const size_t end = std::min(range.end, times.size());
  for (size_t r = range.begin; r < end;) {
    const size_t first = r++;
    if (!times[first].known()) continue;
    const int64_t minute = FloorDivide(times[first].micros(), kMicrosPerMinute);
    const int64_t start = minute * kMicrosPerMinute;
    while (r < end && times[r].micros() >= start &&
           times[r].micros() < start + kMicrosPerMinute)
      ++r;
    AddMinute(minute, {&times[first], r - first});
  }
  if (minutes_ <= max_minutes_) return absl::OkStatus();
  return DataError(
      "the times exceed the limit of ",
      Counted(max_minutes_, "distinct minute"),
      ". Check that --time names the column with the time of the event");
}

std::string MinuteCounter::FindOverlap() const {
  uint64_t all = 0;
  uint64_t repeated = 0;
  int64_t first = INT64_MAX;
  int64_t last = INT64_MIN;
  for (const auto& [minute, rows] : current_file_) {
    all += rows;
    const auto learned =
        std::ranges::lower_bound(before_, minute, {}, &MinuteRows::minute);
    if (learned == before_.end() || learned->minute != minute ||
        2 * learned->rows < rows)
      continue;
    const bool is_last = continues_ && learned + 1 == before_.end();
    const uint64_t old_rows = rows - (is_last ? rows_since_latest_ : 0);
    if (old_rows == 0) continue;
    repeated += old_rows;
    first = std::min(first, minute);
    last = std::max(last, minute);
  }
  const double share = static_cast<double>(repeated) / static_cast<double>(all);
  if (share <= kMaxOverlap) return "";
  return absl::StrFormat(
      "%s overlaps what %s has already learned: %.0f%% of its rows, from %s to "
      "%s",
      inputs_[file_].Name(), who_, 100 * share, MinuteText(first),
      MinuteText(last));
}

void MinuteCounter::EndFile() {
  if (current_file_.empty()) return;
  if (overlap_.empty()) overlap_ = FindOverlap();
  for (const auto& [minute, rows] : current_file_)
    earlier_files_[minute] += rows;
  current_file_ = {};
  rows_since_latest_ = 0;
  continues_ = false;
}

LearnedMinutes MinuteCounter::Total() const {
  LearnedMinutes record =
      EncodeMinutes(Joined(Joined(before_, earlier_files_), current_file_));
  std::vector<MinuteRows> list = DecodeMinutes(record);
  if (list.size() > max_minutes_)
    record = EncodeMinutes(
        {list.end() - static_cast<ptrdiff_t>(max_minutes_), list.end()});
  // An older model file does not record its latest timestamp, so that may be
  // unknown.
  const int64_t latest = std::max(latest_, latest_before_.value_or(INT64_MIN));
  if (!list.empty() && latest >= list.back().minute * kMicrosPerMinute)
    record.set_latest(latest);
  return record;
}

void MinuteCounter::Save(RunState& state) const {
  if (earlier_files_.empty() && current_file_.empty()) return;
  MinuteState& saved = *state.mutable_minutes();
  LearnedMinutes before = EncodeMinutes(before_);
  if (latest_before_) before.set_latest(*latest_before_);
  saved.set_before(before.SerializeAsString());
  saved.set_latest(latest_);
  saved.set_rows_since_latest(rows_since_latest_);
  saved.set_continues(continues_);
  saved.set_earlier_files(
      EncodeMinutes(Joined({}, earlier_files_)).SerializeAsString());
  saved.set_current_file(
      EncodeMinutes(Joined({}, current_file_)).SerializeAsString());
  saved.set_file(file_);
}

void WarnIfTimesAreUnread(const LearnedMinutes& learned, const Schema& schema,
                          Observer& observer) {
  if (learned.rows().empty() || FindRole(schema, Column::TIME) != nullptr)
    return;
  observer.Warn(
      "the time column is not read, so there is no check for rows that the "
      "model has already learned");
}

absl::Status CheckNoOverlap(const MinuteCounter& counter, bool allowed) {
  if (allowed || counter.overlap().empty()) return absl::OkStatus();
  return DataError(
      counter.overlap(),
      ". Was it delivered twice? To train on it anyway, give --allow-overlap");
}

}  // namespace ftrl
