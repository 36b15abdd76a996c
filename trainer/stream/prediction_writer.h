// Formats predictions as lines of text, and writes them to a file.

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
  // Whether each line starts with the row's id. If unset, it does when the file
  // has an id column or the row has a tag.
  std::optional<bool> ids = std::nullopt;
  bool margins = false;       // Write log-odds instead of probabilities.
  bool for_terminal = false;  // Escape and shorten the ids.
  // If set, it appends extra cells to a row's line, each after a delimiter.
  std::function<void(const Batch&, size_t row, std::string&)> more = nullptr;
};

// Appends a line to `out` for each row of `range`. The prediction is `nan` for
// a bad row, and for every row if `margins` is null.
void AppendPredictions(const Batch& batch, const Margin* margins,
                       RowRange range, const PredictionStyle& style,
                       std::string& out);

// A buffered output file, which is compressed if its name ends in .gz or .zst.
// Errors name the path. Not thread-safe.
class PredictionsFile {
 public:
  // Creates a file that appears atomically at Commit.
  static absl::StatusOr<PredictionsFile> Create(FileSystem& disk,
                                                const std::string& path);
  // Opens a file that is written in place, so that it survives a killed run.
  // The file is truncated to `end`, a result of Sync, or emptied if `end` is
  // empty. Fails if `path` is not a regular file, or no longer matches `end`.
  static absl::StatusOr<PredictionsFile> Continue(FileSystem& disk,
                                                  const std::string& path,
                                                  const Excerpt& end);

  // Returns the delimiter that the file's extension implies, or else `usual`.
  char DelimiterOr(char usual) const;

  absl::Status Append(absl::string_view text);
  bool is_terminal() const { return is_terminal_; }

  // Flushes the buffer if a reader can see the output before Commit. Call it
  // when the input pauses.
  absl::Status ShowToReader();
  // Makes the contents durable, and returns the excerpt to continue from. Only
  // for a file that Continue opened.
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
