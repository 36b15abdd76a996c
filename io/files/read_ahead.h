// Opens the inputs of a run in turn, decompressing them ahead of their reader.
//
// Decoder threads take segments in order: whole files, or runs of the frames of
// a zstd file whose frames are small. Rows must come out in order and memory is
// bounded, so a later segment gets only so far ahead: many small files or
// frames decode at once, and one large frame decodes on one thread.

#ifndef FTRL_IO_FILES_READ_AHEAD_H_
#define FTRL_IO_FILES_READ_AHEAD_H_

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "io/base/parallel.h"
#include "io/files/byte_source.h"
#include "io/files/input_file.h"

namespace ftrl {

// The plain bytes of `path`, decompressed by whoever reads them.
absl::StatusOr<std::unique_ptr<ByteSource>> OpenPlainBytes(
    const std::string& path);

// As a ByteSource, it gives the plain bytes of one file after another, with
// kEnd after each. One reader at a time.
class ReadAhead : public ByteSource {
 public:
  // `files` are regular files, and compressed.
  ReadAhead(std::vector<InputPath> files, int threads);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() override;

  // False if the system gave it no thread, so that it is of no use.
  bool started() const { return workers_.size() > 0; }

  absl::StatusOr<Flow> Read(size_t most, Buffer<char>& out) override;
  Origin origin() const override { return Origin::kCompressed; }
  uint64_t file_offset() const override { return file_offset_; }

 private:
  struct Chunk {
    Buffer<char> bytes;
    uint64_t file_offset = 0;
  };
  struct Segment {
    std::deque<std::unique_ptr<Chunk>> chunks;
    bool ends_file = true;
    bool finished = false;
    absl::Status status;
  };

  void Work();
  // These need `mutex_`.
  absl::StatusOr<std::unique_ptr<ByteSource>> OpenNext(Segment& segment);
  bool HasRoom(const Segment& segment, size_t wanted) const;

  const std::vector<InputPath> files_;
  const size_t most_chunks_;
  const size_t most_segments_;

  std::mutex mutex_;  // Guards the next group of fields.
  std::condition_variable data_, room_;
  size_t next_file_ = 0;
  uint64_t next_offset_ = 0;
  std::deque<Segment> segments_;
  std::vector<std::unique_ptr<Chunk>> spare_;
  size_t queued_chunks_ = 0;
  bool closing_ = false;

  // The reader's own.
  std::unique_ptr<Chunk> current_;
  absl::string_view unread_;
  uint64_t file_offset_ = 0;

  Workers workers_;
};

}  // namespace ftrl

#endif  // FTRL_IO_FILES_READ_AHEAD_H_
