// Reads compressed input files in order, while idle threads decompress ahead of
// the reader.
//
// The unit of work is a segment: a whole file, or a run of frames of a zstd
// file whose frames are small. Bytes must come out in order and memory is
// bounded, so a later segment can get only a limited distance ahead. Many small
// files or frames therefore decode in parallel, but one large frame decodes on
// one thread at a time.

#ifndef FTRL_IO_FILES_READ_AHEAD_H_
#define FTRL_IO_FILES_READ_AHEAD_H_

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/base/parallel.h"
#include "io/files/byte_source.h"
#include "io/files/input_file.h"

namespace ftrl {

// Opens `path` as a source of decompressed bytes, with no read-ahead: the
// thread that calls Read does the decompression.
absl::StatusOr<std::unique_ptr<ByteSource>> OpenPlainBytes(
    const std::string& path);

// A ByteSource that returns the decompressed bytes of one file after another,
// with kEnd after each file. Only one thread at a time may call Read.
class ReadAhead : public ByteSource {
 public:
  // Reads `count` files, starting at `paths[first]` and wrapping around after
  // the last. All must be compressed regular files. The amount of buffered data
  // is proportional to `threads`.
  ReadAhead(std::vector<std::string> paths, size_t first, size_t count,
            int threads);

  // Decodes one chunk, or returns false if there is nothing to do. Any thread
  // may call it at any time. An exception in it is rethrown by Read.
  bool DecompressAhead();
  double seconds_helping() const { return seconds_helping_; }

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override;
  Origin origin() const override { return Origin::kCompressed; }
  uint64_t file_offset() const override { return file_offset_; }

 private:
  struct Chunk {
    Buffer<char> bytes;
    uint64_t file_offset = 0;
  };
  struct Segment {
    std::unique_ptr<ByteSource> source;
    std::deque<std::unique_ptr<Chunk>> chunks;
    bool busy = false;  // A thread is decoding it.
    bool ends_file = true;
    bool finished = false;
    absl::Status status;
  };

  // The methods below require `lock` to hold `mutex_`, and may release it
  // temporarily.
  //
  // Decodes one chunk of the earliest segment that is not busy and has room.
  // Returns false if there is none.
  bool DecodeAny(std::unique_lock<std::mutex>& lock);
  void Decode(Segment& segment, std::unique_lock<std::mutex>& lock);
  Segment& OpenNext(std::unique_lock<std::mutex>& lock);
  // Returns false if no other thread finishes a chunk within kMaxWait.
  bool AwaitChange(std::unique_lock<std::mutex>& lock);

  const std::vector<std::string> paths_;
  const size_t end_file_;
  const size_t max_chunks_;
  const size_t max_segments_;

  FirstFailure failure_;

  std::mutex mutex_;  // Guards the next group of fields.
  std::condition_variable changed_;
  bool opening_ = false;  // While true, the next two fields are out of date.
  size_t next_file_;
  uint64_t next_offset_ = 0;
  std::deque<Segment> segments_;
  std::vector<std::unique_ptr<Chunk>> spare_;
  size_t queued_chunks_ = 0;
  double seconds_helping_ = 0;
  std::atomic<uint64_t> changes_ = 0;

  // Only the thread that calls Read uses these fields.
  std::unique_ptr<Chunk> current_;
  absl::string_view unread_;
  uint64_t file_offset_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_IO_FILES_READ_AHEAD_H_
