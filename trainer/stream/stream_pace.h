// How fast a stream goes: its progress, and the stage that holds it back.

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

// The caller's work between pieces, for a summary in which it is the slowest
// stage.
struct Consumer {
  absl::string_view name = "output";
  absl::string_view advice = "a faster disk or pipe would help";
};

// Not thread-safe.
class StreamPace {
 public:
  // `reader` must outlive it.
  StreamPace(const BlockReader& reader, uint32_t passes, int threads);

  void Reach(const BlockPlace& place) { place_ = place; }
  void AddWait(double seconds) { seconds_waiting_ += seconds; }

  // Tells the observer, if it is time to.
  void Show(Progress progress, Observer& observer);

  void NameSlowestStage(Consumer consumer, double seconds_reading,
                        Summary& summary) const;

 private:
  const BlockReader& reader_;
  const uint32_t passes_;
  const int threads_;
  std::vector<uint64_t>
      bytes_before_;  // By file, and then the total; empty with a pipe.
  std::optional<BlockPlace> place_;
  Stopwatch watch_;
  double seconds_waiting_ = 0;
  double next_show_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_STREAM_PACE_H_
