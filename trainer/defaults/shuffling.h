// Puts a shuffle between the input and the run that learns or packs it.
//
//   source = RowStream::Open(inputs, OptionsToShuffle(options, ...), ...);
//   FTRL_ASSIGN_OR_RETURN(ShuffledRows rows, ShuffledRows::Read(*source, ...));
//   stream = rows.Open(source->reader().shared_schema(), options, ...);

#ifndef FTRL_TRAINER_DEFAULTS_SHUFFLING_H_
#define FTRL_TRAINER_DEFAULTS_SHUFFLING_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/shuffle/shuffler.h"
#include "trainer/defaults/head.h"
#include "trainer/defaults/leak_handling.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// An input with more rows is learned in one round, however heavy they are.
inline constexpr uint64_t kMaxRowsForRounds = uint64_t{1} << 17;

// Returns whether one pass over such rows, if they are few, would end wherever
// the last of them left it.
bool AreHeavy(const RowWeights& weights);

// Returns in how many rounds to learn the shuffled rows of an input. Each round
// has an equal share of every weight.
uint32_t RoundsFor(const RowWeights& weights);

// Returns the options of the stream that ShuffledRows::Read takes, given those
// of the stream that is wanted in the end.
StreamOptions OptionsToShuffle(StreamOptions options,
                               const LeakSuspects& suspects = {});

// Copies are cheap, and share the rows.
struct ShuffledRows {
  // Reads all of `source`, and passes each item to `take` too if that is set.
  static absl::StatusOr<ShuffledRows> Read(
      RowStream& source, const ShuffleOptions& options,
      const LeakSuspects& suspects, const StopFlag& stop,
      const RowStream::Take& take = nullptr);

  // Opens the shuffled rows. `schema` is that of the source, but may have other
  // crosses. Of `options.input`, nothing is used.
  absl::StatusOr<std::unique_ptr<RowStream>> Open(const SharedSchema& schema,
                                                  StreamOptions options,
                                                  Observer& observer,
                                                  const StopFlag& stop) const;

  InputPath input;
  RowWeights weights = {};
  // The suspects that give away the label in the head of the shuffled rows.
  std::vector<std::string> leaks = {};
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_DEFAULTS_SHUFFLING_H_
