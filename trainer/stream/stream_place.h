// Tracks a stream's position in its input, for checkpoints and error messages,
// and records enough about the input files to detect that they have changed
// when a run resumes.

#ifndef FTRL_TRAINER_STREAM_STREAM_PLACE_H_
#define FTRL_TRAINER_STREAM_STREAM_PLACE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/files/input_file.h"
#include "io/input.pb.h"
#include "io/reader/block_reader.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/stream/batch.h"

namespace ftrl {

// Not thread-safe.
class StreamPlace {
 public:
  // `inputs` must outlive this object.
  StreamPlace(const std::vector<InputPath>& inputs,
              const std::optional<StreamPosition>& resume)
      : inputs_(inputs),
        position_(resume),
        rows_to_skip_(resume ? resume->rows_done() : 0) {}

  // Makes File and Where refer to `batch`. Does not change position().
  void Reach(const Batch& batch);
  // Moves position() into `batch`, after Reach. Returns how many of its rows to
  // skip because they were processed before the checkpoint.
  size_t Enter(const Batch& batch);
  // Advances position() by `rows`.
  void CountRows(uint64_t rows) {
    position_->set_rows_done(position_->rows_done() + rows);
  }

  // Returns the position after the last counted row. It is unset before the
  // first batch, unless the run resumes.
  const std::optional<StreamPosition>& position() const { return position_; }
  // Call it only after Enter.
  StreamPosition& mutable_position() { return *position_; }
  uint32_t pass() const { return position_ ? position_->pass() : 0; }

  std::string File() const { return inputs_[file_].Name(); }
  bool IsFirstLine(uint32_t line_in_block) const {
    return lines_above_ + line_in_block == 0;
  }
  // Returns a location such as "logs.csv, line 7".
  std::string Where(uint32_t line_in_block) const;

 private:
  const std::vector<InputPath>& inputs_;
  std::optional<StreamPosition> position_;
  uint64_t rows_to_skip_;
  uint32_t file_ = 0;
  uint64_t lines_above_ = 0;
  uint32_t lines_in_block_ = 0;  // Up to the end of the current batch.
  bool counts_rows_ = false;     // Where says "row" instead of "line".
};

// Returns the range and checksum of the file's bytes from 64 KiB before `begin`
// up to `end`. Errors name the path.
absl::StatusOr<Excerpt> TakeExcerpt(const std::string& path, uint64_t begin,
                                    uint64_t end);

// Returns whether the file can be read and still matches `excerpt`.
bool StillHolds(const std::string& path, const Excerpt& excerpt);

// Returns a checksum of the sizes and first 64 KiB of `files`, which must not
// be pipes.
absl::StatusOr<uint64_t> DigestOf(const std::vector<InputPath>& files);

// Returns the partition folders of `input` that supply columns of `schema`,
// each as "key=value/".
std::string UsedPartitions(const InputPath& input, const Schema& schema);

// Updates `state.inputs` to match `state.position`. Files that an earlier call
// recorded as finished are not read again.
absl::Status RecordInputs(const std::vector<InputPath>& inputs,
                          const Schema& schema, RunState& state);

// Returns an error that describes the first difference between `inputs` and
// `state.inputs`, if there is one.
absl::Status CheckInputs(const std::vector<InputPath>& inputs,
                         const Schema& schema, const RunState& state);

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_STREAM_PLACE_H_
