// Where a stream is in its input: for a checkpoint, and for messages.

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
  // `inputs` must outlive it.
  StreamPlace(const std::vector<InputPath>& inputs,
              const std::optional<StreamPosition>& resume)
      : inputs_(inputs),
        position_(resume),
        rows_to_skip_(resume ? resume->rows_done() : 0) {}

  // Makes `batch` the one that lines are counted in. The position stays.
  void Reach(const Batch& batch);
  // Moves the position into that batch, and returns how many of its rows a
  // resumed run had done.
  size_t Enter(const Batch& batch);
  void CountRows(uint64_t rows) {
    position_->set_rows_done(position_->rows_done() + rows);
  }

  // Just after the last row; unset before the first.
  const std::optional<StreamPosition>& position() const { return position_; }
  uint32_t pass() const { return position_ ? position_->pass() : 0; }

  std::string File() const { return inputs_[file_].Name(); }
  bool IsFirstLine(uint32_t line_in_block) const {
    return lines_above_ + line_in_block == 0;
  }
  // "logs.csv, line 7".
  std::string Where(uint32_t line_in_block) const;

 private:
  const std::vector<InputPath>& inputs_;
  std::optional<StreamPosition> position_;
  uint64_t rows_to_skip_;
  uint32_t file_ = 0;
  uint64_t lines_above_ = 0;
  uint32_t lines_in_block_ = 0;  // So far.
  bool counts_rows_ = false;     // In place of lines.
};

// What a checkpoint remembers of the input files, to notice that they changed.

// Of the bytes from 64 KiB before `begin` up to `end`. Errors name the path.
absl::StatusOr<Excerpt> TakeExcerpt(const std::string& path, uint64_t begin,
                                    uint64_t end);

bool StillHolds(const std::string& path, const Excerpt& excerpt);

// A checksum of the sizes and first 64 KiB of regular files.
absl::StatusOr<uint64_t> DigestOf(const std::vector<InputPath>& files);

// The folders of `input` that give columns of `schema`, as "key=value/" each.
std::string UsedPartitions(const InputPath& input, const Schema& schema);

// Brings `state.inputs` up to date with `state.position`. Files that were
// finished by an earlier call are not read again.
absl::Status RecordInputs(const std::vector<InputPath>& inputs,
                          const Schema& schema, RunState& state);

// Names the first difference between `inputs` and `state.inputs`.
absl::Status CheckInputs(const std::vector<InputPath>& inputs,
                         const Schema& schema, const RunState& state);

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_STREAM_PLACE_H_
