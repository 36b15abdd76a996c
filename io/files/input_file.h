// Reads the raw bytes of a file or a pipe, without decompressing them.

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

// An open file or pipe. Error messages do not include the path.
class InputFile : public ByteSource {
 public:
  // Opens `path`, or standard input if it is `-`.
  static absl::StatusOr<std::unique_ptr<InputFile>> Open(
      const std::string& path);

  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() override;

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override;
  bool Seek(uint64_t offset) override;
  Origin origin() const override { return origin_; }
  uint64_t file_offset() const override { return offset_; }

  // Returns the size of a regular file that was opened by name, or nullopt. The
  // methods below are for regular files only.
  std::optional<uint64_t> size() const { return size_; }

  // Makes Read treat byte `end` as the end of the file.
  void EndAt(uint64_t end) { end_ = end; }

  // Replaces `out` with the `count` bytes at `offset`, or fewer if the file
  // ends. Thread-safe.
  absl::Status ReadAt(uint64_t offset, size_t count, Buffer<char>& out) const;

 private:
  explicit InputFile(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
  Origin origin_ = Origin::kFile;
  bool flowing_ = false;  // The last Read returned data.
  std::optional<uint64_t> size_;
  uint64_t offset_ = 0;
  uint64_t end_ = std::numeric_limits<uint64_t>::max();
};

}  // namespace ftrl

#endif  // FTRL_IO_FILES_INPUT_FILE_H_
