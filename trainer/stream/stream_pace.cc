#include "trainer/stream/stream_pace.h"

#include <algorithm>

namespace ftrl {

StreamPace::StreamPace(const BlockReader& reader, uint32_t passes, int threads)
    : reader_(reader), passes_(passes), threads_(threads), bytes_before_{0} {
  for (const InputPath& input : reader.inputs()) {
    if (!input.size) {
      bytes_before_.clear();
      break;
    }
    bytes_before_.push_back(bytes_before_.back() + *input.size);
  }
}

void StreamPace::Show(Progress progress, Observer& observer) {
  const double now = watch_.Seconds();
  if (now < next_show_) return;
  next_show_ = now + 0.1;
  if (place_ && !bytes_before_.empty() && bytes_before_.back() > 0) {
    const uint64_t bytes = bytes_before_[place_->file] + place_->disk_end;
    progress.fraction =
        (place_->pass + static_cast<double>(bytes) /
                            static_cast<double>(bytes_before_.back())) /
        passes_;
  }
  observer.Advance(progress);
}

void StreamPace::NameSlowestStage(Consumer consumer, double seconds_reading,
                                  Summary& summary) const {
  constexpr uint64_t kSmallFileBytes = uint64_t{256} << 10;
  const size_t files = reader_.inputs().size();
  const bool many_small = files >= 100 && !bytes_before_.empty() &&
                          bytes_before_.back() / files < kSmallFileBytes;
  // A shorter run is mostly its start and its end.
  constexpr double kMinSeconds = 0.25;
  const double seconds = watch_.Seconds();
  if (seconds < kMinSeconds) return;
  const double reading = seconds_reading / seconds;
  const double consuming = 1 - seconds_waiting_ / seconds;
  const double lone = threads_ == 1 ? 0.5 : 0;
  if (reader_.has_compressed() && reading > std::max(0.25, lone)) {
    summary.limited_by = "decompression";
    summary.advice = files < static_cast<size_t>(threads_)
                         ? "more and smaller files would help"
                         : "more cores would help";
  } else if (reading > 0.5) {
    summary.limited_by = "input";
    summary.advice = "a faster disk or pipe would help";
  } else if (consuming > (threads_ == 1 ? 0.5 : 0.8)) {
    summary.limited_by = std::string(consumer.name);
    summary.advice = std::string(consumer.advice);
    return;
  } else {
    summary.limited_by = "parsing";
    summary.advice = "more cores would help";
  }
  if (many_small) {
    summary.advice = "fewer and larger files would help; ftrl pack joins them";
  } else if (!reader_.packed()) {
    summary.advice += ", and so would ftrl pack";
  }
}

}  // namespace ftrl
