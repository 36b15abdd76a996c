// Reads all the inputs of a run, pass after pass, as one sequence of blocks.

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

// The block that a resumed run starts with.
struct ResumePoint {
  BlockPlace place;
  uint64_t bytes = 0;
  uint64_t checksum = 0;
};

struct ReadOptions {
  uint32_t passes = 1;
  // That may call Help. With more than one, files are decompressed ahead.
  int threads = 1;
  size_t block_bytes = size_t{128} << 10;
  std::optional<ResumePoint> resume;
  bool checksums = false;  // For BlockPlace::checksum_above.
  // It gives only every `ranks`th block, from block `rank`.
  int rank = 0;
  int ranks = 1;
};

// One thread at a time, but for Help and the const methods.
class BlockReader {
 public:
  // Settles the schema, and checks the head of every regular file, so that a
  // mistake in the last one does not show after hours. Tells `observer` what it
  // will read. Errors name the file.
  static absl::StatusOr<std::unique_ptr<BlockReader>> Open(
      std::vector<InputPath> inputs, InputRequest request, ReadOptions options,
      Observer& observer, const StopFlag& stop);

  // Never waits long. Sets the block's pass and file even on an error, whose
  // message leaves out the path; kResourceExhausted is about the next row.
  absl::StatusOr<Flow> Next(Block& block);

  // Decompresses a little for a later Next, or returns false if there is no
  // need.
  bool Help() { return read_ahead_ && read_ahead_->Help(); }
  double seconds_helping() const {
    return read_ahead_ ? read_ahead_->seconds_helping() : 0;
  }

  // `error`, which arose at `place`, unless the fault is the file's as a whole:
  // it has changed, or its compression is damaged. To learn that, it may read
  // on for a few seconds. Next must not be called again.
  absl::Status ExplainError(absl::Status error, const BlockPlace& place,
                            const StopFlag& stop);

  // The compressed file in which ExplainError has found damage, if it has.
  std::optional<uint32_t> damaged_file() const { return damaged_file_; }

  // Those that have arisen since Open, or since the last call.
  void ReportWarnings(Observer& observer);

  const std::vector<InputPath>& inputs() const { return inputs_; }
  const Schema& schema() const { return *schema_; }
  const SharedSchema& shared_schema() const { return schema_; }

  const AwaitedNames& awaited() const { return binder_.awaited(); }

  bool has_compressed() const { return has_compressed_; }
  // Once Next has given kEnd.
  bool ended_in_pipe() const { return ended_in_pipe_; }
  // Whether the whole run is one block or so.
  bool is_tiny() const { return is_tiny_; }
  // Of the first file.
  bool packed() const { return packed_; }
  bool has_id_column() const { return has_id_column_; }

 private:
  BlockReader(std::vector<InputPath> inputs, InputRequest request,
              const ReadOptions& options);

  void StartReadAhead();
  absl::Status CheckLaterFiles(const StopFlag& stop);
  absl::Status CheckFile(uint32_t index, const StopFlag& stop);
  void Describe(Observer& observer) const;
  absl::Status OpenFile();
  // Goes to the first row of the current file, or of a later one if it is
  // empty.
  absl::StatusOr<Flow> EnterFile();
  absl::Status CheckForChange(bool read_whole);
  absl::Status LeaveFile();
  absl::StatusOr<Flow> ReadResumeBlock(Block& block);

  const std::vector<InputPath> inputs_;
  ReadOptions options_;
  const bool predicts_;
  SharedSchema schema_;
  LayoutBinder binder_;
  std::vector<bool> compressed_;
  bool has_compressed_ = false;
  bool ended_in_pipe_ = false;
  bool is_tiny_ = false;
  bool packed_ = false;
  bool has_id_column_ = false;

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
  std::unique_ptr<ByteSource> source_;     // If the file is not read ahead.
  std::unique_ptr<BlockSplitter> splitter_;
};

// Keeps a parser for the file that the latest block came from, and the fields
// of all of them.

// One thread at a time.
class ParserCache {
 public:
  ParserCache(const Schema& schema, ParseOptions options)
      : options_(options), fields_(GlobList(schema.ignored_fields())) {}

  // A parser that has started on `block`. It is valid until the next call.
  absl::StatusOr<Parser*> Start(const Block& block);

  // What FeatureRows::fields refers to.
  const FieldTable& fields() const { return fields_; }

 private:
  ParseOptions options_;
  FieldTable fields_;
  SharedLayout layout_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace ftrl

#endif  // FTRL_IO_READER_BLOCK_READER_H_
