// Reports a stream's progress, and finds the stage that limits its speed.

#ifndef FTRL_TRAINER_STREAM_STREAM_PACE_H_
#define FTRL_TRAINER_STREAM_STREAM_PACE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/base/machine.h"
#include "io/observer.h"
#include "io/reader/block_reader.h"
#include "trainer/summary.h"

namespace ftrl {

// How the summary describes the caller's own work, if that is the slowest
// stage.
struct Consumer {
  absl::string_view name = "output";
  absl::string_view advice = "a faster disk or pipe would help";
};

// Not thread-safe.
class StreamPace {
 public:
  // `reader` must outlive this object.
  StreamPace(const BlockReader& reader, uint32_t passes, int threads);

  // Records the block that the stream has reached.
  void Reach(const BlockPlace& place) { place_ = place; }
  // Records time that the caller spent waiting for a batch.
  void AddWait(double seconds) { seconds_waiting_ += seconds; }

  // Adds the fraction done to `progress` and reports it, at most ten times a
  // second.
  void Show(Progress progress, Observer& observer);

  // Sets `summary.limited_by` and `summary.advice`.
  void NameSlowestStage(Consumer consumer, double seconds_reading,
                        Summary& summary) const;

 private:
  const BlockReader& reader_;
  const uint32_t passes_;
  const int threads_;
  // The total size of the files before each file, and then of all files. Empty
  // if an input has no size, as with a pipe.
  std::vector<uint64_t> bytes_before_;
  std::optional<BlockPlace> place_;
  Stopwatch watch_;
  double seconds_waiting_ = 0;
  double next_show_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_STREAM_PACE_H_
