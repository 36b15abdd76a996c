// Records in a model the keys or fields that its rows have named, and finds an
// --ignore that has missed one. Formats without a header show their names only
// as they are read.

#ifndef FTRL_TRAINER_TRAIN_KEY_RECORDER_H_
#define FTRL_TRAINER_TRAIN_KEY_RECORDER_H_

#include <optional>

#include "absl/status/status.h"
#include "io/reader/block_reader.h"
#include "trainer/run.h"
#include "trainer/train/starting_point.h"

namespace ftrl {

// In a team, every rank makes each call.
class KeyRecorder {
 public:
  // `counts_before` are those of the model that the run started with. All the
  // arguments must outlive this object.
  KeyRecorder(const InputOptions& input, const StartingPoint& start,
              const InputCounts& counts_before, const BlockReader& reader,
              const Environment& environment)
      : input_(input),
        start_(start),
        counts_before_(counts_before),
        reader_(reader),
        environment_(environment) {}

  // Stores the keys of this run and the earlier ones, or none if some are not
  // known.
  void Record(Model& model) const;

  // Returns a stop if an --ignore matched nothing while a name close to it was
  // learned.
  absl::Status CheckIgnoredNames(const Schema& schema) const;

 private:
  // Returns the keys or fields that the rows have named, if all are known.
  std::optional<Names> KeysRead() const;

  const InputOptions& input_;
  const StartingPoint& start_;
  const InputCounts& counts_before_;
  const BlockReader& reader_;
  const Environment& environment_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_KEY_RECORDER_H_
