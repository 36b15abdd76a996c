#include "trainer/defaults/head.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include "io/base/portable_math.h"
#include "io/base/status_macros.h"
#include "io/files/recorded_pipe.h"
#include "trainer/run.h"

namespace ftrl {

void StartRecording(std::vector<InputPath>& inputs, bool is_live) {
  for (InputPath& input : inputs) {
    if (input.source) {
      input.source->Record(true);
    } else if (!input.size && !input.recording) {
      input.recording = std::make_shared<RecordedPipe>(input.path, is_live);
    } else if (input.recording && is_live) {
      input.recording->MakeLive();
    }
  }
}

void StopRecording(const std::vector<InputPath>& inputs) {
  for (const InputPath& input : inputs) {
    if (input.source) input.source->Record(false);
    if (input.recording) input.recording->StopRecording();
  }
}

bool IsRecordingFull(const std::vector<InputPath>& inputs) {
  return std::ranges::any_of(inputs, [](const InputPath& input) {
    return input.recording && input.recording->is_full();
  });
}

void RowWeights::Add(const Row& row) {
  const double weight = double{row.weight} * row.impressions;
  ++rows;
  weighted_rows += row.weight > 0;
  importance += row.weight;
  sum += weight;
  squares += weight * weight;
  clicks += weight * row.label;
  has_base_margins |= row.base_margin != 0;
}

void RowValues::Add(const SlotRows& slots, size_t r) {
  const auto bin_of = [](float value) {
    return std::bit_cast<uint32_t>(std::abs(value)) >> 20;
  };
  const size_t begin = slots.offsets[r];
  const size_t end = slots.offsets[r + 1];
  features += end - begin;
  if (slots.values.empty()) {
    magnitudes += static_cast<double>(end - begin);
    squares += static_cast<double>(end - begin);
    by_magnitude[bin_of(1)] += end - begin;
    return;
  }
  const auto size = [&](size_t i) { return double{std::abs(slots.values[i])}; };
  magnitudes += OrderFreeSum(begin, end, size);
  squares += OrderFreeSum(begin, end, [&](size_t i) {
    return size(i) <= 1 ? size(i) * size(i)
                        : std::min(size(i) * size(i), 2 * std::sqrt(size(i)));
  });
  for (size_t i = begin; i < end; ++i) ++by_magnitude[bin_of(slots.values[i])];
}

double RowValues::Median() const {
  uint64_t below = 0;
  for (uint32_t bin = 0; bin < by_magnitude.size(); ++bin) {
    below += by_magnitude[bin];
    if (2 * below > features) return std::bit_cast<float>(bin << 20);
  }
  return 1;
}

absl::StatusOr<bool> PreviewRows(
    const std::vector<InputPath>& inputs, StreamOptions options,
    const StopFlag& stop,
    absl::FunctionRef<bool(const RowStream&, const Batch&, RowRange)> take) {
  // More threads would mostly parse rows that are not wanted.
  constexpr int kMaxPreviewThreads = 3;
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(options.run));
  options.run.set_threads(std::min(threads, kMaxPreviewThreads));
  // So a run that is resumed with a higher limit has made the same choices.
  options.run.set_max_bad_rows(std::max(options.run.max_bad_rows(), kHeadRows));
  options.is_preview = true;
  const bool has_pipe = std::ranges::any_of(inputs, [](const InputPath& input) {
    return input.recording != nullptr;
  });
  Observer silent;
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      RowStream::Open(inputs, std::move(options), silent, stop));
  while (!stop) {
    FTRL_ASSIGN_OR_RETURN(const StreamItem item, stream->Next());
    if (item.kind == StreamItem::Kind::kEnd) return true;
    if (item.kind == StreamItem::Kind::kRows &&
        !take(*stream, *item.batch, item.range))
      return false;
    if (has_pipe && IsRecordingFull(inputs)) return false;
  }
  return absl::CancelledError("stopped before the first row was learned");
}

absl::StatusOr<Head> ReadHead(const std::vector<InputPath>& inputs,
                              StreamOptions options, bool with_text,
                              const StopFlag& stop, uint64_t max_rows) {
  constexpr uint64_t kMaxFeatures = uint64_t{32} << 20;
  options.worker = {.parse = {.names = with_text}, .keeps_features = true};
  // The largest table has next to no collisions, whatever --bits is.
  if (!with_text) options.worker.slots = {kMaxLocalBits};
  Head head;
  Profiler profiler = Profiler::ForHead();
  uint64_t cells = 0;
  const auto wants_more = [&] {
    return head.weights.rows < max_rows && cells < kMaxHeadCells &&
           head.values.features < kMaxFeatures;
  };
  const auto take = [&](const RowStream& stream, const Batch& batch,
                        RowRange range) {
    if (head.weights.rows == 0) head.schema = stream.reader().schema();
    size_t r = range.begin;
    for (; r < range.end && wants_more(); ++r) {
      head.weights.Add(batch.rows.rows[r]);
      cells +=
          batch.features.rows.offsets[r + 1] - batch.features.rows.offsets[r];
      if (!with_text) head.values.Add(batch.slots.whole, r);
    }
    profiler.Add(batch, {range.begin, r});
    return wants_more();
  };
  absl::Status status =
      PreviewRows(inputs, std::move(options), stop, take).status();
  if (absl::IsCancelled(status)) return status;
  head.has_failed = !status.ok();
  head.profile = profiler.Finish();
  return head;
}

}  // namespace ftrl
