// Predictions as text, and the file that `train` writes them to.

#ifndef FTRL_TRAINER_STREAM_PREDICTION_WRITER_H_
#define FTRL_TRAINER_STREAM_PREDICTION_WRITER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "io/files/output_file.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/stream/batch.h"

namespace ftrl {

struct PredictionStyle {
  char delimiter = '\t';
  // If unset, a row shows its id if it has one, or its file has a column of
  // them.
  std::optional<bool> ids = std::nullopt;
  bool margins = false;       // In place of probabilities.
  bool for_terminal = false;  // Ids are escaped and cut, not echoed exactly.
  // Appends more cells, each after a delimiter, to the line of a row.
  std::function<void(const Batch&, size_t row, std::string&)> more = nullptr;
};

// One line for each row of `range`, from its margin; `nan` for a bad row, and
// for all if `margins` is null.
void AppendPredictions(const Batch& batch, const Margin* margins,
                       RowRange range, const PredictionStyle& style,
                       std::string& out);

// Compressed if its name ends in .gz or .zst. Errors name the path. Not
// thread-safe.
class PredictionsFile {
 public:
  // A file that appears whole, at Commit.
  static absl::StatusOr<PredictionsFile> Create(FileSystem& disk,
                                                const std::string& path);
  // A file that grows in place, so that it outlives a killed run. It goes on
  // from `end`, which Sync gave; with an empty one it starts afresh.
  static absl::StatusOr<PredictionsFile> Continue(FileSystem& disk,
                                                  const std::string& path,
                                                  const Excerpt& end);

  // The delimiter that the name of the file promises, or else `usual`.
  char DelimiterOr(char usual) const;

  absl::Status Append(absl::string_view text);
  bool is_terminal() const { return is_terminal_; }

  // For when no more is coming soon: passes on what is buffered, if anyone can
  // see it before Commit.
  absl::Status ShowToReader();
  // For a file from Continue.
  absl::StatusOr<Excerpt> Sync();
  absl::Status Commit();

 private:
  explicit PredictionsFile(std::string path)
      : path_(std::move(path)), is_terminal_(IsTerminal(path_)) {}

  absl::Status Flush();

  std::string path_;
  bool is_terminal_;
  std::unique_ptr<OutputFile> atomic_;
  std::unique_ptr<WritableFile> in_place_;
  std::string buffer_;
  uint64_t size_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_PREDICTION_WRITER_H_
