// Files to read: finding them, and reading their raw bytes.

#ifndef FTRL_IO_INPUT_FILE_H_
#define FTRL_IO_INPUT_FILE_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/byte_source.h"

namespace ftrl {

class RowSource;

// Enough of a regular file to notice that it has changed.
struct FileStamp {
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified = 0;  // In nanoseconds.
  uint64_t tail_checksum = 0;
};

struct InputPath {
  // For messages.
  std::string Name() const;

  std::string path;  // `-` is standard input.
  // Unset for what can be read only once, such as a pipe.
  std::optional<uint64_t> size;
  // If set, it gives the rows, and `path` need only name them.
  std::shared_ptr<RowSource> source = nullptr;
  std::optional<FileStamp> stamp = std::nullopt;  // From when it was listed.
};

// Replaces each folder with the files in and under it, in natural order,
// leaving out names that start with `_` or `.`.
absl::StatusOr<std::vector<InputPath>> ListInputs(
    const std::vector<std::string>& paths);

// Refuses a pipe, on behalf of `who` reads the inputs more than once.
absl::Status CheckRereadable(const std::vector<InputPath>& inputs,
                             absl::string_view who);

enum class FileChange : uint8_t { kNone, kGrown };

// An error, without the path, if the file may no longer hold the bytes that it
// had when it was listed.
absl::StatusOr<FileChange> CheckUnchanged(const InputPath& input);

// A file or pipe. Errors give the cause without the path.
class InputFile : public ByteSource {
 public:
  static absl::StatusOr<std::unique_ptr<InputFile>> Open(
      const std::string& path);

  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() override;

  absl::StatusOr<Flow> Read(size_t most, Buffer<char>& out) override;
  bool Seek(uint64_t offset) override;
  Origin origin() const override { return origin_; }
  uint64_t file_offset() const override { return offset_; }

  // The rest is for regular files.
  std::optional<uint64_t> size() const { return size_; }

  // Makes Read end at byte `end`.
  void EndAt(uint64_t end) { end_ = end; }

  // Replaces `out` with `count` bytes from `offset`, or fewer if the file ends.
  // Any number of threads may call it.
  absl::Status ReadAt(uint64_t offset, size_t count, Buffer<char>& out) const;

 private:
  explicit InputFile(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
  Origin origin_ = Origin::kFile;
  bool flowing_ = false;  // The last Read gave something.
  std::optional<uint64_t> size_;
  uint64_t offset_ = 0;
  uint64_t end_ = std::numeric_limits<uint64_t>::max();
};

}  // namespace ftrl

#endif  // FTRL_IO_INPUT_FILE_H_
