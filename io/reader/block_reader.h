// BlockReader reads all the inputs of a run, for all its passes, as one
// sequence of blocks. ParserCache provides the parser for each block.

#ifndef FTRL_IO_READER_BLOCK_READER_H_
#define FTRL_IO_READER_BLOCK_READER_H_

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "io/files/input_file.h"
#include "io/files/read_ahead.h"
#include "io/observer.h"
#include "io/reader/file_splitter.h"
#include "io/rows/parser.h"

namespace ftrl {

// Identifies the block that a resumed run starts with. Its size and checksum
// show whether the input has changed.
struct ResumePoint {
  BlockPlace place;
  uint64_t bytes = 0;
  std::optional<uint64_t> checksum = std::nullopt;
};

struct ReadOptions {
  uint32_t passes = 1;
  // The number of threads that may call DecompressAhead. If there is more than
  // one, files are decompressed ahead of time.
  int threads = 1;
  size_t block_bytes = size_t{128} << 10;
  std::optional<ResumePoint> resume = std::nullopt;
  bool checksums = false;  // Whether to set BlockPlace::checksum_above.
  // The reader returns only the blocks whose index modulo `ranks` is `rank`.
  int rank = 0;
  int ranks = 1;
  // Set if only the first rows are wanted, and another reader will report the
  // errors. Later files are then not checked, and nothing is read ahead.
  bool is_preview = false;
};

// Only one thread may use a BlockReader at a time, except for DecompressAhead
// and the const methods.
class BlockReader {
 public:
  // Determines the schema, and checks the start of every regular file, so that
  // a mistake in the last one is not found hours later. Tells `observer` what
  // will be read. Error messages name the file.
  static absl::StatusOr<std::unique_ptr<BlockReader>> Open(
      std::vector<InputPath> inputs, InputRequest request, ReadOptions options,
      Observer& observer, const StopFlag& stop);

  // Reads the next block. Returns kIdle instead of waiting long, and kEnd after
  // the last pass. On an error it still sets the block's pass and file, and the
  // message does not include the path. kResourceExhausted refers to the next
  // row.
  absl::StatusOr<Flow> Next(Block& block);

  // Decompresses some input for a later call of Next. Returns false if there is
  // nothing to do.
  bool DecompressAhead() {
    return read_ahead_ && read_ahead_->DecompressAhead();
  }
  double seconds_helping() const {
    return read_ahead_ ? read_ahead_->seconds_helping() : 0;
  }

  // Returns the error to report for `error`, which occurred at `place`. If the
  // file has changed or its compression is damaged, that is reported instead.
  // Finding out may take a few seconds of reading. Do not call Next afterwards.
  absl::Status ExplainError(absl::Status error, const BlockPlace& place,
                            const StopFlag& stop);

  // Returns the index of the compressed file in which ExplainError found
  // damage, if any.
  std::optional<uint32_t> damaged_file() const { return damaged_file_; }

  // Reports the warnings that have not been reported yet.
  void ReportWarnings(Observer& observer);

  const std::vector<InputPath>& inputs() const { return inputs_; }
  const Schema& schema() const { return *schema_; }
  const SharedSchema& shared_schema() const { return schema_; }

  // Returns the column names in flags that no row has had yet.
  const AwaitedNames& awaited() const { return binder_.awaited(); }
  const KeyCounter& keys() const { return binder_.keys(); }

  bool has_compressed() const { return has_compressed_; }
  // After Next has returned kEnd, returns whether the last input was a pipe.
  bool ended_in_pipe() const { return ended_in_pipe_; }
  // Returns whether the whole run is known to be about one block or less.
  bool is_tiny() const { return is_tiny_; }
  // These describe the first file that was read.
  const PackedHeader& first_pack() const { return binder_.first_pack(); }
  bool packed() const { return packed_; }
  bool has_id_column() const { return has_id_column_; }

 private:
  BlockReader(std::vector<InputPath> inputs, InputRequest request,
              const ReadOptions& options);

  void StartReadAhead();
  // Checks that every regular file after the current one fits the schema.
  absl::Status CheckLaterFiles(const StopFlag& stop);
  absl::Status CheckFile(uint32_t index, const StopFlag& stop);
  // A compressed stream is verified only at the end of each frame, so damage
  // can show up first as a bad row or header. This reads on in input `file` for
  // a limited time, and returns the read error if there is one, or else
  // `error`. It sets `damaged_file_` if it finds damage.
  absl::Status CheckForDamage(absl::Status error, uint32_t file,
                              BlockSplitter& splitter, const StopFlag& stop);
  void Describe(Observer& observer) const;
  absl::Status OpenFile();
  // Opens the current file if necessary and reads up to its first row, skipping
  // empty files.
  absl::StatusOr<Flow> EnterFile();
  // Fails if the current file was rewritten, and records lesser changes.
  absl::Status CheckForChange(bool read_whole);
  absl::Status LeaveFile();
  absl::StatusOr<Flow> ReadResumeBlock(Block& block);

  const std::vector<InputPath> inputs_;
  ReadOptions options_;
  const bool has_compressed_;
  SharedSchema schema_;
  LayoutBinder binder_;
  bool ended_in_pipe_ = false;
  bool is_tiny_ = false;
  bool packed_ = false;
  bool has_id_column_ = false;

  // The files that ReportWarnings has yet to mention, as indices into
  // `inputs_`.
  std::set<uint32_t> empty_files_;
  std::set<uint32_t> grown_files_;
  std::set<uint32_t> touched_files_;
  std::set<uint32_t> padded_files_;
  std::optional<uint32_t> damaged_file_;
  std::set<std::string> reported_;

  uint32_t pass_ = 0;
  uint32_t file_ = 0;
  uint64_t blocks_ = 0;
  std::unique_ptr<ReadAhead> read_ahead_;  // May be null.
  std::unique_ptr<ByteSource> source_;     // Null if the file is read ahead.
  std::unique_ptr<BlockSplitter> splitter_;
};

// Keeps the parser for the layout of the most recent block, and the table of
// the fields seen in all blocks. Not thread-safe.
class ParserCache {
 public:
  ParserCache(const Schema& schema, ParseOptions options)
      : options_(options), fields_(GlobList(schema.ignored_fields())) {}

  // Returns a parser that has been started on `block`. The cache owns it, and
  // it is valid until the next call.
  absl::StatusOr<Parser*> Start(const Block& block);

  // Returns the table that FeatureRows::fields indexes.
  const FieldTable& fields() const { return fields_; }

 private:
  ParseOptions options_;
  FieldTable fields_;
  SharedLayout layout_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace ftrl

#endif  // FTRL_IO_READER_BLOCK_READER_H_
