// A ByteSource that reads from a string, and a ByteSink that appends to one.

#ifndef FTRL_IO_FILES_MEMORY_IO_H_
#define FTRL_IO_FILES_MEMORY_IO_H_

#include <algorithm>
#include <string>

#include "io/files/byte_source.h"
#include "io/files/file_system.h"

namespace ftrl {

class StringSource : public ByteSource {
 public:
  // Each Read returns at most `step` bytes. `bytes` must outlive the source.
  explicit StringSource(absl::string_view bytes, size_t step = ~size_t{0})
      : bytes_(bytes), step_(step) {}

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override {
    const absl::string_view piece =
        bytes_.substr(offset_, std::min(max_bytes, step_));
    out.Append(piece);
    offset_ += piece.size();
    return piece.empty() ? Flow::kEnd : Flow::kData;
  }
  uint64_t file_offset() const override { return offset_; }

 private:
  absl::string_view bytes_;
  size_t step_;
  size_t offset_ = 0;
};

struct StringSink : ByteSink {
  absl::Status Append(absl::string_view more) override {
    bytes.append(more.data(), more.size());
    return absl::OkStatus();
  }

  std::string bytes;
};

}  // namespace ftrl

#endif  // FTRL_IO_FILES_MEMORY_IO_H_
