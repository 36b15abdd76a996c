// The raw bytes of a file or a pipe.

#ifndef FTRL_IO_FILES_INPUT_FILE_H_
#define FTRL_IO_FILES_INPUT_FILE_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "io/files/byte_source.h"
#include "io/files/input_path.h"

namespace ftrl {

// A file or pipe. Errors give the cause without the path.
class InputFile : public ByteSource {
 public:
  static absl::StatusOr<std::unique_ptr<InputFile>> Open(
      const std::string& path);

  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() override;

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override;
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

#endif  // FTRL_IO_FILES_INPUT_FILE_H_
