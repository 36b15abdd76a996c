// The start of a file, decompressed, so that many can be fetched at once and
// then checked in order.

#ifndef FTRL_IO_READER_HEAD_COPY_H_
#define FTRL_IO_READER_HEAD_COPY_H_

#include <string>

#include "io/files/byte_source.h"

namespace ftrl {

// It fails where the copy ends and the file does not, and on any other trouble;
// reading the file itself then tells what is wrong, if anything.
class HeadCopy final : public ByteSource {
 public:
  // `path` is of a regular file.
  void Fetch(const std::string& path);

  absl::StatusOr<Flow> Read(size_t most, Buffer<char>& out) override;
  uint64_t file_offset() const override { return 0; }

 private:
  Buffer<char> bytes_;
  absl::string_view unread_;
  bool whole_ = false;
};

}  // namespace ftrl

#endif  // FTRL_IO_READER_HEAD_COPY_H_
