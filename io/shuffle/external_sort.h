// Sorts records of bytes by a 64-bit key in bounded memory. Sorted runs that do
// not fit are compressed into one temporary file in $TMPDIR. That file has no
// name, so the system removes it however the process ends.

#ifndef FTRL_IO_SHUFFLE_EXTERNAL_SORT_H_
#define FTRL_IO_SHUFFLE_EXTERNAL_SORT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/base/buffer.h"
#include "io/files/compress.h"
#include "io/files/file_system.h"

namespace ftrl {

// Call Add for each record, then Finish, and then read with any number of
// Readers. Not thread-safe.
class ExternalSort {
 public:
  static constexpr size_t kRunBytes = size_t{128} << 20;

  // Up to `threads` threads compress each run of `run_bytes`.
  explicit ExternalSort(int threads, size_t run_bytes = kRunBytes)
      : threads_(threads), run_bytes_(run_bytes) {}
  ExternalSort(const ExternalSort&) = delete;
  ExternalSort& operator=(const ExternalSort&) = delete;
  ~ExternalSort();

  // Keys must be distinct.
  absl::Status Add(uint64_t key, absl::string_view record);
  absl::Status Finish();

  // Gives the records in increasing order of their keys.
  class Reader {
   public:
    // `sorted` must outlive the reader.
    explicit Reader(const ExternalSort& sorted);

    // Returns a record that is valid until the next call, or an empty one at
    // the end.
    absl::StatusOr<absl::string_view> Next();

   private:
    struct Cursor {
      size_t next_piece = 0;
      Buffer<char> bytes;
      size_t offset = 0;
    };

    // Puts the next record of a run in the heap, unless the run has ended.
    absl::Status Enqueue(size_t run);

    const ExternalSort& sorted_;
    size_t next_in_memory_ = 0;
    std::vector<Cursor> cursors_;
    std::vector<std::pair<uint64_t, size_t>> heap_;  // Keys, and their runs.
    std::vector<size_t> to_enqueue_;
    FrameDecompressor decompressor_;
    Buffer<char> compressed_;
  };

 private:
  // A compressed part of a run, which holds whole records.
  struct Piece {
    uint64_t offset;
    size_t size;
  };

  absl::Status WriteRun();
  absl::Status CreateFile();

  const int threads_;
  const size_t run_bytes_;
  Buffer<char> bytes_;
  // The key of each record in memory, and its offset in `bytes_`.
  std::vector<std::pair<uint64_t, size_t>> index_;
  std::vector<std::vector<Piece>> runs_;
  int descriptor_ = -1;
  std::unique_ptr<WritableFile> file_;
  uint64_t file_size_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_IO_SHUFFLE_EXTERNAL_SORT_H_
