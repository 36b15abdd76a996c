#include "trainer/tune/sample.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "io/base/status_macros.h"
#include "io/files/records.h"
#include "io/formats/format_table.h"
#include "trainer/profile/text_profiler.h"

namespace ftrl {
namespace {

// Sets the sample's estimates of its distinct features.
void CountFeatures(Sample& sample) {
  double all = 0;
  double in_first_half = 0;
  for (const auto& [name, column] : sample.profile.columns) {
    const ValueSample& values = column.values;
    const auto early = std::ranges::count_if(
        values.entries, [&](const ValueSample::Entry& entry) {
          return entry.first_row <= sample.rows / 2;
        });
    all += values.Distinct();
    in_first_half += values.Distinct() * static_cast<double>(early) /
                     static_cast<double>(values.entries.size());
  }
  sample.distinct = static_cast<uint64_t>(all);
  sample.growth = std::max(all / std::max(in_first_half, 1.0), 1.0);
}

}  // namespace

absl::Status ReadRows(RowStream& stream, uint64_t rows, const StopFlag& stop,
                      absl::FunctionRef<bool(const Batch&, RowRange)> take) {
  while (rows > 0) {
    FTRL_ASSIGN_OR_RETURN(const StreamItem item, stream.Next(rows));
    if (stop) return absl::CancelledError("stopped; no model was saved");
    if (item.kind == StreamItem::Kind::kEnd) break;
    if (item.kind != StreamItem::Kind::kRows) continue;
    if (!take(*item.batch, item.range)) break;
    rows -= item.range.size();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<RowStream>> Sample::Open(
    StreamOptions options, Observer& observer, const StopFlag& stop,
    const LeakSuspects& suspects) const {
  options.input.options.MergeFrom(implied);
  if (!shuffle)
    return RowStream::Open(inputs, std::move(options), observer, stop);
  InputOptions flags = options.input.options;
  flags.clear_cross();
  FTRL_ASSIGN_OR_RETURN(
      const auto source,
      RowStream::Open(inputs, OptionsToShuffle(options, suspects), observer,
                      stop));
  if (!shuffled || flags.SerializeAsString() != shuffled_flags) {
    shuffled.reset();
    FTRL_ASSIGN_OR_RETURN(
        shuffled, ShuffledRows::Read(*source, *shuffle, suspects, stop));
    shuffled_flags = flags.SerializeAsString();
  }
  return shuffled->Open(source->reader().shared_schema(), std::move(options),
                        observer, stop);
}

absl::StatusOr<Sample> Sample::Take(const TuneRequest& request,
                                    const BaseModel& base,
                                    const Defaults& defaults,
                                    std::vector<InputPath> inputs,
                                    const Environment& environment) {
  Sample sample;
  sample.base = base;
  sample.inputs = std::move(inputs);
  sample.implied = defaults.implied;
  if (request.input().order() == InputOptions::SHUFFLED)
    sample.shuffle = {.seed = request.settings().seed(),
                      .wanted_rows = kMaxRows,
                      .threads = ThreadCount(request.run()).value_or(1)};
  // The final run on all the rows gives the warnings.
  Observer silent;
  StreamOptions options = base.StreamOptionsFor(request);
  const auto head = std::make_shared<TextProfiler>(ColumnProfile::kMaxTexts);
  options.listener = head;
  FTRL_ASSIGN_OR_RETURN(
      auto stream,
      sample.Open(options, silent, environment.stop, defaults.suspects));
  sample.schema = stream->reader().schema();
  Profiler profiler;
  uint32_t last_file = 0;
  const auto take = [&](const Batch& batch, RowRange range) {
    last_file = batch.part.place.file;
    // The sample ends at a row that does not depend on the batches.
    const uint32_t* const offsets = batch.features.rows.offsets.data();
    const uint64_t room =
        kMaxFeatures - std::min(kMaxFeatures, profiler.counts().cells);
    size_t end = range.begin;
    while (end < range.end && offsets[end] - offsets[range.begin] < room) ++end;
    profiler.Add(batch, {range.begin, end});
    return sample.is_whole_input = end == range.end;
  };
  FTRL_RETURN_IF_ERROR(ReadRows(*stream, kMaxRows, environment.stop, take));
  stream->Close();
  sample.profile = profiler.Finish();
  sample.rows = sample.profile.rows();
  if (sample.rows == 0) return stream->NoRowsTo("learn");
  // The roles in a packed file are fixed, and other formats have none.
  if (!absl::StartsWith(sample.inputs[0].magic, kPackedFile.magic) &&
      IsTable(sample.schema.dialect().format())) {
    const Profile with_text = head->Finish();
    for (auto& [name, column] : sample.profile.columns)
      column.texts = with_text.Of(name).texts;
  }
  CountFeatures(sample);
  sample.is_whole_input &= sample.rows < kMaxRows;
  sample.skipped_rows = stream->skipped_rows();
  if (!sample.shuffle) sample.inputs.resize(last_file + 1);
  return sample;
}

}  // namespace ftrl
